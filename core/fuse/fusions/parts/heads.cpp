#include "core/fuse/fusions/parts/heads.h"

#include "core/base/sort_unique.h"
#include "core/fuse/fusions/parts/rotation.h"
#include "core/fuse/match/matcher.h"
#include "core/model/graph/order.h"

#include <algorithm>

namespace fuselens::patterns {
namespace {

/// One of Q, Kᵀ and V, which a fused operator can take with its heads merged or split.
class HeadOperand {
public:
    HeadOperand(const Model& model, std::vector<View> views, Shape split, bool isTransposed)
        : model_(model), split_(std::move(split)), isTransposed_(isTransposed), views_(std::move(views)) {
        std::erase_if(views_, [](const View& view) { return !fitsScale(view.factor); });
    }

    static HeadOperand keys(const Site& site, const Heads& heads, const Pattern& kt) {
        return {site.model, site.views(kt), {heads.batch, heads.count, heads.size, heads.keys}, true};
    }
    static HeadOperand values(const Site& site, const Heads& heads, const Pattern& v) {
        return {site.model, site.views(v), {heads.batch, heads.count, heads.keys, heads.valueSize}, false};
    }
    static HeadOperand newPart(const Model& model, const Cache::Part& part) {
        return {model, viewsBehind(model, part.added), *model[part.added].facts.shape, false};
    }

    ValueId earliest() const { return views_.back().source; }
    std::int64_t repeats() const { return isBroadcast() ? *split_[1].value() : views_.back().order.repeats(); }

    /// The layout B×S×N·H if `isMerged`, and else B×N×S×H. Of each `repeats` equal heads, one is kept.
    Arrangement form(bool isMerged, std::int64_t repeats) const {
        const Dim heads = split_[1] / repeats;
        const std::int64_t rows = isTransposed_ ? 3 : 2;
        const std::int64_t columns = 5 - rows;
        const Shape shape = isMerged ? Shape{split_[0], split_[rows], heads * split_[columns]}
                                     : Shape{split_[0], heads, split_[rows], split_[columns]};
        if (repeats == 1 || isBroadcast())
            return {{split_[0], heads, split_[2], split_[3]},
                    isMerged ? Integers{0, rows, 1, columns} : Integers{0, 1, rows, columns},
                    shape};
        return {{split_[0], heads, repeats, split_[2], split_[3]},
                isMerged ? Integers{2, 0, rows + 1, 1, columns + 1} : Integers{2, 0, 1, rows + 1, columns + 1},
                shape};
    }

    const View* sourceOf(bool isMerged, std::int64_t repeats) const {
        return sourceArranged(model_, views_, form(isMerged, repeats));
    }

    /// How many nodes this layout adds, minus the nodes that it bypasses.
    int cost(bool isMerged, std::int64_t repeats) const {
        if (const View* view = sourceOf(isMerged, repeats))
            return -static_cast<int>(view->nodes.size());
        constexpr int impossible = 1000;
        return repeats > 1 && !isBroadcast() ? impossible : 2;
    }

    Operand take(Rewrite& r, bool isMerged, std::int64_t repeats, double& scale) const {
        const Arrangement wanted = form(isMerged, repeats);
        if (const View* view = sourceArranged(model_, views_, wanted)) {
            scale *= view->factor;
            return r.sourceOf(*view, wanted.shape);
        }
        const Shape& own = *model_[views_.front().source].facts.shape;
        const View& unscaled = *sourceArranged(
            model_, views_, {own, Integers(std::from_range, std::views::iota(0Z, std::ssize(own))), own});
        scale *= unscaled.factor;
        Operand operand = r.sourceOf(unscaled, own);
        if (isBroadcast() && repeats == 1)
            operand = r.make("Expand", {operand, r.ints({1, *split_[1].value(), 1, 1})});
        return r.arranged(operand, wanted);
    }

private:
    /// Whether one key head is broadcast to all query heads, without being repeated.
    bool isBroadcast() const { return product(*model_[views_.front().source].facts.shape) != product(split_); }

    const Model& model_;
    Shape split_;
    bool isTransposed_;
    std::vector<View> views_;
};

/// With B·N as one axis, any N that divides it is right. The width before the split reveals the N that was meant.
std::int64_t countOfHeads(const Site& site, const Pattern& q) {
    const Shape& shape = site.shape(q);
    for (const View& view : site.views(q) | std::views::reverse)
        if (const Shape& source = *site.model[view.source].facts.shape; !source.empty())
            if (const auto count = exactQuotient(source.back(), shape[2]).and_then(&Dim::value);
                count > 1 && exactQuotient(shape[0], *count))
                return *count;
    return 1;
}

std::int64_t sharedRepeats(const Heads& heads, const HeadOperand& keys, const HeadOperand& values) {
    return heads.count % keys.repeats() == 0 && values.repeats() == keys.repeats() ? keys.repeats() : 1;
}

std::optional<Cache::Part> cachePart(const Model& model, const View* view, const Shape& shape) {
    const Node* concat = view ? model.producerOf(view->source) : nullptr;
    if (!concat || !concat->is("Concat") || concat->inputs.size() != 2 || concat->hasReferences() ||
        model[view->source].facts.shape != shape || (concat->integer("axis", 0) + 4) % 4 != 2)
        return {};
    const auto fits = [&](ValueId id) {
        const auto& own = model[id].facts.shape;
        return id && own && own->size() == 4 && (*own)[1] == shape[1] && (*own)[3] == shape[3];
    };
    if (!std::ranges::all_of(concat->inputs, &ValueId::operator bool) || !std::ranges::all_of(concat->inputs, fits) ||
        mayBeEmpty(*model[concat->input(1)].facts.shape))
        return {};
    return Cache::Part{concat->input(0), concat->input(1), view->source};
}

/// Moves each projection to before its bias, and returns the three biases as one constant, or none.
Operand takeBiases(Rewrite& r, const std::array<Operand*, 3>& projections) {
    static const Pattern x = value("x");
    static const Pattern bias = constant("bias");
    static const Fusion biased{.pattern = x + bias,
                               .where = {isReadable(bias), spansLastAxisOf(bias, x), hasRank(x, 3)}};
    std::vector<double> numbers;
    bool hasAny = false;
    for (Operand* projection : projections) {
        const auto* id = std::get_if<ValueId>(projection);
        const auto site =
            id && r.model[*id].graph == r.model[r.result].graph ? matchAt(r.model, biased, *id) : std::nullopt;
        if (!site) {
            numbers.resize(numbers.size() + *r.factsOf(*projection).shape->back().value());
            continue;
        }
        numbers.append_range(site->facts(bias).constant->numbers());
        r.premises.append_range(site->visited);
        *projection = (*site)[x];
        hasAny = true;
    }
    return hasAny ? r.constant(Tensor::of(r.factsOf(*projections[0]).type, {std::ssize(numbers)}, numbers)) : Operand();
}

/// Whether the value is a rotary embedding that is still written out. Once that is fused, it gives its heads merged.
bool isUnfusedRotation(const Model& model, ValueId value) {
    static const Rotation rotation;
    static const Fusion rotated{.pattern = oneOf({rotation.wide, rotation.narrow}), .where = rotation.conditions()};
    return model.producerOf(value) && matchAt(model, rotated, value);
}

} // namespace

bool fitsScale(double factor) {
    return factor >= 1e-12 && factor <= 1e12;
}

bool Heads::isPrefixOf(const Shape& shape) const {
    return shape.size() == 4 ? shape[0] == batch && shape[1] == count : shape.size() == 3 && shape[0] == batch * count;
}

std::expected<Heads, Objection> Heads::of(const Site& site, const Pattern& q, const Pattern& kt, const Pattern& v,
                                          std::int64_t hint) {
    for (const Pattern& operand : {q, kt, v})
        if (site.facts(operand).rank() != 3 && site.facts(operand).rank() != 4)
            return std::unexpected(*hasRank(operand, 4)(site));
    const Shape& queries = site.shape(q);
    const Shape& keys = site.shape(kt);
    const Shape& values = site.shape(v);
    const bool isFlat = queries.size() == 3;
    const std::int64_t flatCount = isFlat && hint == 0 ? countOfHeads(site, q) : hint;
    Heads heads{isFlat ? queries[0] / flatCount : queries[0],
                isFlat ? flatCount : queries[1].value().value_or(0),
                queries.end()[-2],
                keys.back(),
                queries.back().value().value_or(0),
                values.back().value().value_or(0)};
    if (heads.count < 1 || heads.size < 1 || heads.valueSize < 1 || !heads.isPrefixOf(queries))
        return std::unexpected(unknown(site[q], "{} is {}, and the number and size of its heads must be known",
                                       site.name(q), shapeText(queries)));
    for (const Pattern& operand : {kt, v})
        if (const Shape& own = site.shape(operand);
            !heads.isPrefixOf(own) && (own.size() != 4 || own[0] != heads.batch || own[1] != 1))
            return std::unexpected(unknown(site[operand],
                                           "{} is {}, and must provably have the batch and heads of {}, which is {}",
                                           site.name(operand), shapeText(own), site.name(q), shapeText(queries)));
    if (keys.size() != queries.size() || keys.end()[-2] != heads.size || values.end()[-2] != heads.keys)
        return std::unexpected(unknown(site[v], "{} is {} and {} is {}, and they must provably have the same length",
                                       site.name(kt), shapeText(keys), site.name(v), shapeText(values)));
    for (const Pattern& operand : {q, kt})
        if (const MaybeObjection objection = isNeverEmpty(operand)(site))
            return std::unexpected(*objection);
    return heads;
}

std::int64_t repeatsOf(const Site& site, const Heads& heads, const Pattern& kt, const Pattern& v) {
    return sharedRepeats(heads, HeadOperand::keys(site, heads, kt), HeadOperand::values(site, heads, v));
}

std::optional<Cache> Cache::of(const Site& site, const Heads& heads, const Pattern& kt, const Pattern& v,
                               std::vector<ValueId> needed) {
    const Model& model = site.model;
    const std::array inputs{HeadOperand::keys(site, heads, kt), HeadOperand::values(site, heads, v)};
    const auto startsAtConcat = [&](const HeadOperand& input) {
        const Node* first = model.producerOf(input.earliest());
        return first && first->is("Concat");
    };
    if (!std::ranges::all_of(inputs, startsAtConcat))
        return {};
    const std::int64_t repeats = sharedRepeats(heads, inputs[0], inputs[1]);
    const Shape shape{heads.batch, heads.count / repeats, heads.keys, heads.size};
    const std::array views{inputs[0].sourceOf(false, repeats), inputs[1].sourceOf(false, repeats)};
    const auto keys = cachePart(model, views[0], shape);
    const auto values = cachePart(model, views[1], shape);
    if (!keys || !values || keys->present == values->present ||
        model[keys->added].facts.shape != model[values->added].facts.shape)
        return {};
    Cache cache{*keys, *values, repeats, (*model[keys->added].facts.shape)[2]};
    const Dim past = (*model[keys->past].facts.shape)[2];
    const auto isReadable = [&](const Dim& size) {
        return size.value() || size == heads.batch || size == past + cache.length;
    };
    for (const View* view : views) {
        std::vector joined{view->source};
        joined.append_range(view->nodes | std::views::transform([&](NodeId id) { return model[id].outputs.front(); }));
        for (const ValueId id : joined)
            for (const Use use : model.usesOf(id))
                if (const Node& reader = model[use.node];
                    reader.is("Shape") && reader.graph == model[id].graph && reader.output(0))
                    if (const auto& sizes = model[reader.output(0)].facts.elements;
                        sizes && !sizes->empty() && std::ranges::all_of(*sizes, isReadable))
                        cache.shapeReaders.push_back(use.node);
    }
    sortUnique(cache.shapeReaders);
    needed.append_range(std::array{values->past, values->added});
    for (const ValueId present : {keys->present, values->present}) {
        const NodeId concat = model[present].producer;
        // The Shape nodes will take their sizes from the keys, so the keys must not depend on them.
        if (model[present].graph != model[site.result].graph || isComputedFrom(model, keys->added, concat) ||
            isComputedFrom(model, keys->past, concat) || std::ranges::any_of(needed, [&](ValueId id) {
                return isComputedFrom(model, id, concat, cache.shapeReaders);
            }))
            return {};
    }
    return cache;
}

AttentionOperands operandsOf(Rewrite& r, const Heads& heads, const Pattern& q, const Pattern& kt, const Pattern& v,
                             const OperandForms& forms) {
    const HeadOperand queries(r.model, r.views(q), {heads.batch, heads.count, heads.queries, heads.size}, false);
    const HeadOperand keys = HeadOperand::keys(r, heads, kt);
    const HeadOperand values = HeadOperand::values(r, heads, v);

    // The standard operator takes all three in one form. ONNX Runtime's want Q merged.
    const bool isStandard = r.target.onlyStandard;
    const std::int64_t repeated = forms.maySkipRepeats ? sharedRepeats(heads, keys, values) : 1;
    std::vector<std::pair<bool, std::int64_t>> choices{{true, repeated}, {true, 1}};
    if (forms.mayHaveRank4 && (isStandard || heads.size == heads.valueSize))
        choices.append_range(std::array{std::pair{false, repeated}, std::pair{false, 1Z}});
    const auto costOf = [&](const auto& form) {
        return keys.cost(form.first, form.second) + values.cost(form.first, form.second);
    };
    const auto [isBestMerged, repeats] =
        forms.cache ? std::pair{false, forms.cache->repeats} : std::ranges::min(choices, {}, costOf);
    // If attention is fused before the rotation of its keys, it takes the form that will be best afterwards.
    const bool mergesKeys =
        !isBestMerged && !forms.cache && values.sourceOf(true, repeats) && isUnfusedRotation(r.model, keys.earliest());
    const bool isMerged = isBestMerged || mergesKeys;

    AttentionOperands operands{.repeats = repeats};
    operands.q = queries.take(r, isMerged || !isStandard, 1, operands.scale);
    operands.k = keys.take(r, isBestMerged, repeats, operands.scale);
    if (const std::int64_t count = heads.count / repeats; mergesKeys)
        operands.k = r.arranged(operands.k, {{heads.batch, count, heads.keys, heads.size},
                                             {0, 2, 1, 3},
                                             {heads.batch, heads.keys, count * heads.size}});
    operands.v = values.take(r, isMerged, repeats, operands.scale);
    if (const auto& cache = forms.cache) {
        r.premises.append_range(
            std::array{r.model[cache->keys.present].producer, r.model[cache->values.present].producer});
        operands.k = HeadOperand::newPart(r.model, cache->keys).take(r, true, 1, operands.scale);
        operands.v = HeadOperand::newPart(r.model, cache->values).take(r, true, 1, operands.scale);
    }
    if (forms.mayAddBiases && isMerged && repeats == 1)
        operands.bias = takeBiases(r, {&operands.q, &operands.k, &operands.v});
    return operands;
}

Arrangement alongSequence(const Heads& heads, std::int64_t repeats) {
    const std::int64_t shared = heads.count / repeats;
    return {{heads.batch, heads.queries, shared, repeats, heads.size},
            {0, 3, 1, 2, 4},
            {heads.batch, heads.queries * repeats, shared * heads.size}};
}

Arrangement sideBySide(const Heads& heads, std::int64_t repeats) {
    return {
        {heads.batch, repeats, heads.queries, heads.count / repeats, heads.valueSize}, {0, 2, 3, 1, 4}, heads.merged()};
}

} // namespace fuselens::patterns
