#include "core/shrink/float16/hazards.h"

#include "core/model/graph/elements.h"
#include "core/model/graph/order.h"
#include "core/model/proto/schema.h"
#include "core/shrink/rounding/halves.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace fuselens {
namespace {

bool isOneOf(const Node& node, std::initializer_list<std::string_view> ops) {
    return std::ranges::any_of(ops, [&](std::string_view op) { return node.is(op); });
}

/// Whether all elements are whole numbers, and float16 would change some of them.
bool holdsLargeWholeNumbers(const Tensor& tensor) {
    constexpr std::int64_t piece = 1 << 12;
    bool isChanged = false;
    for (std::int64_t first = 0; first < tensor.count(); first += piece) {
        const std::vector<double> numbers = numbersOf(tensor, first, piece);
        if (std::ranges::any_of(numbers, [](double number) { return number != std::floor(number); }))
            return false;
        isChanged |= Tensor::of(ElementType::Float16, {std::ssize(numbers)}, numbers)->numbers() != numbers;
    }
    return isChanged;
}

class HazardFinder {
public:
    HazardFinder(const Model& model, const Progress& progress)
        : model_(model), progress_(progress), nodes_(Order(model).nodesOf(Model::mainGraph)) {
        for (const ValueId id : model.values())
            if (model[id].isStoredConstant())
                constants_.insert(id);
        for (const NodeId id : nodes_)
            if (const Node& node = model[id];
                node.is("Shape") || allInputs(node, [this](ValueId input) { return constants_.contains(input); }))
                constants_.insert_range(node.outputs);
    }

    std::map<NodeId, Float16Hazard> find() && {
        keepExactArguments();
        keepEpsilons();
        keepMasks();
        keepWholeNumbers();
        return std::move(hazards_);
    }

private:
    using Values = std::set<ValueId>;

    static bool allInputs(const Node& node, const auto& test) {
        return std::ranges::all_of(node.inputs, [&](ValueId id) { return !id || test(id); });
    }

    static bool reads(const Node& node, const Values& values) {
        return !allInputs(node, [&](ValueId id) { return !values.contains(id); });
    }

    bool isFloat(ValueId id) const { return isFloating(model_[id].facts.type); }

    /// Whether the node only copies or selects elements of its inputs.
    bool moves(const Node& node) const {
        return !isOneOf(node, {"Shape", "Size"}) &&
               (model_.operatorOf(node).has(trait::movesElements | trait::computesNothing) ||
                isOneOf(node, {"Where", "Cast", "Trilu", "Pad", "GatherND", "GatherElements", "ScatterND",
                               "ScatterElements", "Compress"}));
    }

    bool movesOrScales(const Node& node) const {
        return moves(node) || isOneOf(node, {"Add", "Sub", "Sum", "Mul", "Div", "Neg", "Max"});
    }

    /// The float constants whose data passes `test`. Weights of layers such as MatMul and Conv are not considered.
    Values constantsWhere(const auto& test) const {
        Values found;
        for (const NodeId id : nodes_) {
            progress_("Reading the constants", 0, 0);
            const Node& node = model_[id];
            if (!moves(node) && !model_.operatorOf(node).has(trait::elementwise) && !node.is("Clip"))
                continue;
            for (const ValueId value : node.is("ConstantOfShape") ? node.outputs : node.inputs) {
                if (!value || !isFloat(value) || !constants_.contains(value))
                    continue;
                const auto number = model_[value].facts.uniform();
                const TensorPtr tensor =
                    number ? Tensor::of(ElementType::Float32, {1}, {*number}) : model_[value].stored;
                if (tensor && tensor->type == ElementType::Float32 && tensor->count() > 0 && tensor->isReadable() &&
                    test(tensor))
                    found.insert(value);
            }
        }
        return found;
    }

    /// Adds the float results of each node that reads one of the values and satisfies `pass`, transitively.
    void propagateForward(Values& values, const auto& pass) const {
        for (const NodeId id : nodes_)
            if (const Node& node = model_[id]; reads(node, values) && pass(node))
                values.insert_range(node.outputs |
                                    std::views::filter([this](ValueId result) { return result && isFloat(result); }));
    }

    /// Adds the inputs of each node that produces one of the values and satisfies `pass`, transitively.
    void propagateBackward(Values& values, const auto& pass) const {
        for (const NodeId id : nodes_ | std::views::reverse)
            if (const Node& node = model_[id]; node.output(0) && values.contains(node.output(0)) && pass(node))
                values.insert_range(node.inputs | std::views::filter(&ValueId::operator bool));
    }

    /// Marks the producers and readers of the values as hazards.
    void keep(const Values& values, const std::string& reason) {
        for (const NodeId id : nodes_)
            if (reads(model_[id], values) || values.contains(model_[id].output(0)))
                hazards_.try_emplace(id, reason, weightsOfLayer(model_[id]));
    }

    ValueId weightsOfLayer(const Node& node) const {
        const ValueId id = isOneOf(node, {"MatMul", "Gemm", "Conv", "ConvTranspose"}) ? node.input(1) : ValueId();
        return id && model_[id].isStoredConstant() && model_[id].stored->count() > Facts::elementLimit ? id : ValueId();
    }

    /// Protects each guard (an epsilon that keeps a divisor or logarithm away from 0) and the squares it is added to.
    void keepEpsilons() {
        const auto staysSmall = [this](const Node& node) {
            return moves(node) || model_.operatorOf(node).has(trait::reduces) ||
                   isOneOf(node, {"Add", "Sum", "Max", "Clip", "Sqrt", "Pow", "Abs"}) ||
                   (isOneOf(node, {"Mul", "Div"}) && reads(node, constants_));
        };
        Values divisors;
        for (const NodeId id : nodes_)
            if (const Node& node = model_[id];
                isOneOf(node, {"Div", "Reciprocal", "Log"}) ||
                (node.is("Pow") && node.input(1) && model_[node.input(1)].facts.number().value_or(0) < 0))
                divisors.insert(node.input(node.is("Div") ? 1 : 0));
        propagateBackward(divisors, staysSmall);
        Values guarded = constantsWhere([](const TensorPtr& tensor) {
            // The first elements rule out most weights without reading all of them.
            if (std::ranges::any_of(numbersOf(*tensor, 0, 64), [](double number) { return std::abs(number) >= 9e-7; }))
                return false;
            const double largest = largestMagnitudeOf(tensor);
            return largest > 0 && largest < 9e-7;
        });
        propagateForward(guarded, staysSmall);
        std::erase_if(guarded, [&](ValueId id) { return !divisors.contains(id); });

        // The reciprocal of a guarded value can be huge, so it is a hazard until it is multiplied with the data.
        propagateForward(guarded, [&](const Node& node) {
            return moves(node) || isOneOf(node, {"Reciprocal", "Pow"}) ||
                   (isOneOf(node, {"Mul", "Div"}) && reads(node, constants_));
        });
        Values squares;
        for (const NodeId id : nodes_)
            if (const Node& node = model_[id]; isOneOf(node, {"Pow", "ReduceL2", "ReduceSumSquare"}) ||
                                               (node.is("Mul") && node.input(0) == node.input(1)))
                squares.insert(node.output(0));
        propagateForward(squares, [&](const Node& node) {
            return (staysSmall(node) || node.is("MatMul")) && allInputs(node, [&](ValueId id) {
                       return squares.contains(id) || constants_.contains(id) || !isFloat(id);
                   });
        });
        Values sources = guarded;
        propagateBackward(sources, [&](const Node& node) { return squares.contains(node.output(0)); });
        guarded.insert_range(sources | std::views::filter([&](ValueId id) { return squares.contains(id); }));
        keep(guarded, "it works with a guard against 0 that float16 would lose");
    }

    /// Protects each huge constant, and each input that is added to scores, up to a node such as Softmax.
    void keepMasks() {
        Values masks = constantsWhere([](const TensorPtr& tensor) {
            const double largest = largestMagnitudeOf(tensor);
            return largest > 65504.0 / 2 && largest != HUGE_VAL;
        });
        Values summands;
        for (const NodeId id : nodes_) {
            const Node& node = model_[id];
            if (isOneOf(node, {"Softmax", "LogSoftmax"}) && node.input(0) && model_.producerOf(node.input(0)))
                summands.insert(node.input(0));
            for (std::size_t index = 0; node.op.contains("Attention") && index < node.inputs.size(); ++index)
                if (const std::string role = inputName(model_, node, index);
                    role == "attn_mask" || role == "attention_bias")
                    summands.insert(node.inputs[index]);
        }
        propagateBackward(summands, [this](const Node& node) { return moves(node) || isOneOf(node, {"Add", "Sum"}); });
        for (const ValueId id : model_[Model::mainGraph].inputs)
            if (summands.contains(id) && isFloat(id) && !model_[id].stored)
                masks.insert(id);
        propagateForward(masks, [&](const Node& node) {
            return movesOrScales(node) && !(node.is("Div") && masks.contains(node.input(1)));
        });
        keep(masks, "it works with a mask or another number that may overflow float16");
    }

    /// Protects nodes that serve only to compute an angle or an index, where a small relative error changes the result.
    void keepExactArguments() {
        const std::string reason = "it works out an angle or an index, which float16 would round";
        const auto needsExact = [this](const Node& node) {
            return isOneOf(node, {"Sin", "Cos", "Tan", "Mod", "OneHot", "NonMaxSuppression"}) ||
                   (node.is("Cast") && node.output(0) && isShapeType(model_[node.output(0)].facts.type) &&
                    model_[node.output(0)].facts.type != ElementType::Bool);
        };
        const auto isOuterProduct = [this](const Node& node) {
            const Shape shape = node.input(0) ? model_[node.input(0)].facts.shape.value_or(Shape()) : Shape();
            return (node.is("MatMul") && !shape.empty() && shape.back() == 1) ||
                   (node.is("Einsum") && shape.size() == 1);
        };
        std::set<NodeId> exact;
        for (const NodeId id : nodes_ | std::views::reverse) {
            const Node& node = model_[id];
            const auto servesExact = [&](Use use) { return exact.contains(use.node) || model_[use.node].is("Shape"); };
            const std::vector<Use> uses = node.output(0) ? model_.usesOf(node.output(0)) : std::vector<Use>();
            if (needsExact(node) || ((moves(node) || model_.operatorOf(node).has(trait::elementwise) ||
                                      isOneOf(node, {"CumSum", "Clip"}) || isOuterProduct(node)) &&
                                     !isTable(node) && !uses.empty() && std::ranges::all_of(uses, servesExact)))
                hazards_.try_emplace(*exact.insert(id).first, reason);
        }
    }

    bool isTable(const Node& node) const { return node.is("Gather") && node.input(0) && model_[node.input(0)].stored; }

    /// Protects class numbers and counts that are held in floats, as long as they are combined only with constants.
    void keepWholeNumbers() {
        Values whole = constantsWhere(
            [](const TensorPtr& tensor) { return tensor->count() > 1 && holdsLargeWholeNumbers(*tensor); });
        for (const NodeId id : nodes_) {
            const Node& node = model_[id];
            if (!node.input(0) || !node.output(0) || !isFloat(node.output(0)))
                continue;
            const auto isWholeOrConstant = [&](ValueId input) {
                return whole.contains(input) || constants_.contains(input);
            };
            if (node.is("Cast") && !isFloat(node.input(0)) && bitsOf(model_[node.input(0)].facts.type) > 8) {
                whole.insert(node.output(0));
            } else if (reads(node, whole) &&
                       (moves(node) || (movesOrScales(node) && allInputs(node, isWholeOrConstant)))) {
                whole.insert_range(node.outputs | std::views::filter(&ValueId::operator bool));
                hazards_.try_emplace(id, "it passes on whole numbers, which float16 would round above 2048");
            }
        }
    }

    const Model& model_;
    const Progress& progress_;
    const std::vector<NodeId> nodes_;
    /// The values that are computed from constants and shapes alone.
    Values constants_;
    std::map<NodeId, Float16Hazard> hazards_;
};

} // namespace

std::map<NodeId, Float16Hazard> float16Hazards(const Model& model, const Progress& progress) {
    return HazardFinder(model, progress).find();
}

} // namespace fuselens
