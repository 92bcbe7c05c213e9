#include "core/fuse/fusions/parts/rotation.h"

namespace fuselens::patterns {

Pattern Rotation::joined(const Pattern& a, const Pattern& b) {
    return op("Concat", {oneOf({a, opWith(trait::keepsOrder, {a})}), oneOf({b, opWith(trait::keepsOrder, {b})})});
}

MaybeObjection Rotation::pairsUp(const Site& site) const {
    if (MaybeObjection objection = arePairsOf(x, first, second, pairing(site))(site))
        return objection;
    Shape part = site.shape(first);
    Shape both = site.shape(x);
    if (pairing(site) == Pairing::Neighbours) {
        both.back() = part.back();
        both.emplace_back(2);
        part.emplace_back(1);
    }
    const Node& concat = site.node(join(site));
    if (site.facts(join(site)).shape == both && site.model[concat.inputs[0]].facts.shape == part &&
        site.model[concat.inputs[1]].facts.shape == part)
        return sameShape(rotated, x)(site);
    return no(site[join(site)], "{} must join the two along the last axis", site.nodeName(join(site)));
}

/// The axis of `x`, 1 or 2, that counts positions. The tables vary along it, and are the same for all heads.
std::expected<std::size_t, Objection> Rotation::positionAxis(const Site& site) const {
    const Shape& shape = site.shape(site.has(narrow) ? first : x);
    Shape own = site.facts(cos).shape.value_or(unknownShape(4));
    own.insert(own.begin(), std::max(4 - std::ssize(own), 0Z), 1);
    for (const std::size_t axis : {2, 1})
        if (own.size() == 4 && (own[0] == 1 || own[0] == shape[0]) && coincide(own[axis], shape[axis]) &&
            own[3 - axis] == 1 && shape[3 - axis].value() && own[3] == shape[3])
            return axis;
    return std::unexpected(unknown(site[cos], "{} is {}, and must have one row for each position of {}, which is {}",
                                   site.name(cos), site.facts(cos).text(), site.name(x), shapeText(site.shape(x))));
}

std::vector<Condition> Rotation::conditions() const {
    const auto repeats = [*this](const Pattern& table) {
        return succeeds([=, *this](const Site& site) {
            return site.has(narrow) ? std::vector<NodeId>() : provePairsEqual(site.model, site[table], pairing(site));
        });
    };
    return {isFloat(x),
            hasRank(x, 4),
            [*this](const Site& site) { return pairsUp(site); },
            succeeds([*this](const Site& site) { return positionAxis(site); }),
            sameShape(sin, cos),
            repeats(cos),
            repeats(sin),
            isNeverEmpty(x)};
}

bool isFrontOf(const Site& site, ValueId front, ValueId whole, ValueId rest) {
    const Node* cut = site.model.producerOf(front);
    const auto& shape = site.model[whole].facts.shape;
    if (!cut || !(cut->is("Slice") || cut->is("Split")) || cut->input(0) != whole ||
        cut->graph != site.model[rest].graph || !shape || shape != site.model[site.result].facts.shape)
        return false;
    const auto first = strideOfPart(site.model, front);
    return first && *first == Stride{0, first->count} &&
           strideOfPart(site.model, rest) == Stride{first->count, shape->back().value().value_or(0) - first->count};
}

/// The table as a matrix with one element of each pair, which is half as wide as x.
Operand Rotation::halfRows(Rewrite& r, const Pattern& table) const {
    const std::int64_t half = *r.shape(first).back().value();
    Operand rows = table;
    if (!r.has(narrow)) {
        r.premises.append_range(*provePairsEqual(r.model, r[table], pairing(r)));
        const bool areHalves = pairing(r) == Pairing::Halves;
        rows = r.make("Slice", {table, r.ints({0}), r.ints({areHalves ? half : 2 * half}),
                                r.ints({*r.facts(table).rank() - 1}), areHalves ? Operand() : r.ints({2})});
    }
    return r.make("Reshape", {rows, r.ints({-1, half})});
}

/// The position ids, which pick a row of the tables for each token. ONNX Runtime's operator also takes just the first.
Operand Rotation::positions(Rewrite& r, const Operand& input, const Shape& tokens) const {
    const bool isShared = r.facts(cos).rank() < 4 || r.shape(cos)[0] == 1;
    if (isShared && !r.target.onlyStandard)
        return r.ints({0});
    const auto number = [&](std::int64_t n) { return r.constant(Tensor::of({n})->reshaped({})); };
    const auto size = [&](const Dim& dim) { return r.make("Reshape", {*r.sizes({dim}, {input}), r.ints({})}); };
    const Operand count = isShared ? size(tokens[1]) : r.make("Mul", {size(tokens[0]), size(tokens[1])});
    return r.make(isShared ? "Expand" : "Reshape",
                  {r.make("Range", {number(0), count, number(1)}), *r.sizes(tokens, {input})});
}

Operand Rotation::make(Rewrite& r, const Pattern& whole) const {
    // If x has just been split into heads, the operator takes it unsplit, as the attention after it does.
    const Shape& shape = r.shape(whole);
    const std::size_t at = *positionAxis(r);
    const Shape byToken{shape[0], shape[at], shape[3 - at], shape[3]};
    const Integers swap = at == 2 ? Integers{0, 2, 1, 3} : Integers{0, 1, 2, 3};
    const Shape merged{shape[0], shape[at], byToken[2] * shape[3]};
    const std::vector<View> views = r.views(whole);
    const View* unsplit = sourceArranged(r.model, views, {shape, swap, merged});
    const Operand input = unsplit ? r.sourceOf(*unsplit, merged) : whole;

    const Operand cosines = halfRows(r, cos);
    const Operand sines = halfRows(r, sin);
    const Operand rows = positions(r, input, {shape[0], shape[at]});
    std::vector<Attribute> attributes{{"num_heads", *byToken[2].value()}};
    attributes.push_back({"interleaved", pairing(r) == Pairing::Neighbours ? 1 : 0}); // OpenVINO knows no default
    if (r[whole] != r[x]) {
        attributes.push_back({"rotary_embedding_dim", *r.shape(x).back().value()});
        r.premises.push_back(r.nodeId(x));
    }
    const Operand output = r.target.onlyStandard
                               ? r.make("RotaryEmbedding", {input, cosines, sines, rows}, attributes)
                               : r.make("com.microsoft.RotaryEmbedding", {input, rows, cosines, sines}, attributes);
    r.rebuildShapeReaders();
    Shape wanted = shape;
    if (r.model[r.result].facts.rank() == 5) {
        wanted.back() = shape.back() / 2;
        wanted.emplace_back(2);
    }
    return unsplit ? r.arranged(output, {byToken, swap, wanted}) : r.reshaped(output, wanted);
}

} // namespace fuselens::patterns
