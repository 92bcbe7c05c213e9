#include "core/fuse/match/transposed_node.h"

#include "core/model/operators/evaluation.h"
#include "core/model/operators/reduction.h"
#include "core/model/operators/shape_rules.h"

#include <algorithm>

namespace fuselens {
namespace {

/// A larger constant is not worth a second copy.
constexpr std::int64_t largestConstant = 1 << 16;

bool isSoftmax(const Node& node) {
    return node.is("Softmax") || node.is("LogSoftmax");
}

/// Not negative, if it is valid.
std::int64_t axisOf(const Node& node, std::int64_t rank) {
    const std::int64_t axis = node.integer("axis", isSoftmax(node) ? -1 : 0);
    return axis < 0 ? axis + rank : axis;
}

bool hasKnownAxes(const Model& model, const Node& node, std::int64_t rank) {
    const Operator& op = model.operatorOf(node);
    if (op.has(trait::reduces)) // on an empty tensor, ONNX Runtime reads the axes in its own way
        return Reduction::of(model, node) && !mayBeEmpty(*model[node.input(0)].facts.shape);
    if (op.has(trait::worksAlongAxis)) // before opset 13, a Softmax takes in all later axes too
        return axisOf(node, rank) >= 0 && axisOf(node, rank) < rank && (!isSoftmax(node) || node.opset >= 13);
    if (node.is("Pad"))
        return !node.input(3) && std::ssize(listOf(model, node, "pads").value_or(Integers())) == 2 * rank;
    return node.is("Slice") && !cutsOfSlice(node, model.inputFacts(node)).value_or(Cuts()).empty();
}

} // namespace

bool TransposedNode::isPossible(const Model& model, const Node& node, std::size_t rank) {
    const bool isElementwise = model.operatorOf(node).has(trait::elementwise);
    if (node.opset < 7 || node.hasReferences() || node.outputs.empty() || !node.input(0) ||
        !(isElementwise || hasKnownAxes(model, node, static_cast<std::int64_t>(rank))))
        return false;
    const auto fits = [&](std::size_t index) {
        const Facts& facts = model[node.inputs[index]].facts;
        return facts.shape && (isElementwise ? facts.shape->size() <= rank : facts.shape->size() == rank) &&
               !facts.elements &&
               (!facts.constant || (facts.constant->isReadable() && facts.constant->count() > 0 &&
                                    facts.constant->count() <= largestConstant));
    };
    const auto isWhole = [&](ValueId id) {
        return id && model[id].facts.shape && (!keepsRank(model, node) || model[id].facts.shape->size() == rank);
    };
    const std::vector<std::size_t> data = dataInputs(model, node);
    return !data.empty() && std::ranges::all_of(data, fits) && std::ranges::all_of(node.outputs, isWhole);
}

std::vector<std::size_t> TransposedNode::dataInputs(const Model& model, const Node& node) {
    const bool isElementwise = model.operatorOf(node).has(trait::elementwise);
    std::vector<std::size_t> indexes;
    for (const auto [index, input] : std::views::enumerate(node.inputs))
        if (input &&
            (isElementwise ? model[input].facts.sizes().and_then(elementCount) != 1 : index == 0 || node.is("Concat")))
            indexes.push_back(index);
    return indexes;
}

bool TransposedNode::keepsRank(const Model& model, const Node& node) {
    return !model.operatorOf(node).has(trait::reduces) || node.integer("keepdims", 1) != 0;
}

Integers TransposedNode::orderAfterReduction(const Model& model, const Node& node, const Integers& order) {
    const std::set<std::int64_t> gone = Reduction::of(model, node)->axes;
    Integers left;
    for (const std::int64_t axis : order)
        if (!gone.contains(axis))
            left.push_back(axis - std::ranges::distance(gone.begin(), gone.lower_bound(axis)));
    return left;
}

/// ONNX Runtime's Softmax moves its axis to the end and back, and more slowly than Transpose does. Only on a tiny
/// tensor is a node less worth that.
double TransposedNode::addedWork(const Node& node, const Integers& order, double elements) {
    const std::int64_t axis = axisOf(node, std::ssize(order));
    const double detour = elements * (elements <= 4096 ? 2 : 6);
    return isSoftmax(node) ? (order.back() == axis ? 0 : detour) - (axis + 1 == std::ssize(order) ? 0 : detour) : 0;
}

TensorPtr TransposedNode::constant(const Model& model, const TensorPtr& tensor, const Integers& order) {
    Integers dims = tensor->dims;
    dims.insert(dims.begin(), order.size() - dims.size(), 1);
    const Facts input = Facts::of(tensor->reshaped(dims));
    return evaluate(model.operators()->named("Transpose"),
                    {.op = "Transpose", .attributes = {{"perm", order}}, .opset = 13}, {&input},
                    {tensor->type, permuted(*input.shape, order)});
}

Operand TransposedNode::make(Rewrite& r, const Node& node, Sketch sketch, const Integers& order) {
    const Integers place = inverseOf(order);
    const Operator& op = r.model.operatorOf(node);
    std::vector<Attribute> lists;
    if (op.has(trait::worksAlongAxis))
        sketch.set({"axis", place[axisOf(node, std::ssize(order))]});
    if (op.has(trait::reduces)) {
        Integers axes = permuted(place, {std::from_range, Reduction::of(r.model, node).value().axes});
        std::ranges::sort(axes);
        lists.push_back({"axes", axes});
    }
    if (node.is("Pad")) {
        const Integers pads = *listOf(r.model, node, "pads");
        Integers turned = permuted(pads, order);
        turned.append_range(permuted(Integers(pads.begin() + std::ssize(order), pads.end()), order));
        lists.push_back({"pads", turned});
    }
    if (!node.is("Slice"))
        return r.makeWithLists(std::move(sketch), lists);
    Cuts cuts;
    for (const auto& [axis, cut] : cutsOfSlice(node, r.model.inputFacts(node)).value())
        cuts[place[axis]] = cut;
    return r.sliced(sketch.inputs.front(), cuts);
}

} // namespace fuselens
