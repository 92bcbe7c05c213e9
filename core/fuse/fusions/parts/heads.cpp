#include "core/fuse/fusions/parts/heads.h"

#include "core/base/sort_unique.h"
#include "core/fuse/fusions/parts/rotation.h"
#include "core/fuse/match/matcher.h"
#include "core/model/graph/order.h"

#include <algorithm>

namespace fuselens::patterns {
namespace {

HeadOperand transposedKeys(const Site& site, const Heads& heads, const Pattern& kt) {
    return {site.model, site.views(kt), {heads.batch, heads.count, heads.size, heads.keys}, true};
}

HeadOperand splitValues(const Site& site, const Heads& heads, const Pattern& v) {
    return {site.model, site.views(v), {heads.batch, heads.count, heads.keys, heads.valueSize}, false};
}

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

std::int64_t sharedRepeats(const Heads& heads, const HeadOperand& keys, const HeadOperand& values) {
    return heads.count % keys.repeats() == 0 && values.repeats() == keys.repeats() ? keys.repeats() : 1;
}

bool putsHeadsSideBySide(const Site& site, const Heads& heads, const Pattern& context, const Pattern& merged,
                         ValueId id) {
    const auto order = site.view(merged);
    if (!order)
        return false;
    const Shape& shape = *site.model[id].facts.shape;
    const Shape split{heads.batch, heads.count, site.shape(context).end()[-2], heads.valueSize};
    const auto isInner = [&](Use use) { return !isReadOnlyHere(site, site.model[use.node].inputs[use.input], true); };
    return (shape == heads.merged() || shape == Shape{heads.batch * heads.queries, heads.merged().back()}) &&
           (order == ElementOrder(site.shape(context)).transposed(split, {0, 2, 1, 3})) &&
           std::ranges::all_of(site.path(site[context], id), isInner);
}

std::int64_t repeatsOf(const Site& site, const Heads& heads, const Pattern& kt, const Pattern& v) {
    return sharedRepeats(heads, transposedKeys(site, heads, kt), splitValues(site, heads, v));
}

std::optional<Cache> Cache::of(const Site& site, const Heads& heads, const Pattern& kt, const Pattern& v,
                               std::vector<ValueId> needed) {
    return of(site, heads, transposedKeys(site, heads, kt), splitValues(site, heads, v), std::move(needed));
}

std::optional<Cache> Cache::of(const Site& site, const Heads& heads, const HeadOperand& k, const HeadOperand& v,
                               std::vector<ValueId> needed) {
    const Model& model = site.model;
    const auto startsAtConcat = [&](const HeadOperand& input) {
        const Node* first = model.producerOf(input.earliest());
        return first && first->is("Concat");
    };
    if (!startsAtConcat(k) || !startsAtConcat(v))
        return {};
    const std::int64_t repeats = sharedRepeats(heads, k, v);
    const Shape shape{heads.batch, heads.count / repeats, heads.keys, heads.size};
    const std::array views{k.sourceOf(false, repeats), v.sourceOf(false, repeats)};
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
    const HeadOperand keys = transposedKeys(r, heads, kt);
    const HeadOperand values = splitValues(r, heads, v);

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
        operands.k = HeadOperand::of(r.model, cache->keys.added).take(r, true, 1, operands.scale);
        operands.v = HeadOperand::of(r.model, cache->values.added).take(r, true, 1, operands.scale);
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
