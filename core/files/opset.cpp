// libonnx's version converter is quadratic, drops functions and metadata, and gets a few operators wrong. So it never
// sees the model. Instead, each node whose operator changed is reduced to a specimen: a model of that one node, with
// standard names and only the types and ranks of its operands. Equal nodes have equal specimens, so a large model has
// few. The converter's result for a specimen is a template for all of those nodes:
//
//     specimen at opset 11    out0 = Unsqueeze <axes = [0]> (in0)
//     template at opset 13    t = Constant <value = [0]> ()    out0 = Unsqueeze(in0, t)
//
// Specimens are converted in batches, and a batch that fails is bisected to find the culprit. opset_changes.h lists
// what the converter gets wrong.
#include "core/files/opset.h"

#include "core/files/opset_changes.h"
#include "core/files/to_proto.h"
#include "core/model/proto/protos.h"

#include <onnx/defs/parser.h>
#include <onnx/defs/schema.h>
#include <onnx/version_converter/convert.h>

#include <algorithm>
#include <mutex>
#include <set>
#include <span>
#include <utility>

namespace fuselens {
namespace {

constexpr std::size_t specimensPerBatch = 100;

struct Conversion {
    /// Null if the node needs no change.
    std::shared_ptr<const onnx::GraphProto> graph;
    bool failed = false;
};

onnx::ModelProto specimenOf(const Model& model, const Node& node) {
    onnx::ModelProto specimen;
    specimen.add_opset_import()->set_version(node.opset);
    onnx::GraphProto& graph = *specimen.mutable_graph();
    onnx::NodeProto& proto = *graph.add_node();
    proto.set_op_type(node.op);
    *proto.mutable_attribute() = nodeProto(node).attribute();
    const auto declare = [&](ValueId id, const std::string& name, auto& infos) {
        if (!id)
            return std::string();
        Facts facts{.type = model[id].facts.type, .container = model[id].facts.container};
        facts.shape = model[id].facts.rank().transform(unknownShape);
        onnx::ValueInfoProto& info = *infos.Add();
        info.set_name(name);
        *info.mutable_type() = typeProto(facts, [](const Dim&) { return ""; });
        return name;
    };
    for (const auto [i, input] : std::views::enumerate(node.inputs))
        proto.add_input(declare(input, formatted("in{}", i), *graph.mutable_input()));
    for (const auto [i, output] : std::views::enumerate(node.outputs))
        proto.add_output(declare(output, formatted("out{}", i), *graph.mutable_output()));
    return specimen;
}

void renameValues(onnx::GraphProto& graph, const std::function<void(std::string&)>& change) {
    for (onnx::NodeProto& node : *graph.mutable_node())
        for (auto* names : {node.mutable_input(), node.mutable_output()})
            for (std::string& name : *names)
                if (!name.empty())
                    change(name);
    for (auto* infos : {graph.mutable_input(), graph.mutable_output()})
        for (onnx::ValueInfoProto& info : *infos)
            change(*info.mutable_name());
}

/// The nodes of `converted` that lead to the outputs whose names start with `prefix`.
onnx::GraphProto partOfBatch(const onnx::GraphProto& converted, const std::string& prefix) {
    std::set<std::string> needed;
    for (const onnx::ValueInfoProto& output : converted.output())
        if (output.name().starts_with(prefix))
            needed.insert(output.name());
    onnx::GraphProto graph;
    for (const onnx::NodeProto& node : converted.node() | std::views::reverse)
        if (std::ranges::any_of(node.output(),
                                [&](const auto& name) { return !name.empty() && needed.contains(name); })) {
            *graph.add_node() = node;
            needed.insert(node.input().begin(), node.input().end());
        }
    for (const onnx::TensorProto& initializer : converted.initializer())
        if (needed.contains(initializer.name()))
            *graph.add_node() = constantNode(initializer);
    std::ranges::reverse(*graph.mutable_node());
    renameValues(graph,
                 [&](std::string& name) { name = name.starts_with(prefix) ? name.substr(prefix.size()) : "t" + name; });
    return graph;
}

/// Converts specimens of one opset in one call, since each call has a large fixed cost.
std::vector<Conversion> convertBatch(std::span<const std::string> specimens, int opset) {
    onnx::ModelProto batch;
    std::vector<onnx::ModelProto> originals(specimens.size());
    for (auto [i, original] : std::views::enumerate(originals)) {
        std::ignore = original.ParseFromString(specimens[i]);
        onnx::GraphProto graph = original.graph();
        renameValues(graph, [prefix = formatted("{}:", i)](std::string& name) { name.insert(0, prefix); });
        batch.mutable_graph()->MergeFrom(graph);
    }
    batch.set_ir_version(onnx::IR_VERSION);
    *batch.mutable_opset_import() = originals.front().opset_import();
    try {
        const onnx::ModelProto converted = onnx::version_conversion::ConvertVersion(batch, opset);
        std::vector<Conversion> results;
        for (const auto [i, original] : std::views::enumerate(originals)) {
            auto graph = std::make_shared<onnx::GraphProto>(partOfBatch(converted.graph(), formatted("{}:", i)));
            for (onnx::NodeProto& node : *graph->mutable_node()) {
                correctConvertedNode(node, original.graph().node(0).op_type(),
                                     static_cast<int>(batch.opset_import(0).version()), opset);
                schemaOf(node.op_type(), opset)->Verify(node);
            }
            const bool same = graph->node_size() == 1 &&
                              graph->node(0).SerializeAsString() == original.graph().node(0).SerializeAsString();
            results.push_back({same ? nullptr : graph});
        }
        return results;
    } catch (const std::bad_alloc&) {
        throw;
    } catch (const std::exception&) {
        if (specimens.size() == 1)
            return {{.failed = true}};
        auto results = convertBatch(specimens.first(specimens.size() / 2), opset);
        results.append_range(convertBatch(specimens.subspan(specimens.size() / 2), opset));
        return results;
    }
}

/// The matcher asks again after every change, so conversions are cached for the life of the process.
std::map<std::string, Conversion> conversionsOf(const std::map<int, std::set<std::string>>& specimensByOpset,
                                                int opset) {
    static std::mutex mutex;
    static std::map<int, std::map<std::string, Conversion>> cache;
    const std::scoped_lock lock(mutex);
    auto& known = cache[opset];
    std::map<std::string, Conversion> results;
    for (const auto& specimens : specimensByOpset | std::views::values) {
        const auto missing = specimens | std::views::filter([&](const auto& s) { return !known.contains(s); }) |
                             std::ranges::to<std::vector>();
        for (const auto batch : missing | std::views::chunk(specimensPerBatch))
            for (const auto& [specimen, conversion] : std::views::zip(batch, convertBatch(batch, opset)))
                known[specimen] = conversion;
        for (const std::string& specimen : specimens)
            results[specimen] = known[specimen];
    }
    return results;
}

std::shared_ptr<const onnx::GraphProto> graphOf(const std::string& nodes) {
    const auto graph = std::make_shared<onnx::GraphProto>();
    std::ignore = onnx::OnnxParser::Parse(*graph, "g () => () {" + nodes + "}");
    return graph;
}

/// The only reader of a node's result, if that reader merely changes the shape to a static one and is no Reshape.
NodeId soleReshapingReader(const Model& model, const Node& node) {
    const Value& result = model[node.outputs.at(0)];
    const std::vector<Use>& uses = model.usesOf(node.outputs[0]);
    if (uses.size() != 1 || result.outputCount > 0 || model.source().declared.contains(node.outputs[0]))
        return {};
    const Node& reader = model[uses.front().node];
    const bool isView = model.operatorOf(reader).has(trait::keepsOrder) && !reader.is("Reshape");
    return isView && model[reader.outputs.at(0)].facts.sizes().and_then(elementCount) > 0 ? uses.front().node
                                                                                          : NodeId();
}

/// Whether no step has changed the model or what is known of it.
bool isAsOpened(const Model& model) {
    return !model.handEdits() && model.fixedDims().empty() &&
           std::cmp_equal(std::ranges::distance(model.nodes()), model.nodeIdLimit()) &&
           (model.source().irVersion < 4 ||
            model.source().shell->graph().input_size() == std::ssize(model[Model::mainGraph].inputs));
}

} // namespace

std::string OpsetRaise::obstacleFor(const Model& model, int opset) {
    const std::uint64_t bit = opset < 64 ? 1UL << opset : 0;
    if ((*model.source().convertibleTo & bit) != 0 && !model.handEdits())
        return "";
    std::string obstacle = OpsetRaise(model, opset).obstacle();
    // A fusion never adds an obstacle, but may remove one that undo brings back. So only the unedited model counts.
    if (obstacle.empty() && isAsOpened(model))
        *model.source().convertibleTo |= bit;
    return obstacle;
}

OpsetRaise::OpsetRaise(const Model& model, int opset) : OpsetRaise(model, opset, {std::from_range, model.nodes()}) {}

OpsetRaise::OpsetRaise(const Model& model, int opset, const std::vector<NodeId>& nodes) {
    const auto refuse = [&](NodeId id, const std::string& cause) {
        obstacle_ = formatted("the {} node {} cannot be converted to opset {}{}", printable(model[id].op),
                              model.label(id), opset, cause.empty() ? "" : ": " + cause);
    };
    std::map<int, std::set<std::string>> specimens;
    std::vector<std::pair<NodeId, const std::string*>> changed;
    std::map<std::pair<std::string_view, int>, bool> changedOperators;
    for (const NodeId id : nodes) {
        const Node& node = model[id];
        if (!node.domain.empty())
            continue;
        const auto [known, isNew] = changedOperators.try_emplace({node.op, node.opset});
        if (isNew)
            known->second = hasOtherVersionAt(node, opset) || hasOtherVersionAt(node, model[Model::mainGraph].opset);
        if (!known->second)
            continue;
        if (const std::string loss = obstacleToConversion(model, node, opset); !loss.empty()) {
            refuse(id, loss);
            return;
        }
        if (node.opset < opset && !node.hasReferences() && node.bodies().empty())
            changed.emplace_back(id, &*specimens[node.opset].insert(specimenOf(model, node).SerializeAsString()).first);
    }
    const auto conversions = conversionsOf(specimens, opset);
    for (const auto& [id, specimen] : changed) {
        const Conversion& conversion = conversions.at(*specimen);
        if (conversion.failed) {
            refuse(id, "");
            return;
        }
        if (const std::string own = ownConversionOf(model, model[id], opset); !own.empty())
            replacements_[id] = graphOf(own);
        else if (conversion.graph)
            replacements_[id] = conversion.graph;
    }
    mergeReshapesAfterSoftmax(model, nodes);
}

void OpsetRaise::mergeReshapesAfterSoftmax(const Model& model, const std::vector<NodeId>& nodes) {
    for (const NodeId id : nodes)
        if (const Node& node = model[id]; node.op.ends_with("oftmax") && node.opset < 13 && replacements_.contains(id))
            if (const NodeId view = soleReshapingReader(model, node)) {
                replacements_[id] = graphOf(formatted("flat = Flatten <axis = {}> (in0) out0 = {} <axis = -1> (flat)",
                                                      node.integer("axis", 1), node.op));
                replacements_[view] =
                    graphOf(formatted("shape = Constant <value_ints : ints = {}> () out0 = Reshape(in0, shape)",
                                      *model[model[view].outputs[0]].facts.sizes()));
            }
}

const onnx::GraphProto* OpsetRaise::replacement(NodeId node) const {
    const auto found = replacements_.find(node);
    return found == replacements_.end() ? nullptr : found->second.get();
}

int irVersionFor(int opset) {
    // The first entry is for IR version 4.
    constexpr auto firstOpsetOfVersion = std::to_array({9, 10, 11, 12, 15, 19, 21, 23, 24, 25, 28});
    return 3 + static_cast<int>(std::ranges::upper_bound(firstOpsetOfVersion, opset) - firstOpsetOfVersion.begin());
}

} // namespace fuselens
