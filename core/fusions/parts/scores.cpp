// Any series of scales, added masks and Where masks is one scale and one added bias, since a score that is added to the
// lowest float vanishes in rounding just as if it were replaced by it.

#include "core/fusions/parts/scores.h"

#include "core/base/text.h"
#include "core/match/chain.h"
#include "core/operators/evaluation.h"

#include <algorithm>
#include <cmath>

namespace fuselens::patterns {
namespace {

/// Added to a score, a number this low leaves nothing of it.
constexpr double absorbing = -1e15;
/// The highest fill that counts as hiding a key. Old GPT-2 exports use it.
constexpr double hiding = -1e4;

/// Quantisation is matched only so that a near miss can name it.
std::vector<Pattern> changesOfForm(const Pattern& x) {
    return {op("Cast", {x}), openOp("Reshape", {x}), openOp("QuantizeLinear", {x}), openOp("DequantizeLinear", {x})};
}

std::vector<Pattern> stepsBeforeSoftmax(const Pattern& x) {
    std::vector steps{x + value("mask"),
                      x * scalar("scale"),
                      x / scalar("divisor"),
                      op("Where", {value("mask"), x, value("fill")}),
                      op("Where", {value("mask"), value("fill"), x}),
                      op("Max", {x, scalar("floor")})};
    steps.append_range(changesOfForm(x));
    return steps;
}

std::vector<Pattern> stepsAfterSoftmax(const Pattern& x) {
    std::vector steps = changesOfForm(x);
    steps.append_range(std::array{x * 1.0, op("Dropout", {x, optional(value("ratio"))})});
    return steps;
}

/// One node on the scores' way.
struct ScoreStep {
    const Model& model;
    Use use;
    const Node& node = model[use.node];

    const Facts& scores() const { return model[node.inputs[use.input]].facts; }
    /// The mask that is added, the scale, the floor, or what Where fills in.
    ValueId operand() const { return node.inputs[(node.is("Where") ? 3 : 1) - use.input]; }
    std::optional<double> number() const { return model[operand()].facts.uniform(); }
    bool scales() const { return node.is("Mul") || node.is("Div"); }
    double factor() const { return node.is("Mul") ? *number() : 1 / *number(); }
    /// None if the step hides nothing.
    ValueId mask() const {
        if (node.is("Where"))
            return node.inputs[0];
        return node.is("Add") && number() != 0 ? operand() : ValueId();
    }
};

std::vector<ScoreStep> stepsBetween(const Site& site, const Pattern& from, const Pattern& to) {
    std::vector<ScoreStep> steps;
    for (const Use use : site.path(site[from], site[to]))
        steps.push_back({site.model, use});
    return steps;
}

MaybeObjection objectionToForm(const Site& site, const ScoreStep& step, const Heads& heads) {
    const ValueId output = step.node.outputs.front();
    const Facts& facts = site.model[output].facts;
    if (site.model.operatorOf(step.node).has(trait::quantizes))
        return no(output, "{} quantises the scores, and the fused operator keeps them in float",
                  site.name(step.use.node));
    if (!facts.shape || (step.node.is("Reshape") ? !heads.leads(*facts.shape) || facts.shape->back() != heads.keys
                                                 : facts.rank() != step.scores().rank()))
        return unknown(output, "{} is {}, and must provably keep the shape of the scores",
                       Sentence::name(site.model[output].name), facts.text());
    return isReadOnlyHere(site, step.node.inputs[step.use.input], true);
}

MaybeObjection objectionToMask(const Site& site, const ScoreStep& step, const Heads& heads) {
    const Value& mask = site.model[step.mask()];
    if (step.node.is("Add") && mask.facts.type != site.model[site.result].facts.type)
        return no(step.mask(), "the mask {} is {}, and must have the type of the result", Sentence::name(mask.name),
                  nameOf(mask.facts.type));
    const Shape& shape = *mask.facts.shape;
    if (step.scores().rank() == 3 && shape.size() == 3 && shape[0] != 1 && !heads.leads(shape))
        return unknown(step.mask(), "the mask {} is {}, and must provably have one or all of the heads",
                       Sentence::name(mask.name), shapeText(shape));
    return {};
}

/// A fill that leaves a trace of the score matters wherever another mask hides the rest of the row.
MaybeObjection objectionToFill(const Site& site, const ScoreStep& step, bool isOnlyMask) {
    const double fill = step.number().value_or(0);
    const bool isHalf = site.model[site.result].facts.type == ElementType::Float16;
    if ((fill <= absorbing && (!isHalf || std::isinf(fill))) ||
        (fill <= hiding && isOnlyMask && !isHalf && step.node.is("Where")))
        return {};
    if (!step.number())
        return no(step.operand(), "what {} fills in is known only at run time, and must be a constant",
                  site.name(step.use.node));
    return no(step.operand(), "{} fills in {:g}, which no added mask can match in a row that is hidden throughout",
              site.name(step.use.node), fill);
}

/// A scale that comes after a mask also goes into the bias, in the type of that.
MaybeObjection objectionToScale(const Site& site, const ScoreStep& step, bool followsMask, bool followsFill) {
    if (followsFill || step.factor() <= 0 || !std::isfinite(step.factor()))
        return no(step.operand(), "{} must scale by a positive number, before any fill", site.name(step.use.node));
    if (const ElementType type = site.model[site.result].facts.type; followsMask && !keepsRange(type, {step.factor()}))
        return no(step.operand(), "{} scales a mask by {:g}, which is outside the range of {}",
                  site.name(step.use.node), step.factor(), nameOf(type));
    return {};
}

/// A mask, then what it is a copy of, back to before it was expanded to the scores' shape.
std::vector<ValueId> copiesOfMask(const ScoreStep& step) {
    const Model& model = step.model;
    return chainBehind(model, step.mask(), 5, [&](const Node& node) {
        const bool isCopy =
            model.passesOn(node) || (node.is("Expand") && step.node.is("Where") && step.scores().rank() == 4);
        return isCopy && node.graph == step.node.graph && model[node.input(0)].facts.shape ? node.input(0) : ValueId();
    });
}

/// The earliest of those, with an axis for the heads if it differs between them.
Operand perHead(Rewrite& r, const ScoreStep& step, const Heads& heads) {
    const std::vector<ValueId> copies = copiesOfMask(step);
    for (const ValueId copy : copies | std::views::take(copies.size() - 1))
        r.premises.push_back(r.model[copy].producer);
    const ValueId mask = copies.back();
    const Shape& shape = *r.model[mask].facts.shape;
    const bool isFlat = step.scores().rank() == 3 && shape.size() == 3 && shape[0] != 1;
    return isFlat ? r.reshaped(mask, {heads.batch, heads.count, shape[1], shape[2]}) : mask;
}

} // namespace

Scores::Scores(const Pattern& product)
    : product(product), masked(repeated(product, 7, stepsBeforeSoftmax)),
      weights(repeated(oneOf({softmax, withoutNaN}), 4, stepsAfterSoftmax)) {}

std::int64_t Scores::headsShown(const Site& site) const {
    for (const ScoreStep& step : stepsBetween(site, product, weights))
        if (const Facts& facts = site.model[step.node.outputs.front()].facts;
            step.node.is("Reshape") && facts.rank() == 4)
            return (*facts.shape)[1].value().value_or(0);
    return 0;
}

MaybeObjection Scores::objection(const Site& site, const Heads& heads) const {
    for (const ScoreStep& step : stepsBetween(site, product, weights))
        if (MaybeObjection objection = objectionToForm(site, step, heads))
            return objection;
    const std::vector<ScoreStep> steps = stepsBetween(site, product, masked);
    const auto masks =
        std::ranges::count_if(steps, [](const ScoreStep& step) { return static_cast<bool>(step.mask()); });
    for (bool isMasked = false, isFilled = false; const ScoreStep& step : steps) {
        const bool fills = step.node.is("Where") || step.node.is("Max");
        if (MaybeObjection objection = step.mask() ? objectionToMask(site, step, heads) : MaybeObjection())
            return objection;
        if (MaybeObjection objection = fills ? objectionToFill(site, step, masks == 1) : MaybeObjection())
            return objection;
        if (MaybeObjection objection =
                step.scales() ? objectionToScale(site, step, isMasked, isFilled) : MaybeObjection())
            return objection;
        isMasked |= static_cast<bool>(step.mask());
        isFilled |= fills;
    }
    if (!fitsScale(scale(site)))
        return no(site[masked], "the scores are scaled by {:g}, which is too extreme for the fused operator",
                  scale(site));
    const Node& node = site.node(softmax);
    if (const std::int64_t axis = node.integer("axis", node.opset < 13 ? 1 : -1);
        axis != -1 && axis + 1 != site.facts(masked).rank())
        return no(site[softmax], "{} normalises axis {}, and must normalise the last", site.name(site.nodeId(softmax)),
                  axis);
    return isReadOnlyHere(site, site[weights], true);
}

bool Scores::masksEachHead(const Site& site) const {
    return std::ranges::any_of(stepsBetween(site, product, masked), [&](const ScoreStep& step) {
        const Shape shape = step.mask() ? *site.model[copiesOfMask(step).back()].facts.shape : Shape();
        return shape.size() >= 3 && shape.end()[-3] != 1;
    });
}

double Scores::scale(const Site& site) const {
    double scale = 1;
    for (const ScoreStep& step : stepsBetween(site, product, masked))
        scale *= step.scales() ? step.factor() : 1;
    return scale;
}

Operand Scores::bias(Rewrite& r, const Heads& heads, const std::vector<Operand>& sized) const {
    const auto number = [&](double n) { return r.constant(Tensor::of(r.model[r.result].facts.type, {}, {n})); };
    std::optional<Operand> bias;
    for (const ScoreStep& step : stepsBetween(r, product, masked))
        if (step.node.is("Where")) {
            const Operand kept = bias ? *bias : number(0);
            const Operand fill = number(*step.number() <= absorbing ? *step.number() : -3e38);
            const Operand mask = perHead(r, step, heads);
            bias = step.use.input == 1 ? r.make("Where", {mask, kept, fill}) : r.make("Where", {mask, fill, kept});
        } else if (step.mask()) {
            const Operand mask = perHead(r, step, heads);
            bias = bias ? r.make("Add", {*bias, mask}) : mask;
        } else if (bias && (step.scales() || step.node.is("Max"))) {
            bias = step.scales() ? r.make("Mul", {*bias, number(step.factor())})
                                 : r.make("Max", {*bias, number(*step.number())});
        }
    if (!bias)
        return {};
    const Shape shape = r.factsOf(*bias).shape.value();
    if (shape.size() == 4 && coincide(shape[2], heads.queries) && coincide(shape[3], heads.keys))
        return *bias;
    return r.make("Expand", {*bias, r.sizes({1, 1, heads.queries, heads.keys}, sized).value()});
}

} // namespace fuselens::patterns
