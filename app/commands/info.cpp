// `fuselens info` describes a model without running it.
#include "app/options.h"
#include "core/base/text.h"
#include "core/edits/traces.h"
#include "core/files/check.h"
#include "core/files/metadata.h"
#include "core/files/read.h"
#include "core/model/graph/model.h"
#include "core/picture/outline/grouping.h"
#include "core/probe/cost.h"

#include <map>

namespace fuselens::app {
namespace {

Json shapeJson(const Facts& facts) {
    Json sizes = facts.shape ? Json::array() : Json();
    for (const Dim& dim : facts.shape.value_or(Shape()))
        sizes.push_back(dim.value() ? Json(*dim.value()) : Json(dim.text()));
    return sizes;
}

/// Fusions do not rely on a declared shape, but it is all there is to show where none is inferred.
const Facts& factsToShow(const Model& model, ValueId id) {
    const auto& declared = model.source().declared;
    return !model[id].facts.shape && declared.contains(id) ? declared.at(id) : model[id].facts;
}

/// Numbered values are grouped as in the window, and those of a group that have one type and shape share a line.
std::string linesOfValues(const Model& model, const std::vector<ValueId>& values) {
    std::string lines;
    for (const Family& family : familiesOf(model, values, {})) {
        std::map<std::string, std::vector<ValueId>> alike;
        for (const ValueId id : family.values)
            alike[factsToShow(model, id).text()].push_back(id);
        for (const ValueId id : family.values) {
            const std::string facts = factsToShow(model, id).text();
            const std::vector<ValueId>& same = alike.at(facts);
            const std::string rest = formatted(" … {} ({})", printable(model[same.back()].name), same.size());
            if (id == same.front())
                lines +=
                    formatted("  {}{}: {}\n", printable(model[id].name), same.size() > 1 ? rest : "", printable(facts));
        }
    }
    return lines;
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

Report info(const Arguments& arguments) {
    const Model model = readModel(arguments.text(option::model));
    const Parameters parameters = Parameters::of(model);
    const std::size_t traces = edits::nodesWithTraces(model);
    Report report{formatted("{}\n", printable(arguments.text(option::model), 1000)),
                  {{"path", arguments.text(option::model)},
                   {"ir_version", model.source().irVersion},
                   {"opset", model.requiredOpset()},
                   {"properties", Json::object()},
                   {"nodes", model.operatorCount()},
                   {"operators", model.operatorCounts()},
                   {"inputs", Json::array()},
                   {"outputs", Json::array()},
                   {"parameters", parameters.count},
                   {"traces", traces},
                   {"problems", Json::array()}}};
    for (const auto& [name, value] : propertiesOf(model)) {
        report.text += formatted("  {}: {}\n", printable(name), printable(value));
        report.json["properties"][name] = value;
    }
    report.text += formatted("  parameters: {} in {}\n", parameters.count, byteSize(parameters.bytes));
    addCosts(report, withSizes(model, sizesIn(arguments)));
    const Graph& graph = model[Model::mainGraph];
    for (const auto& [title, key, values] :
         {std::tuple{"Inputs", "inputs", &graph.inputs}, {"Outputs", "outputs", &graph.outputs}}) {
        report.text += formatted("{}\n{}", title, linesOfValues(model, *values));
        for (const ValueId id : *values) {
            const Facts& facts = factsToShow(model, id);
            report.json[key].push_back(
                {{"name", model[id].name}, {"type", nameOf(facts.type)}, {"shape", shapeJson(facts)}});
        }
    }
    report.text += counted(model.operatorCount(), "node") + "\n";
    for (const auto& [op, count] : model.operatorCounts())
        report.text += formatted("  {:>6} {}\n", count, printable(op));
    if (traces > 0)
        report.text += formatted("The exporter's stack traces are in {}, and may hold paths of its machine. "
                                 "`optimize` and `edit --drop-traces` drop them.\n",
                                 counted(traces, "node"));
    for (const auto& [text, node] : problemsOf(model)) {
        report.text += formatted("Problem{}: {}\n", node ? " at " + quote(model.label(node)) : "", text);
        report.json["problems"].push_back({{"text", text}, {"node", node ? Json(model.label(node)) : Json()}});
    }
    return report;
}

const BuiltIn<Command> infoCommand([] {
    return Command{"info",
                   "Describe a model, with its FLOPs and the memory of its activations",
                   {option::model, option::dims.withHelp("Count with this size for a named dimension")},
                   info};
});

} // namespace
} // namespace fuselens::app
