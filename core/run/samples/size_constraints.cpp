#include "core/run/samples/size_constraints.h"

#include "core/model/shapes/inference.h"

#include <map>
#include <set>
#include <utility>

namespace fuselens {
namespace {

class ConstraintCollector {
public:
    explicit ConstraintCollector(const Model& model) : model_(model) {}

    std::vector<SizeConstraint> constraints;

    void add(const Node& node) {
        static const std::set<std::string_view> broadcasting{"Add", "And", "Div", "Equal", "Greater", "Less", "Max",
                                                             "Min", "Mul", "Or",  "PRelu", "Sub",     "Sum",  "Where"};
        const auto in = [&](std::size_t input, std::int64_t axis) { return sizeOf(node.input(input), axis); };
        if (broadcasting.contains(node.op)) {
            addBroadcast(node);
        } else if (node.is("Conv") || node.is("ConvInteger")) {
            requireEqual(in(0, 1),
                         in(1, 1).transform([&](const Dim& each) { return each * node.integer("group", 1); }));
        } else if (node.is("ConvTranspose") || node.is("BatchNormalization") || node.is("InstanceNormalization")) {
            requireEqual(in(0, 1), in(1, 0));
        } else if (node.is("MatMul") || node.is("MatMulInteger")) {
            requireEqual(in(0, -1), in(1, -2));
        } else if (node.is("Gemm")) {
            requireEqual(in(0, 1 - node.integer("transA", 0)), in(1, node.integer("transB", 0)));
        } else if (node.is("LSTM") || node.is("GRU") || node.is("RNN")) {
            requireEqual(in(0, -1), in(1, -1));
        } else if (node.is("LayerNormalization")) {
            for (std::int64_t axis = -1; const auto scales = in(1, axis); --axis)
                if (axis == -1 || scales != Dim(1))
                    requireEqual(in(0, axis), scales);
        } else if (node.is("Concat")) {
            addConcat(node);
        } else if (node.is("Reshape") && node.input(0) && node.output(0)) {
            requireEqual(model_[node.input(0)].facts.sizes().and_then(elementCount),
                         model_[node.output(0)].facts.sizes().and_then(elementCount));
        }
    }

private:
    std::optional<Dim> sizeOf(ValueId id, std::int64_t axis) const {
        const std::int64_t rank = id ? model_[id].facts.rank().value_or(0) : 0;
        if (axis >= rank || axis < -rank)
            return {};
        return (*model_[id].facts.shape)[axis < 0 ? axis + rank : axis];
    }

    void requireEqual(const std::optional<Dim>& a, const std::optional<Dim>& b) {
        if (a && b && a != b)
            constraints.push_back({*a, *b});
    }

    void addBroadcast(const Node& node) {
        // For each axis, counted from the end, the latest size seen that is not 1.
        std::map<std::int64_t, Dim> sizes;
        for (const ValueId input : node.inputs)
            for (std::int64_t axis = -1; const auto own = sizeOf(input, axis); --axis)
                if (own != Dim(1))
                    requireEqual(own, std::exchange(sizes.try_emplace(axis, *own).first->second, *own));
    }

    void addConcat(const Node& node) {
        const std::int64_t rank = node.input(0) ? model_[node.input(0)].facts.rank().value_or(0) : 0;
        const std::int64_t joined = node.integer("axis", 0);
        for (const ValueId input : node.inputs)
            for (std::int64_t axis = 0; axis < rank; ++axis)
                if (axis != joined && axis - rank != joined)
                    requireEqual(sizeOf(node.input(0), axis), sizeOf(input, axis));
    }

    const Model& model_;
};

} // namespace

std::vector<SizeConstraint> openConstraints(const Model& model, const Node& node) {
    ConstraintCollector collector(model);
    if (node.domain.empty())
        collector.add(node);
    return std::move(collector.constraints);
}

std::vector<SizeConstraint> openConstraints(const Model& model) {
    std::vector<SizeConstraint> all;
    for (const NodeId id : model.nodes())
        if (model[id].graph == Model::mainGraph)
            all.append_range(openConstraints(model, model[id]));
    return all;
}

Model withInputSizes(const Model& open, const std::function<Dim(const Value&, std::size_t)>& sizeOf) {
    Draft model(open);
    bool hasChanged = false;
    for (const ValueId id : std::vector(model[Model::mainGraph].inputs)) {
        const Value input = model[id];
        for (const auto& [axis, dim] : std::views::enumerate(input.facts.shape.value_or(Shape())))
            if (const Dim size = dim.value() || input.stored ? dim : sizeOf(input, axis); size != dim) {
                (*model.editFacts(id).shape)[axis] = size;
                hasChanged = true;
            }
    }
    if (hasChanged)
        inferFacts(model, ConstantEvaluation::Everything);
    return model;
}

} // namespace fuselens
