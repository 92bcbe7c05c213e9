// A fused attention takes one scale and one added bias, while models apply any series of scales, added masks and Where
// masks. The matched nodes are therefore replayed without the scores: the factors multiply into the scale, and the same
// steps applied to 0 give the bias. A Where replaces a score, which a bias cannot do in general, but a score that is
// added to a very low number vanishes in rounding just as if it were replaced. So only very low fills are accepted.
//
// Example: Where(keep, (scores + positions) / 8, -∞) has the scale 1/8 and the bias Where(keep, positions / 8, -∞).
#include "core/fuse/fusions/parts/scores.h"

#include "core/model/operators/evaluation.h"

#include <algorithm>
#include <cmath>

namespace fuselens::patterns {
namespace {

/// A score that is added to a number this low vanishes in rounding.
constexpr double absorbingScore = -1e15;

/// Quantisation is matched only so that a near miss can name it.
std::vector<Pattern> changesOfForm(const Pattern& x) {
    return {op("Cast", {x}), openOp("Reshape", {x}), openOp("QuantizeLinear", {x}), openOp("DequantizeLinear", {x})};
}

std::vector<Pattern> stepsBeforeCap(const Pattern& x) {
    return {x * scalar("scale"), x / scalar("divisor")};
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

/// One node on the path of the scores.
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

double factorOf(const std::vector<ScoreStep>& steps) {
    double factor = 1;
    for (const ScoreStep& step : steps)
        factor *= step.scales() ? step.factor() : 1;
    return factor;
}

/// Swin splits the batch into images and windows, to give each window its own mask.
bool hasWindows(const Shape& shape, const Heads& heads) {
    return shape.size() == 5 && shape[0] * shape[1] == heads.batch && shape[2] == heads.count &&
           shape[3] == heads.queries;
}

/// Whether the addend is a product or a moderate constant, like scores for relative positions, and so hides no key.
bool addsScores(const ScoreStep& step) {
    const Model& model = step.model;
    const ValueId source =
        chainBehind(model, step.mask(), 12, [&](const Node& node) {
            const bool padsZeros = node.is("Pad") && node.real("value", 0) == 0 &&
                                   (!node.input(2) || model[node.input(2)].facts.number() == 0);
            return padsZeros || model.operatorOf(node).has(trait::movesElements) ? node.input(0) : ValueId();
        }).back();
    const Node* node = model.producerOf(source);
    const TensorPtr& table = model[source].facts.constant;
    return step.node.is("Add") &&
           (table ? table->isReadable() && table->count() > 0 && std::ranges::min(table->numbers()) > maskingScore / 100
                  : node && (node->is("MatMul") || node->is("Einsum")));
}

MaybeObjection objectionToForm(const Site& site, const ScoreStep& step, const Heads& heads) {
    const ValueId output = step.node.outputs.front();
    const Facts& facts = site.model[output].facts;
    if (site.model.operatorOf(step.node).has(trait::quantizes))
        return no(output, "{} quantises the scores, and the fused operator keeps them in float",
                  site.name(step.use.node));
    if (!facts.shape ||
        (step.node.is("Reshape")
             ? !(heads.isPrefixOf(*facts.shape) || hasWindows(*facts.shape, heads)) || facts.shape->back() != heads.keys
             : facts.rank() != step.scores().rank()))
        return unknown(output, "{} is {}, and must provably keep the shape of the scores", site.name(output),
                       facts.text());
    return isReadOnlyHere(site, step.node.inputs[step.use.input], true);
}

MaybeObjection objectionToMask(const Site& site, const ScoreStep& step, const Heads& heads) {
    const Value& mask = site.model[step.mask()];
    if (step.node.is("Add") && mask.facts.type != site.model[site.result].facts.type)
        return no(step.mask(), "the mask {} is {}, and must have the type of the result", Sentence::name(mask.name),
                  nameOf(mask.facts.type));
    const Shape& shape = *mask.facts.shape;
    if (step.scores().rank() == 3 && shape.size() == 3 && shape[0] != 1 && !heads.isPrefixOf(shape))
        return unknown(step.mask(), "the mask {} is {}, and must provably have one or all of the heads",
                       Sentence::name(mask.name), shapeText(shape));
    return {};
}

/// A fill that does not absorb the score changes the result wherever another mask hides the rest of the row.
MaybeObjection objectionToFill(const Site& site, const ScoreStep& step, bool isOnlyMask) {
    const double fill = step.number().value_or(0);
    const bool isHalf = site.model[site.result].facts.type == ElementType::Float16;
    if ((fill <= absorbingScore && (!isHalf || std::isinf(fill))) ||
        (fill <= maskingScore && isOnlyMask && !isHalf && step.node.is("Where")))
        return {};
    if (!step.number())
        return no(step.operand(), "what {} fills in is known only at run time, and must be a constant",
                  site.name(step.use.node));
    return no(step.operand(), "{} fills in {:g}, which no added mask can match in a row that is hidden throughout",
              site.name(step.use.node), fill);
}

/// A scale that comes after a mask also multiplies the bias, so it must fit the bias's type.
MaybeObjection objectionToScale(const Site& site, const ScoreStep& step, bool followsMask, bool followsFill) {
    if (followsFill || step.factor() <= 0 || !std::isfinite(step.factor()))
        return no(step.operand(), "{} must scale by a positive number, before any fill", site.name(step.use.node));
    if (const ElementType type = site.model[site.result].facts.type; followsMask && !keepsRange(type, {step.factor()}))
        return no(step.operand(), "{} scales a mask by {:g}, which is outside the range of {}",
                  site.name(step.use.node), step.factor(), nameOf(type));
    return {};
}

/// The mask, then the values that it is a copy of, back to before it was expanded to the scores' shape.
std::vector<ValueId> copiesOfMask(const ScoreStep& step) {
    const Model& model = step.model;
    return chainBehind(model, step.mask(), 5, [&](const Node& node) {
        const bool isCopy =
            model.isPassThrough(node) || (node.is("Expand") && step.node.is("Where") && step.scores().rank() == 4);
        return isCopy && node.graph == step.node.graph && model[node.input(0)].facts.shape ? node.input(0) : ValueId();
    });
}

/// The earliest copy of the mask, with an axis for the heads if it differs between them.
Operand perHead(Rewrite& r, const ScoreStep& step, const Heads& heads) {
    const std::vector<ValueId> copies = copiesOfMask(step);
    for (const ValueId copy : copies | std::views::take(copies.size() - 1))
        r.premises.push_back(r.model[copy].producer);
    const ValueId mask = copies.back();
    const Shape& shape = *r.model[mask].facts.shape;
    const bool isFlat = step.scores().rank() == 3 && shape.size() == 3 && shape[0] != 1;
    return isFlat ? r.reshaped(mask, {heads.batch, heads.count, shape[1], shape[2]}) : mask;
}

/// Whether the step splits the windows off the batch, or merges them back.
bool movesWindows(const ScoreStep& step) {
    return step.node.is("Reshape") && (step.scores().rank() == 5 || step.model[step.node.output(0)].facts.rank() == 5);
}

/// Reshapes the bias as a step that `movesWindows` reshapes the scores.
Operand reshapedAlike(Rewrite& r, const Operand& bias, const ScoreStep& step, const Heads& heads,
                      const std::vector<Operand>& sized) {
    const bool isApart = step.scores().rank() == 5;
    const Operand whole =
        r.sizes(isApart ? Shape{heads.batch, heads.count, heads.queries, heads.keys} : *step.scores().shape, sized)
            .value();
    if (r.model[step.node.output(0)].facts.rank() != 5)
        return r.make("Reshape", {bias, whole});
    return r.make("Reshape", {isApart ? bias : r.make("Expand", {bias, whole}), step.node.input(1)},
                  step.node.attributes);
}

bool mayBeLowest(const Facts& bias) {
    return bias.type == ElementType::Float32 &&
           (!bias.constant || !bias.constant->isReadable() ||
            std::ranges::contains(bias.constant->numbers(), std::numeric_limits<float>::lowest()));
}

/// Whether a single -∞ goes into a mask that depends on the inputs, so that a whole row may be hidden by that.
bool hidesByInfinity(const std::vector<ScoreStep>& steps) {
    constexpr std::size_t mostValues = 64;
    for (const ScoreStep& step : steps) {
        if (!step.mask() || step.model[step.mask()].facts.constant)
            continue;
        std::vector sources{step.operand()};
        for (std::size_t next = 0; next < std::min(sources.size(), mostValues); ++next) {
            const Facts& facts = step.model[sources[next]].facts;
            if (facts.uniform() == -INFINITY)
                return true;
            if (const Node* node = step.model.producerOf(sources[next]); node && isFloating(facts.type))
                sources.append_range(node->inputs | std::views::filter(&ValueId::operator bool));
        }
    }
    return false;
}

/// Adapts a bias as BiasForm::LikeSoftmax describes. With `givesNaN`, a row that is all -∞ becomes NaN.
Operand likeSoftmax(Rewrite& r, Operand bias, bool givesNaN) {
    const auto number = [&](double n) { return r.constant(Tensor::of(r.model[r.result].facts.type, {}, {n})); };
    if (mayBeLowest(r.factsOf(bias)))
        bias = r.make("Mul", {bias, number(1 - 0x1p-24)}); // the next float up, which leaves 0 and -∞ as they are
    if (!givesNaN || r.factsOf(bias).rank().value_or(0) == 0)
        return bias;
    const Operand highest = r.makeWithLists({{.op = "ReduceMax"}, {bias}}, {{"axes", Integers{-1}}});
    return r.make("Add", {bias, r.make("Mul", {highest, number(0)})});
}

/// The kernels broadcast a bias over the batch and the heads only.
Operand spreadOverScores(Rewrite& r, const Operand& bias, const Heads& heads, const std::vector<Operand>& sized) {
    const Shape shape = r.factsOf(bias).shape.value();
    const bool hasKeys = !shape.empty() && coincide(shape.back(), heads.keys);
    if (shape.size() == 4 && coincide(shape[2], heads.queries) && hasKeys)
        return bias;
    return r.make("Expand", {bias, r.sizes({1, 1, heads.queries, hasKeys ? 1 : heads.keys}, sized).value()});
}

} // namespace

Scores::Scores(const Pattern& product)
    : product(product), capped(op("Tanh", {repeated(product, 2, stepsBeforeCap)})),
      masked(repeated(oneOf({product, capped}), 7, stepsBeforeSoftmax)),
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
    const auto isOnlyMask = [&](const ScoreStep& fill) {
        return std::ranges::all_of(steps, [&](const ScoreStep& step) {
            return &step == &fill || !step.mask() || (&step < &fill && addsScores(step));
        });
    };
    for (bool isMasked = false, isFilled = false; const ScoreStep& step : steps) {
        const bool fills = step.node.is("Where") || step.node.is("Max");
        if (MaybeObjection objection = step.mask() ? objectionToMask(site, step, heads) : MaybeObjection())
            return objection;
        if (MaybeObjection objection = fills ? objectionToFill(site, step, isOnlyMask(step)) : MaybeObjection())
            return objection;
        if (MaybeObjection objection =
                step.scales() ? objectionToScale(site, step, isMasked, isFilled) : MaybeObjection())
            return objection;
        isMasked |= static_cast<bool>(step.mask());
        isFilled |= fills;
    }
    if (!fitsScale(scale(site)) || (site.has(capped) && !fitsScale(cap(site))))
        return no(site[masked], "the scores are scaled by {:g}, which is too extreme for the fused operator",
                  scale(site));
    if (site.facts(masked).rank() == 5)
        return no(site[softmax], "{} must read the scores with the windows back in the batch", site.nodeName(softmax));
    const Node& node = site.node(softmax);
    if (const std::int64_t axis = node.integer("axis", node.opset < 13 ? 1 : -1);
        axis != -1 && axis + 1 != site.facts(masked).rank())
        return no(site[softmax], "{} normalises axis {}, and must normalise the last", site.nodeName(softmax), axis);
    return isReadOnlyHere(site, site[weights], true);
}

std::vector<ValueId> Scores::masks(const Site& site) const {
    std::vector<ValueId> values;
    for (const ScoreStep& step : stepsBetween(site, product, masked))
        if (step.mask())
            values.push_back(step.mask());
        else if (movesWindows(step))
            values.push_back(step.node.input(1));
    return values;
}

std::optional<CausalMask> Scores::causal(const Site& site, const Heads& heads, CausalMask::Padding padding) const {
    CausalMask all;
    for (const ScoreStep& step : stepsBetween(site, product, masked)) {
        if (step.scales() && all.hidden != 0)
            return {};
        if (!step.mask())
            continue;
        auto mask = CausalMask::of(site.model, step.mask(), step.node.graph, heads.queries, heads.keys, padding);
        if (!mask)
            return {};
        if (step.node.is("Where"))
            for (double* number : {&mask->shown, &mask->hidden})
                *number = (*number != 0) == (step.use.input == 1) ? 0 : -INFINITY;
        // A milder mask lets a very high score through.
        const bool mustAbsorb = padding == CausalMask::Padding::Possible && step.scores().type != ElementType::Float16;
        const bool hidesOrNot = mask->hidden == 0 || mask->hidden <= (mustAbsorb ? absorbingScore : maskingScore);
        if (mask->shown != 0 || !hidesOrNot)
            return {};
        all.hidden += mask->hidden;
        if (mask->hidden != 0 && mask->window > 0)
            all.window = all.window > 0 ? std::min(all.window, mask->window) : mask->window;
        all.nodes.append_range(mask->nodes);
        all.ones.append_range(mask->ones);
    }
    return all;
}

bool Scores::masksEachHead(const Site& site) const {
    return std::ranges::any_of(stepsBetween(site, product, masked), [&](const ScoreStep& step) {
        const Shape shape = step.mask() ? *site.model[copiesOfMask(step).back()].facts.shape : Shape();
        return (shape.size() >= 3 && shape.end()[-3] != 1) || step.scores().rank() == 5;
    });
}

double Scores::scale(const Site& site) const {
    return factorOf(stepsBetween(site, product, masked));
}

double Scores::cap(const Site& site) const {
    return site.has(capped) ? factorOf(stepsBetween(site, capped, masked)) : 0;
}

Operand Scores::bias(Rewrite& r, const Heads& heads, const std::vector<Operand>& sized, BiasForm form) const {
    const auto number = [&](double n) { return r.constant(Tensor::of(r.model[r.result].facts.type, {}, {n})); };
    std::optional<Operand> bias;
    const auto soFar = [&] { return bias ? *bias : number(0); };
    for (const ScoreStep& step : stepsBetween(r, product, masked))
        if (movesWindows(step)) {
            bias = reshapedAlike(r, soFar(), step, heads, sized);
        } else if (step.node.is("Where")) {
            const Operand kept = soFar();
            const Operand fill = number(*step.number() <= absorbingScore ? *step.number() : -3e38);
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
    if (form == BiasForm::LikeSoftmax)
        bias = likeSoftmax(r, *bias, !r.has(withoutNaN) && hidesByInfinity(stepsBetween(r, product, masked)));
    const Shape whole{heads.batch, heads.count, heads.queries, heads.keys};
    if (form == BiasForm::Whole && r.factsOf(*bias).shape != whole)
        return r.make("Expand", {*bias, r.sizes(whole, sized).value()});
    return spreadOverScores(r, *bias, heads, sized);
}

} // namespace fuselens::patterns
