#include "core/probe/cost.h"

#include "core/model/graph/order.h"
#include "core/model/operators/formula.h"
#include "core/model/operators/shape_rules.h"
#include "core/model/shapes/input_roles.h"
#include "core/run/samples/size_constraints.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace fuselens {
namespace {

Dim countOf(const Facts* facts) {
    return facts && facts->shape ? product(*facts->shape) : Dim::unknownSize();
}

Dim flopsOfStep(const Operator& op, const Node& node, const std::vector<const Facts*>& inputs,
                const Facts& result) try {
    if (node.is("Constant") || result.tensor() || result.elements ||
        op.has(trait::movesElements | trait::computesNothing))
        return 0;
    if (op.flops)
        return op.flops({node, inputs, {result}});
    // Masks and positions are no floating-point work, and their many small terms would make the formula too long.
    if (isShapeType(result.type))
        return 0;
    return op.has(trait::reduces) ? countOf(inputs.at(0)) : countOf(&result);
} catch (const std::exception&) {
    return Dim::unknownSize(); // a shape is not known
}

Dim flopsOfDefinition(const Model& model, Node call) try {
    if (!call.definition) {
        Formula formula(model, call);
        call.definition = std::make_shared<Definition>(model.operatorOf(call).definition(formula));
    }
    const std::vector<Facts> places = inferWithin(call, model.inputFacts(call));
    Dim total = 0;
    for (const Node& step : call.definition->steps) {
        std::vector<const Facts*> reads;
        for (const ValueId input : step.inputs)
            reads.push_back(input ? &places[input.index] : nullptr);
        // A definition computes masks and positions that a real kernel does not, so integer steps are not counted.
        if (const Facts& result = places[step.outputs.front().index];
            isFloating(result.type) || model.operatorOf(step).flops)
            total = total + flopsOfStep(model.operatorOf(step), step, reads, result);
    }
    return total;
} catch (const Error&) {
    return Dim::unknownSize();
}

/// The names of the dynamic axes of inputs that have this role.
std::set<std::string> dimensionsWithRole(const Model& model, AxisRole role) {
    std::set<std::string> names;
    for (const ValueId id : model[Model::mainGraph].inputs)
        for (const auto& [axis, size] : std::views::enumerate(model[id].facts.shape.value_or(Shape())))
            if (!size.value() && roleOf(model[id], axis) == role)
                names.insert(dimensionName(model[id], axis));
    return names;
}

class FlopCounter {
public:
    explicit FlopCounter(const Model& model) : model_(model) {}

    Dim ofNode(NodeId id) {
        const Node& node = model_[id];
        const Operator& op = model_.operatorOf(node);
        if (node.definition || (op.definition && !op.flops && !op.has(trait::computesNothing)))
            return flopsOfDefinition(model_, node);
        std::vector<GraphId> graphs = node.bodies();
        if (const GraphId function = model_.calledBy(node))
            graphs.push_back(function);
        if (graphs.empty())
            return node.output(0) ? flopsOfStep(op, node, model_.inputFacts(node), model_[node.output(0)].facts) : 0;
        return std::ranges::fold_left(graphs, Dim(0),
                                      [this](const Dim& sum, GraphId graph) { return sum + ofGraph(graph); });
    }

    Dim ofGraph(GraphId graph) {
        // A recursive function finds this placeholder, which ends the recursion.
        if (const auto [entry, isNew] = totals_.try_emplace(graph, Dim::unknownSize()); !isNew)
            return entry->second;
        Dim total = 0;
        for (const NodeId id : model_[graph].owner ? model_.nodesOfBody(graph)
                                                   : (order_ ? *order_ : order_.emplace(model_)).nodesOf(graph))
            total = total + ofNode(id);
        return totals_[graph] = total;
    }

private:
    const Model& model_;
    std::optional<Order> order_;
    std::map<GraphId, Dim> totals_;
};

} // namespace

Model withSizes(const Model& model, const Sizes& sizes) {
    const Sizes fixed = fixedSizes(model, model, sizes, {});
    const auto sizeNamed = [&](const std::string& name) {
        return fixed.contains(name) ? Dim(fixed.at(name)) : Dim::named(name);
    };
    const std::set<std::string> pasts = dimensionsWithRole(model, AxisRole::Past);
    const std::set<std::string> lengths = dimensionsWithRole(model, AxisRole::Length);
    return withInputSizes(model, [&](const Value& input, std::size_t axis) {
        const std::string name = dimensionName(input, axis);
        // The file does not say that a decoder's mask covers its past and new tokens, and no formula follows without
        // that.
        const bool isSum =
            !fixed.contains(name) && roleOf(input, axis) == AxisRole::Total && pasts.size() == 1 && lengths.size() == 1;
        return isSum ? sizeNamed(*pasts.begin()) + sizeNamed(*lengths.begin()) : sizeNamed(name);
    });
}

Dim flopsOf(const Model& model, NodeId node) {
    return FlopCounter(model).ofNode(node);
}

Dim flopsOf(const Model& model) {
    return FlopCounter(model).ofGraph(Model::mainGraph);
}

Dim peakBytesOf(const Model& model) {
    const Order order(model);
    const std::vector<NodeId>& nodes = order.nodesOf(Model::mainGraph);
    // The live range of each value, as the indices of its first and last node.
    std::map<ValueId, std::array<std::size_t, 2>> spans;
    for (const ValueId id : model[Model::mainGraph].inputs)
        spans[id] = {};
    for (const auto [index, id] : std::views::enumerate(nodes))
        for (const auto* values : {&model[id].inputs, &order.captures(id), &model[id].outputs})
            for (const ValueId value : *values)
                if (const bool isResult = values == &model[id].outputs;
                    value && !model[value].stored && (!isResult || model.isRead(value))) {
                    const std::size_t start = isResult ? index : 0;
                    auto& span = spans.try_emplace(value, std::array{start, start}).first->second;
                    span[1] = model[value].outputCount > 0 ? nodes.size() : index;
                }
    const auto bytesOf = [&](ValueId id) {
        return countOf(&model[id].facts) * std::max(1, bitsOf(model[id].facts.type) / 8);
    };
    std::vector<double> changes(nodes.size() + 2);
    for (const auto& [id, span] : spans) {
        const Dim bytes = bytesOf(id);
        if (bytes.text() == "?")
            return bytes;
        changes[span[0]] += bytes.magnitudeAt(128);
        changes[span[1] + 1] -= bytes.magnitudeAt(128);
    }
    std::partial_sum(changes.begin(), changes.end(), changes.begin());
    const std::size_t peak = std::ranges::max_element(changes) - changes.begin();
    Dim total = 0;
    for (const auto& [id, span] : spans)
        if (span[0] <= peak && peak <= span[1])
            total = total + bytesOf(id);
    return total;
}

std::string magnitudeText(double number) {
    constexpr std::array prefixes{"", " k", " M", " G", " T", " P"};
    std::size_t step = 0;
    for (; number >= 999.5 && step + 1 < prefixes.size(); ++step)
        number /= 1000;
    return formatted("{:.3g}{}", number, prefixes.at(step));
}

} // namespace fuselens
