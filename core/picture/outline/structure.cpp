#include "core/picture/outline/structure.h"

#include "core/base/hash.h"
#include "core/base/text.h"

#include <algorithm>
#include <map>
#include <unordered_set>

namespace fuselens {
namespace {

/// Whether the node computes new numbers, other than sizes and conditions.
bool doesArithmetic(const Model& model, const Node& node) {
    const ElementType type = node.output(0) ? model[node.output(0)].facts.type : ElementType::Unknown;
    return type != ElementType::Int64 && type != ElementType::Bool && !node.is("Constant") &&
           !model.operatorOf(node).has(trait::movesElements | trait::computesNothing | trait::quantizes);
}

bool doesMainWork(const Model& model, const Node& node) {
    return doesArithmetic(model, node) && !model.operatorOf(node).has(trait::elementwise | trait::reduces);
}

/// The stored tensor that the value is, or that one node such as DequantizeLinear turns into it. Null if there is none.
const Tensor* weightBehind(const Model& model, ValueId id) {
    if (const Node* node = id && !model[id].stored ? model.producerOf(id) : nullptr;
        node && node->input(0) && model[node->input(0)].stored &&
        (node->is("Cast") || model.operatorOf(*node).has(trait::quantizes | trait::rearranges)))
        id = node->input(0);
    return id ? model[id].stored.get() : nullptr;
}

/// A node with the attribute `bits` packs several weights into each byte.
std::int64_t weightCountOf(const Node& reader, const Tensor& weights) {
    const std::int64_t bits = reader.integer("bits", 8);
    return weights.type == ElementType::UInt8 && bits > 0 && bits < 8 ? weights.count() * 8 / bits : weights.count();
}

/// A quantized layer includes its bias, so biases must not count when two groups are compared.
bool addsConstant(const Model& model, const Node& node) {
    return node.is("Add") && std::ranges::any_of(node.inputs, [&](ValueId id) { return id && model[id].stored; });
}

/// Whether the data of a box comes from outside the sorted `boxes`, with at most a few conversions on the way.
bool readsInputOf(const std::vector<int>& boxes, int box, const Model& model, const layout::Diagram& dataflow) {
    for (int step = 0; step < 4; ++step) {
        if (dataflow[box].incoming.empty())
            return true;
        box = dataflow[box].incoming.front().from;
        if (!std::ranges::binary_search(boxes, box))
            return true;
        if (const Node& node = model[NodeId{dataflow[box].key}]; !node.is("Cast") && doesArithmetic(model, node))
            break;
    }
    return false;
}

} // namespace

Structure::Structure(const Model& model, const layout::Diagram& dataflow, const std::vector<int>& boxes) {
    for (const int box : boxes) {
        const NodeId id{dataflow[box].key};
        if (const std::uint64_t layer = layerHashOf(model, id); layer != 0) {
            layers_.push_back(mix(layer, readsInputOf(boxes, box, model, dataflow)));
            operators_.emplace_back("layer");
        } else if (doesArithmetic(model, model[id]) && !addsConstant(model, model[id]) && !model[id].is("Cast")) {
            operators_.emplace_back(model[id].op);
        }
    }
    // Modules without arithmetic, such as an upsampling and a concatenation, differ in how they move their data.
    if (operators_.empty())
        for (const int box : boxes)
            operators_.emplace_back(model[NodeId{dataflow[box].key}].op);
    std::ranges::sort(layers_);
    std::ranges::sort(operators_);
}

bool Structure::isLike(const Structure& other) const {
    std::vector<std::string_view> common;
    std::ranges::set_intersection(operators_, other.operators_, std::back_inserter(common));
    return layers_ == other.layers_ && 4 * common.size() >= 3 * std::max(operators_.size(), other.operators_.size());
}

std::uint64_t layerHashOf(const Model& model, NodeId id) {
    const Node& node = model[id];
    for (const ValueId input : node.inputs)
        if (const Tensor* weights = weightBehind(model, input); weights && weights->dims.size() >= 2) {
            if (!doesMainWork(model, node))
                return 0;
            const bool hasRowsAsOutputs = weights->dims.size() > 2 || node.integer("transB", 0) != 0;
            return mix(weightCountOf(node, *weights), node.integer("N", weights->dims[hasRowsAsOutputs ? 0 : 1]));
        }
    return 0;
}

std::string mainOperatorsOf(const Model& model, const std::vector<NodeId>& nodes, std::size_t room) {
    struct Tally {
        bool hasLayer = false;
        int count = 0;
    };
    std::map<std::string_view, Tally> tallies;
    for (const NodeId id : nodes)
        if (doesMainWork(model, model[id])) {
            Tally& tally = tallies[model[id].op];
            tally.hasLayer |= layerHashOf(model, id) != 0;
            ++tally.count;
        }
    std::vector<std::pair<std::string_view, Tally>> ranking(tallies.begin(), tallies.end());
    std::ranges::stable_sort(ranking, std::greater(),
                             [](const auto& entry) { return std::pair(entry.second.hasLayer, entry.second.count); });
    std::string text;
    for (const auto& [op, tally] : ranking) {
        const std::string entry =
            (text.empty() ? "" : ", ") + (tally.count > 1 ? formatted("{} ", tally.count) : "") + printable(op);
        if (text.size() + entry.size() > room)
            break;
        text += entry;
    }
    return text;
}

Parameters parametersOf(const Model& model, std::vector<NodeId> nodes, const QuantizedLayers& layers) {
    for (const NodeId id : std::vector(nodes))
        for (const GraphId body : model[id].bodies())
            nodes.append_range(model.nodesWithin(body));
    Parameters all;
    std::unordered_set<ValueId> seen;
    for (const NodeId id : nodes) {
        const Node& node = model[id];
        for (const ValueId input : node.inputs) {
            const Tensor* weights = input ? model[input].stored.get() : nullptr;
            if (!weights || weights->count() < 2 || weights->type == ElementType::Int64 || !seen.insert(input).second)
                continue;
            all.bytes += weights->byteCount();
            const ValueId codes =
                model.operatorOf(node).has(trait::quantizes) ? node.input(0) : codesReadBy(model, node);
            if (codes ? input == codes : !layers.isAuxiliary(id) || node.is("Add"))
                all.count += weightCountOf(node, *weights);
        }
    }
    return all;
}

} // namespace fuselens
