#include "app/report.h"

#include "core/base/error.h"
#include "core/base/process.h"
#include "core/base/text.h"

#include <atomic>
#include <csignal>
#include <iostream>

namespace fuselens::app {
namespace {

constexpr std::string_view eraseLine = "\r\033[K";

std::atomic<bool> isInterrupted = false;

void interrupt(int number) {
    isInterrupted = true;
    if (number != SIGHUP) // a terminal that closes sends that twice
        std::signal(number, SIG_DFL);
}

Json withSummary(Json json, const std::string& text) {
    json["summary"] = safeText(text);
    return json;
}

} // namespace

void Report::print(bool asJson) const {
    // A model's names need not be valid UTF-8, and JSON must be.
    std::cout << safeText(asJson ? withSummary(json, text).dump(2, ' ', false, Json::error_handler_t::replace) + "\n"
                                 : text);
    if (!std::cout.flush())
        throw Error("Cannot write the report to standard output");
}

Json jsonOf(const CheckResult& check) {
    const auto figure = [](const std::optional<double>& number) { return number ? Json(*number) : Json(); };
    return {{"answer", nameOf(check.answer)},
            {"largest_difference", check.error},
            {"note", check.note},
            {"relative_error", figure(check.relativeError)},
            {"cosine", figure(check.cosine)},
            {"noise", figure(check.noise)}};
}

Json jsonOf(ExportReport::Count count) {
    return {{"before", count.before}, {"after", count.after}};
}

void addWritten(Json& json, const CheckedExport& exported, const Revision& revision) {
    const ExportReport& written = exported.report;
    json["output"] = written.path.string();
    json["data"] = written.dataPath.empty() ? Json() : Json(written.dataPath.string());
    json["warnings"] = written.warnings;
    const bool hasRelease = revision.targetEntry().usesOnnxRuntime() && !exported.needs.release.empty();
    json["needs_runtime"] = hasRelease ? Json(exported.needs.release) : Json();
    json["needs_onnx_runtime"] = !exported.needs.ownOperators.empty();
}

void addNothingWritten(Report& report) {
    for (const char* key : {"output", "data", "needs_runtime", "needs_onnx_runtime"})
        report.json[key] = nullptr;
    report.json["warnings"] = Json::array();
    report.text += "Nothing was written.\n";
    report.exitCode = ExitCode::ResultsDiffer;
}

Json latencyJson(double before, const std::optional<Latency>& after) {
    return {{"before", after ? Json(before) : Json()},
            {"after", after ? Json(after->median) : Json()},
            {"ratio", after ? Json(after->ratio) : Json()},
            {"ratio_interval", after ? Json(after->ratioInterval) : Json()}};
}

void addInputs(Report& report, const Inputs& inputs) {
    report.text.insert(0, inputs.summary());
    Json& json = report.json["given_inputs"] = {
        {"sets", inputs.sets.size()}, {"preparations", inputs.preparations}, {"unreadable", Json::array()}};
    for (const auto& [file, cause] : inputs.unreadable)
        json["unreadable"].push_back({{"file", file.string()}, {"cause", cause}});
}

void addMeasures(Json& json, const Quality& quality) {
    json["measures"] = json["worst_samples"] = Json::array();
    for (const Quality::Figure& figure : quality.figures)
        json["measures"].push_back({{"output", figure.output},
                                    {"measure", traitsOf(figure.measure).key},
                                    {"value", figure.value},
                                    {"interval", figure.interval},
                                    {"samples", figure.samples}});
    for (const WorstSample& one : quality.worst)
        json["worst_samples"].push_back({{"output", one.output},
                                         {"set", one.set},
                                         {"sample", one.sample},
                                         {"origin", one.origin.name},
                                         {"text", one.origin.text},
                                         {"choices", one.change ? Json(one.change->choices) : Json()},
                                         {"cosine", one.change ? Json() : Json(one.cosine)},
                                         {"verdict", one.verdict()}});
}

Json labelsOf(const Model& model, const std::vector<NodeId>& nodes) {
    return nodes | std::views::transform([&](NodeId node) { return model.label(node); }) |
           std::ranges::to<std::vector>();
}

ProgressBar::ProgressBar() {
    handleEndingSignals(interrupt);
}

ProgressBar::~ProgressBar() {
    if (isShown_)
        std::cerr << eraseLine;
}

Progress ProgressBar::progress() {
    return {[this, isTerminal = stderrIsTerminal()](std::string_view stage, std::uint64_t done, std::uint64_t total) {
        if (isInterrupted)
            throw Cancelled();
        if (!isTerminal)
            return;
        const auto now = std::chrono::steady_clock::now();
        if (now - lastDrawn_ < std::chrono::milliseconds(100))
            return;
        lastDrawn_ = now;
        isShown_ = true;
        std::cerr << eraseLine << safeText(stage);
        if (total > 0)
            std::cerr << formatted(" [{:30}] {}%", std::string(30 * done / total, '#'), 100 * done / total);
    }};
}

} // namespace fuselens::app
