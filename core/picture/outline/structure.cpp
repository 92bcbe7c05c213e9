#include "core/picture/outline/structure.h"

#include "core/base/hash.h"
#include "core/base/text.h"

#include <algorithm>
#include <map>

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
        node && model.operatorOf(*node).has(trait::quantizes | trait::rearranges))
        id = node->input(0);
    return id ? model[id].stored.get() : nullptr;
}

} // namespace

Structure::Structure(const Model& model, const std::vector<NodeId>& nodes) {
    for (const NodeId id : nodes) {
        if (const std::uint64_t layer = layerHashOf(model, id); layer != 0)
            layers_.push_back(layer);
        if (doesArithmetic(model, model[id]))
            operators_.emplace_back(model[id].op);
    }
    // Modules without arithmetic, such as an upsampling and a concatenation, differ in how they move their data.
    if (operators_.empty())
        for (const NodeId id : nodes)
            operators_.emplace_back(model[id].op);
    std::ranges::sort(layers_);
    std::ranges::sort(operators_);
}

bool Structure::isLike(const Structure& other) const {
    std::vector<std::string_view> common;
    std::ranges::set_intersection(operators_, other.operators_, std::back_inserter(common));
    return layers_ == other.layers_ && 4 * common.size() >= 3 * std::max(operators_.size(), other.operators_.size());
}

std::uint64_t layerHashOf(const Model& model, NodeId id) {
    Hash shapes;
    for (const ValueId input : model[id].inputs)
        if (const Tensor* weight = weightBehind(model, input); weight && weight->dims.size() >= 2)
            for (const std::int64_t size : weight->dims)
                shapes.add(size);
    if (shapes.value == 0 || !doesMainWork(model, model[id]))
        return 0;
    shapes.add(model[id].op);
    return shapes.value;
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

} // namespace fuselens
