#include "core/fusions/parts/fusion_file.h"
#include "core/match/halves.h"

namespace fuselens::fusions {
namespace {

/// The axis of `x`, 1 or 2, that counts positions. The tables vary along it, and are the same for all heads.
std::expected<std::size_t, Objection> positionAxis(const Site& site, const Pattern& x, const Pattern& table) {
    const Shape& shape = site.shape(x);
    Shape own = site.facts(table).shape.value_or(unknownShape(4));
    own.insert(own.begin(), std::max(4 - std::ssize(own), 0Z), 1);
    for (const std::size_t axis : {2, 1})
        if (own.size() == 4 && (own[0] == 1 || own[0] == shape[0]) && coincide(own[axis], shape[axis]) &&
            own[3 - axis] == 1 && shape[3 - axis].value() && own[3] == shape[3])
            return axis;
    return std::unexpected(unknown(site[table], "{} is {}, and must have one row for each position of {}, which is {}",
                                   site.name(table), site.facts(table).text(), site.name(x), shapeText(shape)));
}

Operand list(Rewrite& r, const Integers& integers) {
    return r.constant(Tensor::of(integers));
}

/// The first half of each row of a table, as the rows of a matrix.
Operand halfRows(Rewrite& r, const Pattern& table) {
    r.premises.append_range(*whyHalvesAreEqual(r.model, r[table]));
    const std::int64_t half = *r.shape(table).back().value() / 2;
    const Operand first =
        r.make("Slice", {table, list(r, {0}), list(r, {half}), list(r, {*r.facts(table).rank() - 1})});
    return r.make("Reshape", {first, list(r, {-1, half})});
}

/// Which of those rows each token of `input` takes. ONNX Runtime's operator also takes just the first.
Operand positions(Rewrite& r, const Operand& input, const Pattern& table, const Shape& tokens) {
    const bool isShared = r.facts(table).rank() < 4 || r.shape(table)[0] == 1;
    if (isShared && !r.target.onlyStandard)
        return list(r, {0});
    const auto number = [&](std::int64_t n) { return r.constant(Tensor::of({n})->reshaped({})); };
    const auto size = [&](const Dim& dim) { return r.make("Reshape", {*r.sizes({dim}, {input}), list(r, {})}); };
    const Operand count = isShared ? size(tokens[1]) : r.make("Mul", {size(tokens[0]), size(tokens[1])});
    return r.make(isShared ? "Expand" : "Reshape",
                  {r.make("Range", {number(0), count, number(1)}), *r.sizes(tokens, {input})});
}

const BuiltIn<Fusion> rotaryEmbeddingFusion([] -> Fusion {
    const Pattern x = value("x");
    const Pattern cos = value("cos");
    const Pattern sin = value("sin");
    const Pattern first = partOf(x);
    const Pattern second = partOf(x);
    const Pattern negated = oneOf({op("Neg", {second}), second * -1.0});
    const Pattern rotated = op("Concat", {negated, first});
    const auto axis = [=](const Site& site) { return positionAxis(site, x, cos); };
    const auto repeats = [](const Pattern& table) {
        return succeeds([=](const Site& site) { return whyHalvesAreEqual(site.model, site[table]); });
    };
    return {.name = "rotary-embedding",
            .turn = {Turn::Blocks, 2},
            .formula = "x·cos + (−second half of x, first half of x)·sin",
            .becomes = "RotaryEmbedding",
            .pattern = x * cos + rotated * sin,
            .hallmarks = {rotated, negated, first},
            .where = {isFloat(x), hasRank(x, 4), areHalvesOf(x, first, second), sameShape(rotated, x), succeeds(axis),
                      sameShape(sin, cos), repeats(cos), repeats(sin), isNeverEmpty(x)},
            .replacement = [=](Rewrite& r) {
                // Where x has just been split into heads, the operator takes it unsplit, as attention does after it.
                const Shape& shape = r.shape(x);
                const std::size_t at = *axis(r);
                const Shape byToken{shape[0], shape[at], shape[3 - at], shape[3]};
                const Integers swap = at == 2 ? Integers{0, 2, 1, 3} : Integers{0, 1, 2, 3};
                const Shape merged{shape[0], shape[at], byToken[2] * shape[3]};
                const std::vector<View> views = r.views(x);
                const View* unsplit = sourceArranged(r.model, views, {shape, swap, merged});
                const Operand input = unsplit ? r.sourceOf(*unsplit, merged) : x;

                const Operand cosines = halfRows(r, cos);
                const Operand sines = halfRows(r, sin);
                const Operand rows = positions(r, input, cos, {shape[0], shape[at]});
                const Attribute heads{"num_heads", *byToken[2].value()};
                const Operand output =
                    r.target.onlyStandard
                        ? r.make("RotaryEmbedding", {input, cosines, sines, rows}, {heads})
                        : r.make("com.microsoft.RotaryEmbedding", {input, rows, cosines, sines}, {heads});
                r.rebuildShapeReaders();
                return unsplit ? r.arranged(output, {byToken, swap, shape}) : output;
            }};
});

} // namespace
} // namespace fuselens::fusions
