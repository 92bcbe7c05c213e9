// A classifier reads one token of its last layer, and a decoder often only the last one. All that comes after the last
// attention treats each token alone, so it need only be computed for that token.
//
// A region grows upstream from the pick. A node joins if it treats the tokens alone and nothing outside the region
// reads it, so nothing is computed twice. The region is then made anew on one token, which is picked from each value
// that enters it. The token keeps its axis, so all attributes and broadcasts stay as they are. The nodes before the new
// picks are those that could not join, so the result is no further match.
//
// Example: Gather(Add(MatMul(a, w), b)) becomes Add(MatMul(Gather(a), w), Gather(b)).
#include "core/fuse/match/token_pick.h"

#include "core/model/operators/coverage.h"
#include "core/model/operators/reduction.h"
#include "core/model/operators/rows.h"

#include <algorithm>
#include <unordered_map>

namespace fuselens {
namespace {

/// The axis, counted from the start, of which a Gather or Slice takes one constant index.
std::optional<std::int64_t> axisOfPick(const Model& model, const Node& pick) {
    const auto rank = pick.input(0) ? model[pick.input(0)].facts.rank() : std::nullopt;
    if (!rank || !model[pick.output(0)].facts.shape)
        return {};
    if (pick.is("Gather")) {
        const Facts& index = model[pick.input(1)].facts;
        const std::int64_t axis = pick.integer("axis", 0);
        const bool isOne = index.rank() < 2 && index.integers().value_or(Integers()).size() == 1;
        return isOne && axis >= -*rank ? std::optional(axis < 0 ? axis + *rank : axis) : std::nullopt;
    }
    const Cuts cuts = cutsOfSlice(pick, model.inputFacts(pick)).value_or(Cuts());
    if (cuts.size() != 1)
        return {};
    const auto& [axis, cut] = *cuts.begin();
    const bool isOne =
        model[pick.output(0)].facts.shape->at(axis) == 1 ||
        (cut.step == 1 && (cut.start == -1 ? cut.end >= INT32_MAX : cut.start < INT32_MAX && cut.end == cut.start + 1));
    return isOne ? std::optional<std::int64_t>(axis) : std::nullopt;
}

/// `Operator::rowInputs`, also for the operators of which a trait tells it.
std::size_t rowInputsOf(const Model& model, const Node& node) {
    const Operator& op = model.operatorOf(node);
    const shapes::Call call{node, model.inputFacts(node)};
    if (node.opset < 7 || node.hasReferences() || !uncoveredPartOf(op, node, call.inputs).empty())
        return 0;
    if (op.rowInputs)
        return op.rowInputs(call);
    if (op.has(trait::reduces)) {
        const auto reduction = Reduction::of(model, node);
        // ONNX Runtime reads the axes in its own way on an empty tensor.
        const bool isAlongRows = reduction && reduction->keepsAxes && !mayBeEmpty(*call.in(0).shape) &&
                                 *reduction->axes.begin() + 1 == call.in(0).rank();
        return isAlongRows ? 1 : 0;
    }
    // From opset 13 on, a Softmax takes the last axis by default. A Split, which computes nothing, takes the first.
    const bool isLastByDefault = node.opset >= 13 && !op.has(trait::computesNothing);
    const bool isAlongRows = op.has(trait::worksAlongAxis) && rows::worksAlongLastAxis(call, isLastByDefault ? -1 : 0);
    return isAlongRows || op.has(trait::elementwise) ? node.inputs.size() : 0;
}

/// The nodes before a pick that need only compute its token.
class TokenRegion {
public:
    /// Nothing unless the region has more than elementwise arithmetic, which would hardly pay for the further picks.
    static std::optional<TokenRegion> before(const Model& model, const Node& pick) {
        if (!pick.input(0) || !model[pick.input(0)].producer)
            return {};
        const auto axis = axisOfPick(model, pick);
        if (!axis)
            return {};
        const Shape& shape = *model[pick.input(0)].facts.shape;
        if (*axis + 1 >= std::ssize(shape) || shape[*axis].value().value_or(2) < 2)
            return {};
        TokenRegion region(model, pick, std::ssize(shape) - *axis);
        region.grow();
        const auto isLayer = [&](const Member& member) {
            return !model.operatorOf(model[member.node])
                        .has(trait::elementwise | trait::copiesElements | trait::computesNothing);
        };
        return std::ranges::any_of(region.members_, isLayer) ? std::optional(std::move(region)) : std::nullopt;
    }

    Operand rebuild(Rewrite& r) const {
        const bool dropsAxis = pick_.is("Gather") && model_[pick_.input(1)].facts.rank() == 0;
        const Dim length = dropsAxis ? Dim(1) : *sizeOnAxis(pick_.output(0));
        std::unordered_map<ValueId, Operand> tokens;
        for (const auto& [id, inputs] : members_ | std::views::reverse) {
            const Node& node = model_[id];
            Sketch sketch = Sketch::of(node);
            for (const std::size_t index : inputs) {
                const ValueId input = node.inputs[index];
                if (!tokens.contains(input))
                    tokens[input] = picked(r, input);
                sketch.inputs[index] = tokens.at(input);
            }
            tokens[node.output(0)] = r.makeNode(std::move(sketch.node), sketch.inputs, sketch.results);
            for (const auto [index, output] : std::views::enumerate(node.outputs) | std::views::drop(1))
                if (output) {
                    Facts facts{model_[output].facts.type};
                    if (sizeOnAxis(output))
                        facts.shape.emplace(*model_[output].facts.shape)[axisIn(output)] = length;
                    tokens[output] = r.output(index, facts);
                }
        }
        const Operand token = tokens.at(pick_.input(0));
        return dropsAxis ? r.makeWithLists({{"Squeeze"}, {token}}, {{"axes", Integers{axisIn(pick_.input(0))}}})
                         : token;
    }

private:
    struct Member {
        NodeId node;
        /// The inputs that have all the tokens. The others are the same for each token.
        std::vector<std::size_t> inputs;
    };

    TokenRegion(const Model& model, const Node& pick, std::int64_t fromEnd)
        : model_(model), pick_(pick), fromEnd_(fromEnd) {}

    std::int64_t axisIn(ValueId value) const { return *model_[value].facts.rank() - fromEnd_; }

    /// 1 for a value that lacks the axis, as in a broadcast. Nothing if the shape is not known.
    std::optional<Dim> sizeOnAxis(ValueId value) const {
        return model_[value].facts.shape.transform(
            [&](const Shape& shape) { return axisIn(value) < 0 ? Dim(1) : shape[axisIn(value)]; });
    }

    /// Empty if the node mixes the tokens, or too little is known of the shapes.
    std::vector<std::size_t> inputsWithTokens(const Node& node) const {
        const std::optional<Dim> tokens = sizeOnAxis(pick_.input(0));
        std::vector<std::size_t> inputs;
        for (std::size_t index = 0, count = rowInputsOf(model_, node); index < count; ++index) {
            const std::optional<Dim> size = node.input(index) ? sizeOnAxis(node.input(index)) : Dim(1);
            if (size == tokens)
                inputs.push_back(index);
            else if (size != Dim(1))
                return {};
        }
        return inputs;
    }

    /// A node joins once its last reader has, so the members are listed with readers before producers.
    void grow() {
        std::unordered_map<ValueId, std::int64_t> readsInside;
        const auto isReadOutside = [&](ValueId id) {
            return id && (model_[id].outputCount > 0 || model_.hasMoreUsesThan(id, readsInside[id]));
        };
        for (std::vector reads{pick_.input(0)}; !reads.empty();) {
            const ValueId value = reads.back();
            reads.pop_back();
            ++readsInside[value];
            const Node* node = model_.producerOf(value);
            if (!node || node->graph != pick_.graph || !node->output(0) ||
                std::ranges::any_of(node->outputs, isReadOutside))
                continue;
            std::vector<std::size_t> inputs = inputsWithTokens(*node);
            for (const std::size_t index : inputs)
                reads.push_back(node->inputs[index]);
            if (!inputs.empty())
                members_.push_back({model_[value].producer, std::move(inputs)});
        }
    }

    Operand picked(Rewrite& r, ValueId value) const {
        if (pick_.is("Gather"))
            return r.make("Gather", {value, r.ints(*model_[pick_.input(1)].facts.integers())},
                          {{"axis", axisIn(value)}});
        return r.sliced(value, {{axisIn(value), cutsOfSlice(pick_, model_.inputFacts(pick_))->begin()->second}});
    }

    const Model& model_;
    const Node& pick_;
    /// The axis of the tokens is this far from the end of each shape: 2 in batch × tokens × width.
    std::int64_t fromEnd_;
    std::vector<Member> members_;
};

} // namespace

bool canPickTokenEarlier(const Model& model, NodeId pick) {
    return TokenRegion::before(model, model[pick]).has_value();
}

Operand pickTokenEarlier(Rewrite& r) {
    return TokenRegion::before(r.model, *r.model.producerOf(r.result)).value().rebuild(r);
}

} // namespace fuselens
