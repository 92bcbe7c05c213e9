#include "core/fusions/parts/heads.h"

#include "core/match/matcher.h"

#include <algorithm>

namespace fuselens::patterns {
namespace {

/// One of Q, Kᵀ and V, and the two forms that it can be given in.
class Input {
public:
    Input(const Site& site, const Pattern& value, Shape split, bool isTransposed)
        : model_(site.model), split_(std::move(split)), isTransposed_(isTransposed), views_(site.views(value)) {
        std::erase_if(views_, [](const View& view) { return !fitsScale(view.factor); });
    }

    std::int64_t repeats() const { return views_.back().order.repeats(); }

    /// As B×S×N·H if `isMerged`, and else as B×N×S×H, with one head of each `repeats` equal ones.
    Arrangement form(bool isMerged, std::int64_t repeats) const {
        const Dim heads = split_[1] / repeats;
        const std::int64_t rows = isTransposed_ ? 3 : 2;
        const std::int64_t columns = 5 - rows;
        const Shape shape = isMerged ? Shape{split_[0], split_[rows], heads * split_[columns]}
                                     : Shape{split_[0], heads, split_[rows], split_[columns]};
        if (repeats == 1)
            return {split_, isMerged ? Integers{0, rows, 1, columns} : Integers{0, 1, rows, columns}, shape};
        return {{split_[0], heads, repeats, split_[2], split_[3]},
                isMerged ? Integers{2, 0, rows + 1, 1, columns + 1} : Integers{2, 0, 1, rows + 1, columns + 1},
                shape};
    }

    /// How many nodes the form adds, less those that it passes over.
    int cost(bool isMerged, std::int64_t repeats) const {
        if (const View* view = sourceArranged(model_, views_, form(isMerged, repeats)))
            return -static_cast<int>(view->nodes.size());
        constexpr int impossible = 1000;
        return repeats > 1 ? impossible : 2;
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
        if (product(own) != product(split_)) // one key head serves all
            operand = r.make("Expand", {operand, r.constant(Tensor::of({1, *split_[1].value(), 1, 1}))});
        return r.arranged(operand, wanted);
    }

private:
    const Model& model_;
    Shape split_;
    bool isTransposed_;
    std::vector<View> views_;
};

/// With B·N as one axis, any N that divides it is right. The width before the split tells the author's.
std::int64_t countOfHeads(const Site& site, const Pattern& q) {
    const Shape& shape = site.shape(q);
    for (const View& view : site.views(q) | std::views::reverse)
        if (const Shape& source = *site.model[view.source].facts.shape; !source.empty())
            if (const auto count = exactQuotient(source.back(), shape[2]).and_then(&Dim::value);
                count > 1 && exactQuotient(shape[0], *count))
                return *count;
    return 1;
}

/// Takes the biases off the three projections, and gives them side by side.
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

} // namespace

bool fitsScale(double factor) {
    return factor >= 1e-12 && factor <= 1e12;
}

bool Heads::leads(const Shape& shape) const {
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
    if (heads.count < 1 || heads.size < 1 || heads.valueSize < 1 || !heads.leads(queries))
        return std::unexpected(unknown(site[q], "{} is {}, and the number and size of its heads must be known",
                                       site.name(q), shapeText(queries)));
    for (const Pattern& operand : {kt, v})
        if (const Shape& own = site.shape(operand);
            !heads.leads(own) && (own.size() != 4 || own[0] != heads.batch || own[1] != 1))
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

AttentionOperands operandsOf(Rewrite& r, const Heads& heads, const Pattern& q, const Pattern& kt, const Pattern& v,
                             bool mayShareHeads) {
    const Input queries(r, q, {heads.batch, heads.count, heads.queries, heads.size}, false);
    const Input keys(r, kt, {heads.batch, heads.count, heads.size, heads.keys}, true);
    const Input values(r, v, {heads.batch, heads.count, heads.keys, heads.valueSize}, false);

    // The standard operator takes all three in one form. ONNX Runtime's wants Q merged.
    const bool isStandard = r.target.onlyStandard;
    const std::int64_t repeated = mayShareHeads && heads.count % keys.repeats() == 0 ? keys.repeats() : 1;
    std::vector<std::pair<bool, std::int64_t>> forms{{true, repeated}, {true, 1}};
    if (isStandard || heads.size == heads.valueSize)
        forms.append_range(std::array{std::pair{false, repeated}, std::pair{false, 1Z}});
    const auto [isMerged, repeats] = std::ranges::min(forms, {}, [&](const auto& form) {
        return std::apply(
            [&](bool merged, std::int64_t each) { return keys.cost(merged, each) + values.cost(merged, each); }, form);
    });

    AttentionOperands operands{.keyHeads = heads.count / repeats};
    operands.q = queries.take(r, isMerged || !isStandard, 1, operands.scale);
    operands.k = keys.take(r, isMerged, repeats, operands.scale);
    operands.v = values.take(r, isMerged, repeats, operands.scale);
    if (!isStandard && isMerged)
        operands.bias = takeBiases(r, {&operands.q, &operands.k, &operands.v});
    return operands;
}

} // namespace fuselens::patterns
