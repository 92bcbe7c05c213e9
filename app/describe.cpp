#include "app/commands.h"
#include "core/base/text.h"
#include "core/files/check.h"
#include "core/files/metadata.h"
#include "core/files/read.h"
#include "core/model/graph/parameters.h"
#include "core/probe/cost.h"
#include "core/session/survey/survey.h"

namespace fuselens::app {
namespace {

Json shapeJson(const Facts& facts) {
    Json sizes = facts.shape ? Json::array() : Json();
    for (const Dim& dim : facts.shape.value_or(Shape()))
        sizes.push_back(dim.value() ? Json(*dim.value()) : Json(dim.text()));
    return sizes;
}

Json findingJson(const Model& model, const Finding& finding) {
    Json json{{"fusion", finding.key.fusion->name},
              {"result", model[finding.key.result].name},
              {"nodes", labelsOf(model, finding.nodes)},
              {"applicable", finding.kind == Finding::Kind::Applicable}};

    if (finding.kind == Finding::Kind::Applicable)
        return json;
    json["reason"] = finding.reason;
    json["blocker"] = finding.blocker ? Json(model.label(finding.blocker)) : Json();
    json["remedies"] = finding.remedies | std::views::transform(&Remedy::flag) | std::ranges::to<std::vector>();
    return json;
}

std::string groupText(const Model& model, std::span<const Finding> group) {
    const Finding& first = group.front();
    std::string text = first.key.fusion->name + ": ";
    if (first.kind == Finding::Kind::NearMiss)
        text += counted(group.size(), "near miss", "near misses");
    else
        text += counted(group.size(), "match", "matches") + (first.kind == Finding::Kind::Blocked ? ", blocked" : "");
    if (!first.reason.empty())
        text += formatted("\n  Why: {}", first.reason);
    for (const Remedy& remedy : first.remedies)
        text += formatted("\n  {}: {}", remedy.text(), remedy.flag());
    if (!first.key.fusion->assumes.empty())
        text += "\n  " + first.key.fusion->caveat();
    const std::size_t listed = first.key.fusion->isMinor ? 3 : group.size();
    for (const Finding& finding : group | std::views::take(listed))
        text += formatted("\n    {} ({})", printable(finding.label(model)), counted(finding.nodes.size(), "node"));
    return text + (group.size() > listed ? "\n    …\n" : "\n");
}

void addCosts(Report& report, const Model& model) {
    const auto add = [&](const char* key, const char* title, const Dim& cost, const auto& numberText) {
        std::string text = "not known from these sizes; --dim gives more";
        report.json[key] = nullptr;
        if (cost.value()) {
            report.json[key] = *cost.value();
            text = numberText(*cost.value());
        } else if (cost.text() != "?") {
            report.json[key] = cost.text();
            text = printable(cost.text(), 1000);
        }
        report.text += formatted("  {}: {}\n", title, text);
    };
    add("flops", "FLOPs", flopsOf(model), magnitudeText);
    add("peak_bytes", "peak bytes of activations", peakBytesOf(model), byteSize);
}

} // namespace

Report info(const Arguments& arguments) {
    const Model model = readModel(arguments.model);
    const Parameters parameters = Parameters::of(model);
    Report report{formatted("{}\n", printable(arguments.model, 1000)),
                  {{"path", arguments.model},
                   {"ir_version", model.source().irVersion},
                   {"opset", model.requiredOpset()},
                   {"properties", Json::object()},
                   {"nodes", model.operatorCount()},
                   {"operators", model.operatorCounts()},
                   {"inputs", Json::array()},
                   {"outputs", Json::array()},
                   {"parameters", parameters.count},
                   {"problems", Json::array()}}};
    for (const auto& [name, value] : propertiesOf(model)) {
        report.text += formatted("  {}: {}\n", printable(name), printable(value));
        report.json["properties"][name] = value;
    }
    report.text += formatted("  parameters: {} in {}\n", parameters.count, byteSize(parameters.bytes));
    addCosts(report, withSizes(model, arguments.sizes()));
    const Graph& graph = model[Model::mainGraph];
    for (const auto& [title, key, values] :
         {std::tuple{"Inputs", "inputs", &graph.inputs}, {"Outputs", "outputs", &graph.outputs}}) {
        report.text += formatted("{}\n", title);
        for (const ValueId id : *values) {
            const Value& value = model[id];
            // Fusions do not rely on a declared shape, but it is all there is to show where none is inferred.
            const auto& declared = model.source().declared;
            const Facts& facts = !value.facts.shape && declared.contains(id) ? declared.at(id) : value.facts;
            report.text += formatted("  {}: {}\n", printable(value.name), printable(facts.text()));
            report.json[key].push_back(
                {{"name", value.name}, {"type", nameOf(facts.type)}, {"shape", shapeJson(facts)}});
        }
    }
    report.text += counted(model.operatorCount(), "node") + "\n";
    for (const auto& [op, count] : model.operatorCounts())
        report.text += formatted("  {:>6} {}\n", count, printable(op));
    for (const auto& [text, node] : problemsOf(model)) {
        report.text += formatted("Problem{}: {}\n", node ? " at " + quote(model.label(node)) : "", text);
        report.json["problems"].push_back({{"text", text}, {"node", node ? Json(model.label(node)) : Json()}});
    }
    return report;
}

Report listFusions(const Arguments& arguments) {
    Report report{"", {{"fusions", Json::array()}}};
    for (const Fusion* fusion : arguments.registry()->fusions()) {
        report.text += formatted("{:20}{}\n{:20}→ {}\n", fusion->name, fusion->formula, "", fusion->becomes);
        if (!fusion->assumes.empty())
            report.text += formatted("{:20}{}\n", "", fusion->caveat());
        report.json["fusions"].push_back({{"name", fusion->name},
                                          {"formula", fusion->formula},
                                          {"becomes", fusion->becomes},
                                          {"source", fusion->source.empty() ? Json() : Json(fusion->source)},
                                          {"assumes", fusion->assumes.empty() ? Json() : Json(fusion->assumes)}});
    }
    return report;
}

Report listMatches(const Arguments& arguments) {
    const auto fusions = arguments.fusions();
    const Revision revision = arguments.open().revision();
    ProgressBar bar;
    std::vector<Finding> findings = Survey(revision, fusions, nullptr, bar.progress()).findings();
    if (!arguments.nearMisses && !arguments.json)
        std::erase_if(findings, [](const Finding& finding) { return !finding.match; });
    addRemedies(revision, findings);
    Report report{findings.empty() ? "Nothing matches.\n" : "",
                  {{"target", revision.target}, {"matches", Json::array()}, {"near_misses", Json::array()}}};
    for (const auto group : groupsOf(findings))
        report.text += groupText(revision.model, group);
    for (const Finding& finding : findings) {
        if (finding.match)
            report.json["matches"].push_back(findingJson(revision.model, finding));
        if (finding.kind != Finding::Kind::Applicable)
            report.json["near_misses"].push_back(findingJson(revision.model, finding));
    }
    return report;
}

} // namespace fuselens::app
