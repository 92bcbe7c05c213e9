#include "ui/report/report.h"

#include "core/base/process.h"
#include "core/base/text.h"
#include "core/model/graph/source.h"
#include "core/optimize/evidence.h"
#include "ui/canvas/image_html.h"
#include "ui/canvas/picture.h"
#include "ui/canvas/sample_picture.h"
#include "ui/canvas/text.h"
#include "ui/document/preview.h"
#include "ui/report/summary.h"
#include "ui/report/trade_off.h"

#include <QResource>

#include <inja/inja.hpp>

#include <algorithm>

namespace fuselens::ui {
namespace {

/// Makes text that may come from a model safe to show on one line.
std::string line(std::string_view text) {
    return printable(text, 2000);
}

std::string lines(std::string_view text) {
    return safeText(qt(text).remove('\r').replace('\t', "  ").toStdString());
}

/// Describes a fusion, with the picture of one match.
inja::json introductionOf(const Model& model, const Match& match) {
    const Fusion& fusion = *match.key.fusion;
    const Change change = Change::of(model, match);
    return {{"formula", line(fusion.formula + " → " + fusion.becomes + ". " + fusion.caveat())},
            {"rule", fusion.source.empty() ? "" : lines(fusion.text)},
            {"picture", pictureOf(Preview::fitting(change, {460, 800}, {}).sheets, ".svg").toBase64().toStdString()},
            {"caption", line(formatted("Before and after at {}: {} removed, {} added.", model.label(match.patch.site),
                                       counted(change.countOn(0), "node"), change.countOn(1)))}};
}

/// Lists what each fusion did. The session keeps no matches, so its steps are replayed.
std::vector<inja::json> fusionsOf(const EditSession& session, MatchTimer* timer, const Progress& progress) {
    std::vector<inja::json> fusions;
    std::map<std::string, MatchTime> totals;
    const auto note = [&](const Model& model, const Match& match, const CheckResult& check) {
        const std::string name = line(match.key.fusion->name);
        auto fusion = std::ranges::find_if(fusions, [&](const inja::json& one) { return one.at("name") == name; });
        if (fusion == fusions.end())
            fusion = fusions.insert(fusion, inja::json{{"name", name}, {"applied", 0}, {"leftOut", 0}, {"time", ""}});
        const bool differs = check.answer == CheckResult::Answer::Differs;
        const int count = ++fusion->at(differs ? "leftOut" : "applied").get_ref<std::int64_t&>();
        if (!differs && count == 1)
            fusion->update(introductionOf(model, match));
        std::optional<MatchTime> time;
        if (timer && !differs) {
            time = timer->time(model, match, progress);
            totals[name].add(*time);
            fusion->update({{"time", line(totals[name].text())},
                            {"isSlower", totals[name].verdict() == MatchTime::Verdict::Slower}});
        }
        (*fusion)["checks"].push_back({{"node", line(model.label(match.patch.site))},
                                       {"time", time ? line(time->text()) : ""},
                                       {"text", (differs ? "left out: " : "") + line(check.text())},
                                       {"isSlower", time && time->slower > 0},
                                       {"isDoubt", check.answer != CheckResult::Answer::Same}});
    };
    session.retrace(note, progress);
    return fusions;
}

inja::json jsonOf(const Summary::Column& column) {
    inja::json json{{"title", column.title}, {"lines", inja::json::array()}};
    for (const Summary::Line& one : column.lines)
        json["lines"].push_back({{"text", line(one.text)},
                                 {"isDoubt", one.isDoubt},
                                 {"remark", line(one.remark)},
                                 {"count", one.count},
                                 {"group", line(one.group)}});
    return json;
}

/// The trade-off, and the evidence for the chosen candidate.
inja::json evidenceOf(const Optimization& found) {
    const Candidate& best = found.candidates.at(*found.chosen);
    const auto safe = [](const std::vector<std::string>& texts) {
        return std::vector(std::from_range, texts | std::views::transform(line));
    };
    inja::json json{{"conclusion", line(conclusionOf(found))},
                    {"plot", TradeOff::svgOf(found).toBase64().toStdString()},
                    {"rows", tableOf(found) | std::views::transform(safe) | std::ranges::to<std::vector>()},
                    {"gains", safe(gainsOf(found, best))},
                    {"method", safe(methodOf(found))},
                    {"machine", line(formatted("{}, on {}", found.runtime, machineText()))},
                    {"loss", ""},
                    {"worstTitle", ""},
                    {"worst", inja::json::array()}};
    if (!best.rounding)
        return json;
    const Quality& quality = *best.rounding->quality;
    json["loss"] = lines(quality.figuresText());
    json["worstTitle"] = quality.worst.empty() ? "" : line(quality.worstTitle());
    for (const WorstSample& sample : quality.worst) {
        const QImage image = sampleImage(sample.origin, 64);
        json["worst"].push_back({{"picture", image.isNull() ? "" : base64PngOf(image).toStdString()},
                                 {"text", line(sample.origin.text)},
                                 {"verdict", line(sample.verdict())},
                                 {"name", line(sample.origin.name)}});
    }
    return json;
}

} // namespace

QString commandLine(const std::vector<std::string>& arguments) {
    return qt("fuselens " + joined(arguments, " ", shellWord));
}

void writeReport(const EditSession& session, const std::vector<const Fusion*>& fusions, const LastAction& lastAction,
                 const std::vector<std::string>& command, MatchTimer* timer, const std::filesystem::path& path,
                 const Progress& progress) {
    std::vector<const Fusion*> own = session.registry().fusions();
    std::erase_if(
        own, [&](const Fusion* fusion) { return fusion->source.empty() && !std::ranges::contains(fusions, fusion); });
    const Summary summary(session, Survey(session.revision(), own, nullptr, progress), lastAction);
    const inja::json data{{"title", line(session.original().source().path.filename().string())},
                          {"headline", summary.headline},
                          {"evidence", lastAction.optimization ? evidenceOf(*lastAction.optimization) : inja::json()},
                          {"columns", summary.columns | std::views::transform(jsonOf) | std::ranges::to<std::vector>()},
                          {"fusions", fusionsOf(session, timer, progress)},
                          {"conditions", timer ? line(timer->conditionsFor(session.model(), progress)) : ""},
                          {"command", lines(commandLine(command).toStdString())},
                          {"recipe", lines(session.recipe().text())},
                          {"version", FUSELENS_VERSION}};
    inja::Environment templates;
    templates.set_html_autoescape(true);
    templates.set_trim_blocks(true);
    templates.set_lstrip_blocks(true);
    const std::string html = templates.render(QResource(":/report.html").uncompressedData().toStdString(), data);
    writeWhole(path, html);
}

} // namespace fuselens::ui
