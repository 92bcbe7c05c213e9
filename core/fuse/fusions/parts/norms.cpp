#include "core/fuse/fusions/parts/norms.h"

#include <algorithm>

namespace fuselens::patterns {
namespace {

/// The sorted, negative axes of a mean. Nothing if they are not known, or the rank is needed and not known.
std::optional<Integers> axesFromEnd(const Site& site, const Pattern& x, const Pattern& mean) {
    const Node& node = site.node(mean);
    const auto rank = site.facts(x).rank();
    auto axes = axesOf(node, node.input(1) ? &site.model[node.input(1)].facts : nullptr);
    if (!axes || (!rank && (axes->empty() || std::ranges::max(*axes) >= 0)))
        return {};
    if (axes->empty() && node.integer("noop_with_empty_axes", 0) == 0)
        axes->append_range(std::views::iota(0Z, *rank));
    for (std::int64_t& axis : *axes)
        axis -= axis >= 0 ? *rank : 0;
    std::ranges::sort(*axes);
    return axes;
}

std::string axesText(const Site& site, const Pattern& x, const Pattern& mean) {
    const Integers axes = reducedAxes(site, x, mean);
    const std::int64_t rank = site.facts(x).rank().value_or(0);
    return (axes.size() == 1 ? "axis " : "axes ") +
           joined(axes, ", ", [&](std::int64_t axis) { return std::to_string(axis + rank); });
}

Condition keepAxes(const std::vector<Pattern>& means, bool isWanted) {
    return [=](const Site& site) -> MaybeObjection {
        for (const Pattern& mean : means)
            if (site.has(mean) && (site.node(mean).integer("keepdims", 1) != 0) != isWanted)
                return isWanted ? no(site[mean], "{} drops the axes that it reduces, and must keep them",
                                     site.nodeName(mean))
                                : no(site[mean], "{} keeps its axes, and a mean is reshaped all the same",
                                     site.nodeName(mean));
        return {};
    };
}

Condition haveSameAxes(const Pattern& x, const std::vector<Pattern>& means) {
    return [=](const Site& site) -> MaybeObjection {
        for (const Pattern& mean : means | std::views::filter([&](const Pattern& each) { return site.has(each); })) {
            const Node& node = site.node(mean);
            const Sentence label = site.nodeName(mean);
            const auto axes = axesFromEnd(site, x, mean);
            if (node.input(1) && !site.model[node.input(1)].facts.integers())
                return no(node.input(1), "the axes of {} are known only at run time, and must be constant", label);
            if (!axes)
                return unknown(site[x], "the rank of {} is not known, so neither are the axes of {}", site.name(x),
                               label);
            if (axes->empty() || axes->back() >= 0 || -axes->front() > site.facts(x).rank().value_or(INT32_MAX))
                return no(site[mean], "{} reduces no axis that {} has", label, site.name(x));
            if (axes != axesFromEnd(site, x, means.front()))
                return no(site[mean], "{} reduces {} and {} reduces {}, and they must agree", label,
                          axesText(site, x, mean), site.nodeName(means.front()), axesText(site, x, means.front()));
        }
        return {};
    };
}

/// The mean and the variance are both reshaped to what they would be if their axes had been kept.
Condition getAxesBack(const Moments& moments) {
    return [=](const Site& site) -> MaybeObjection {
        if (!site.facts(moments.x).shape)
            return unknown(site[moments.x], "the shape of {} is not known", site.name(moments.x));
        Shape kept = site.shape(moments.x);
        for (const std::int64_t axis : reducedAxes(site, moments.x, moments.average))
            kept.end()[axis] = 1;
        for (const auto& [moment, restored] :
             {std::pair{moments.average, moments.restoredAverage}, {moments.spread, moments.restoredSpread}})
            if (!site.has(restored) || site.facts(restored).shape != kept)
                return no(site[moment], "{} lacks the axes that were reduced, and must be reshaped to {}",
                          site.name(moment), shapeText(kept));
        return {};
    };
}

std::optional<Integers> normalizedSizes(const Site& site, const Pattern& x, const Pattern& mean) {
    const auto& shape = site.facts(x).shape;
    if (!shape)
        return {};
    Shape sizes;
    for (const std::int64_t axis : reducedAxes(site, x, mean))
        sizes.push_back(shape->end()[axis]);
    return Facts{.shape = sizes}.sizes();
}

/// The input that takes the node's place if ONNX Runtime finds the node to be a no-op.
ValueId passedOn(const Model& model, const Node& node) {
    const bool onlyMoves = model.operatorOf(node).has(trait::movesElements) && !node.is("Gather");
    if (onlyMoves || node.op == "Cast" || node.op == "Dropout" || (node.op == "Concat" && node.inputs.size() == 1))
        return node.input(0);
    if ((node.op != "Mul" && node.op != "Div" && node.op != "Sub") || !node.input(0) || !node.input(1))
        return {};
    if (model[node.input(1)].facts.uniform() == (node.op == "Sub" ? 0 : 1))
        return node.input(0);
    return node.op == "Mul" && model[node.input(0)].facts.uniform() == 1 ? node.input(1) : ValueId();
}

/// ONNX Runtime does not fuse a sum that is also an output, or that goes on into the next residual sum.
bool isReadElsewhere(const Model& model, ValueId sum, const std::vector<NodeId>& readers) {
    const auto isResidual = [&](Use use) {
        const Node& node = model[use.node];
        const auto isComputed = [&](ValueId id) { return id && !model[id].facts.uniform(); };
        return node.is("Add") && !std::ranges::contains(readers, use.node) && node.output(0) &&
               model.isRead(node.output(0)) && std::ranges::all_of(node.inputs, isComputed);
    };
    return (model[sum].outputCount > 0 && model[sum].graph == Model::mainGraph) ||
           std::ranges::any_of(model.usesOf(sum), isResidual);
}

/// ONNX Runtime's optimiser fuses an Add of rank 3 and the LayerNormalization after it into a kernel that supports only
/// the last axis and weights that are vectors. It checks neither, and then fails or is silently wrong. This says
/// whether it may find `x` to be such an Add, once it has removed no-ops. `readers` are the nodes of the norm.
bool mayBecomeSkipNorm(const Model& model, ValueId x, const std::vector<NodeId>& readers) {
    if (model[x].facts.rank().value_or(3) != 3)
        return false;
    constexpr std::size_t furthest = 16;
    const std::vector<ValueId> chain = chainBehind(model, x, furthest + 1, [&](const Node& node) {
        return node.domain.empty() ? passedOn(model, node) : ValueId();
    });
    const Node* node = model.producerOf(chain.back());
    // Functions and branches may be inlined.
    if (!node)
        return model[model[chain.back()].graph].kind == Graph::Kind::Function;
    return chain.size() > furthest || node->is("If") || model.calledBy(*node) ||
           (node->is("Add") && (chain.size() > 1 || !isReadElsewhere(model, x, readers)));
}

/// Whether weights have one element for each of the last axis of `x`, perhaps after axes of 1.
bool areOneRow(const Facts& weights, const Facts& x) {
    if (weights.rank().value_or(0) == 0)
        return false;
    const Dim& length = weights.shape->back();
    return product(*weights.shape) == length && (length.value() > 1 || (x.rank() > 0 && x.shape->back() == length));
}

} // namespace

Pattern dividedByRoot(const Pattern& x, const Pattern& square, const Pattern& scale) {
    const Pattern root = sqrt(square);
    const Pattern inverse = inverseRoot(square);
    const Pattern bare = oneOf({x / root, x * inverse});
    return oneOf(
        {bare * scale, x * (inverse * scale), x * scale * inverse, x * scale / root, x * (scale / root), bare});
}

Pattern standardized(const Moments& moments, const Pattern& scale, const Pattern& bias) {
    // The difference has a handle of its own, since old PyTorch subtracts the mean a second time.
    const Pattern scaled = dividedByRoot(moments.x - moments.centre, moments.plusEpsilon, scale);
    const Pattern whole = oneOf({scaled + bias, scaled});
    return oneOf({whole, op("Cast", {whole})});
}

Condition hasNormTypes(const Pattern& x, const Pattern& scale, const Pattern& bias) {
    const auto isNotFloat64 = [=](const Site& site) -> MaybeObjection {
        if (site.facts(x).type != ElementType::Float64)
            return {};
        return no(site[x], "{} is float64, and the fused operator takes its statistics in float32", site.name(x));
    };
    return allOf({isNotFloat64, isFloat(x), sameTypeAsResult({x, scale, bias}), castsKeepPrecisionOf(x)});
}

Condition reduceAlike(const Pattern& x, const std::vector<Pattern>& means) {
    return allOf({keepAxes(means, true), haveSameAxes(x, means)});
}

Condition reduceAlike(const Moments& moments) {
    const std::vector means{moments.average, moments.variance, moments.meanOfSquares};
    const Condition asUsual = reduceAlike(moments.x, means);
    const Condition afterDropping =
        allOf({keepAxes(means, false), haveSameAxes(moments.x, means), getAxesBack(moments)});
    return [=](const Site& site) {
        const bool isReshaped = site.has(moments.restoredAverage) || site.has(moments.restoredSpread);
        return isReshaped ? afterDropping(site) : asUsual(site);
    };
}

Integers reducedAxes(const Site& site, const Pattern& x, const Pattern& mean) {
    return axesFromEnd(site, x, mean).value();
}

Condition reducesTrailingAxes(const Pattern& x, const Pattern& mean) {
    return [=](const Site& site) -> MaybeObjection {
        const Integers axes = reducedAxes(site, x, mean);
        if (std::ranges::equal(axes, std::views::iota(-std::ssize(axes), 0Z)))
            return {};
        return no(site[mean], "{} reduces {}, and must reduce the last axes", site.nodeName(mean),
                  axesText(site, x, mean));
    };
}

Condition reducesAxis(const Pattern& x, const Pattern& mean, std::int64_t axis) {
    return [=](const Site& site) -> MaybeObjection {
        if (reducedAxes(site, x, mean) == Integers{axis - site.facts(x).rank().value()})
            return {};
        return no(site[mean], "{} reduces {}, and must reduce axis {}", site.nodeName(mean), axesText(site, x, mean),
                  axis);
    };
}

Condition fitsNorm(const Pattern& weights, const Pattern& x, const Pattern& mean) {
    return [=](const Site& site) -> MaybeObjection {
        if (!site.has(weights))
            return {};
        if (!site.facts(weights).shape)
            return unknown(site[weights], "the shape of the {} {} is not known", weights->name, site.name(weights));
        const Shape& own = *site.facts(weights).shape;
        const std::size_t normalized = reducedAxes(site, x, mean).size();
        const Shape shape = site.facts(x).shape.value_or(unknownShape(normalized));
        const auto objection = [&](bool isUnknown, std::string_view does) {
            return Objection{say("the {} {} is {}, which {} {}", weights->name, site.name(weights), shapeText(own),
                                 does, site.name(x)),
                             site[isUnknown ? x : weights], isUnknown};
        };
        if (own.size() > shape.size())
            return site.facts(x).shape ? objection(false, "widens") : objection(true, "may widen");
        for (std::size_t back = 1; back <= own.size(); ++back) {
            const Dim& mine = own[own.size() - back];
            const Dim& size = shape[shape.size() - back];
            // A valid model cannot widen a size above 1, and a normalised axis of unknown size is taken to be one.
            const bool cannotWiden = size.value() ? size != 1 : back <= normalized;
            if (mine != 1 && mine != size && !cannotWiden)
                return size == 1 && mine.value() ? objection(false, "widens") : objection(true, "may widen");
        }
        return {};
    };
}

Condition isPerChannel(const Pattern& weights, const Pattern& x) {
    return [=](const Site& site) -> MaybeObjection {
        if (!site.has(weights))
            return {};
        Shape shape = site.facts(weights).shape.value_or(Shape());
        if (shape.size() == site.shape(x).size() && shape.front() == 1)
            shape.erase(shape.begin());
        Shape wanted(site.shape(x).size() - 1, 1);
        wanted.front() = site.shape(x).at(1);
        if (!wanted.front().value() && shape.size() == wanted.size() && shape.front() != 1)
            shape.front() = wanted.front();
        if (shape == wanted)
            return {};
        return no(site[weights], "the {} {} is {}, and must be {}", weights->name, site.name(weights),
                  site.facts(weights).text(), shapeText(wanted));
    };
}

Condition hasOrImpliesScale(const Pattern& scale, const Pattern& x, const Pattern& mean) {
    return [=](const Site& site) -> MaybeObjection {
        if (site.has(scale))
            return {};
        const auto count = normalizedSizes(site, x, mean).and_then(elementCount);
        if (!count)
            return unknown(site[x], "there is no scale, and the size for one of ones is not known from {}",
                           site.name(x));
        if (*count > 1 << 16)
            return no(site[x], "there is no scale, and one of {} ones would enlarge the model", *count);
        return {};
    };
}

Operand scaleOrOnes(Rewrite& r, const Pattern& scale, const Pattern& x, const Pattern& mean) {
    if (r.has(scale))
        return scale;
    const Integers sizes = normalizedSizes(r, x, mean).value();
    return r.constant(Tensor::of(r.facts(x).type, sizes, std::vector(elementCount(sizes).value(), 1.0)));
}

Operand flattened(Rewrite& r, const Pattern& weights) {
    if (!r.has(weights) || r.facts(weights).rank() == 1)
        return weights;
    if (const TensorPtr& tensor = r.facts(weights).constant)
        return r.constant(tensor->reshaped({tensor->count()}));
    return r.make("Reshape", {weights, r.ints({-1})});
}

Condition normalizesSomething(const Pattern& scale, const Pattern& x, const Pattern& mean) {
    return [=](const Site& site) -> MaybeObjection {
        const auto reaches = [&](const Pattern& value, std::int64_t axis, std::int64_t size) {
            return site.has(value) && site.facts(value).rank() >= -axis &&
                   site.shape(value).end()[axis].isAtLeast(size);
        };
        for (const std::int64_t axis : reducedAxes(site, x, mean))
            if (!reaches(x, axis, 1) && !reaches(scale, axis, 2))
                return unknown(site[x], "an axis that {} reduces may be empty, which the fused operator does not take",
                               site.nodeName(mean));
        return {};
    };
}

Condition normalizesLastAxis(const Pattern& norm, const Pattern& x) {
    return [=](const Site& site) -> MaybeObjection {
        const std::int64_t axis = site.node(norm).integer("axis", -1);
        if (axis == -1 || axis + 1 == site.facts(x).rank())
            return {};
        return no(site[norm], "{} normalises from axis {} on, and must normalise just the last", site.nodeName(norm),
                  axis);
    };
}

Attribute epsilonOf(const Node& norm) {
    return {"epsilon", norm.real("epsilon", norm.domain.empty() ? 1e-5F : 1e-12F)};
}

std::vector<Condition> layerNormConditions(const Moments& moments, const Pattern& scale, const Pattern& bias) {
    const Pattern& x = moments.x;
    const Pattern& mean = moments.average;
    return {hasNormTypes(x, scale, bias),       reduceAlike(moments),    reducesTrailingAxes(x, mean),
            fitsNorm(scale, x, mean),           fitsNorm(bias, x, mean), hasOrImpliesScale(scale, x, mean),
            normalizesSomething(scale, x, mean)};
}

Operand emitLayerNorm(Rewrite& r, const Moments& moments, const Pattern& scale, const Pattern& bias) {
    const Pattern& x = moments.x;
    const std::int64_t axis = reducedAxes(r, x, moments.average).front();
    const auto norm = [&](const Operand& input, const Operand& gain, const Operand& shift) {
        return r.make("LayerNormalization", {input, gain, shift},
                      {{"axis", axis}, {"epsilon", static_cast<float>(r.number(moments.epsilon))}});
    };
    const Operand gain = scaleOrOnes(r, scale, x, moments.average);
    if (!mayBecomeSkipNorm(r.model, r[x], r.visited))
        return norm(x, gain, bias);
    if (axis == -1 && areOneRow(r.factsOf(gain), r.facts(x)) &&
        (!r.has(bias) || areOneRow(r.facts(bias), r.facts(x)))) {
        const Operand vector = r.has(scale) ? flattened(r, scale) : gain;
        return norm(x, vector, flattened(r, bias));
    }
    // ONNX Runtime makes its faulty fusion only at rank 3, and an axis of 1 costs nothing.
    const Operand front = r.ints({0});
    return r.make("Squeeze", {norm(r.make("Unsqueeze", {x, front}), gain, bias), front});
}

bool preventsWrongSkipNorm(const Model& model, ValueId value) {
    const Facts& x = model[value].facts;
    const auto wouldBeWrong = [&](Use use) {
        const Node& norm = model[use.node];
        const auto isVector = [&](ValueId id) {
            return !id || (model[id].facts.rank() == 1 && areOneRow(model[id].facts, x));
        };
        const std::int64_t axis = norm.integer("axis", -1);
        return norm.is("LayerNormalization") &&
               !((axis == -1 || axis == 2) && isVector(norm.input(1)) && isVector(norm.input(2)));
    };
    return !model.isPassThrough(*model.producerOf(value)) && std::ranges::any_of(model.usesOf(value), wouldBeWrong) &&
           mayBecomeSkipNorm(model, value, {});
}

} // namespace fuselens::patterns
