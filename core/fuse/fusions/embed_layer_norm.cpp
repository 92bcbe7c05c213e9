// Fuses the embedding layer of BERT-like models: two or three lookups, their sum and a LayerNormalization.
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/fuse/fusions/parts/norms.h"

namespace fuselens::fusions {
namespace {

/// Gather counts a negative id from the end, and the fused operator does not.
enum class Sign { NeverNegative, UpToCaller, MayBeNegative };

bool isAtLeast(const Model& model, ValueId id, std::int64_t bound) {
    return id && model[id].facts.elements &&
           std::ranges::all_of(*model[id].facts.elements, [&](const Dim& element) { return element.isAtLeast(bound); });
}

Sign signOfIds(const Model& model, ValueId ids) {
    const auto copied = [&](const Node& node) {
        return node.is("Cast") || model.operatorOf(node).has(trait::movesElements) ? node.input(0) : ValueId();
    };
    for (const ValueId source : chainBehind(model, ids, 16, copied)) {
        const Facts& facts = model[source].facts;
        if (facts.constant && facts.constant->isReadable())
            return std::ranges::all_of(facts.constant->numbers(), [](double id) { return id >= 0; })
                       ? Sign::NeverNegative
                       : Sign::MayBeNegative;
        const Node* node = model.producerOf(source);
        if (!node)
            return model[source].graph == Model::mainGraph ? Sign::UpToCaller : Sign::MayBeNegative;
        if (facts.fill >= 0 ||
            (node->is("Range") && isAtLeast(model, node->input(0), 0) && isAtLeast(model, node->input(2), 1)))
            return Sign::NeverNegative;
    }
    return Sign::MayBeNegative;
}

/// Adds the number of rows to each negative id.
Operand countedFromStart(Rewrite& r, const Operand& ids, const Dim& rows) {
    const auto number = [&](std::int64_t n) {
        return r.constant(Tensor::of(ElementType::Int32, {}, {static_cast<double>(n)}));
    };
    return r.make("Where", {r.make("Less", {ids, number(0)}), r.make("Add", {ids, number(rows.value().value())}), ids});
}

struct Lookup {
    Pattern table = constant("table");
    Pattern ids = value("ids");
    Pattern rows = with(op("Gather", {table, ids}), {attributeIs("axis", 0, 0)});

    Condition fits(const Pattern& gamma) const {
        return allOf({hasRank(table, 2), isReadOnlyHere(rows, true), ifMatched(table, spansLastAxisOf(gamma, table))});
    }
    /// The ids as an int32 matrix.
    Operand ids32(Rewrite& r) const {
        if (!r.has(ids))
            return {};
        const Operand narrow = r.cast(ids, ElementType::Int32);
        return r.facts(ids).rank() == 1 ? r.reshaped(narrow, {1, r.shape(ids)[0]}) : narrow;
    }
    /// The fusion's assumption covers a caller's ids only where the kernel checks them, which excludes positions.
    Operand nonNegativeIds(Rewrite& r, const Operand& int32Ids, bool isChecked) const {
        const Sign sign = r.has(ids) ? signOfIds(r.model, r[ids]) : Sign::NeverNegative;
        const bool isSafe = sign == Sign::NeverNegative || (sign == Sign::UpToCaller && isChecked);
        return isSafe ? int32Ids : countedFromStart(r, int32Ids, r.shape(table)[0]);
    }
};

Condition servesEachRow(const Pattern& positions, const Pattern& words) {
    return [=](const Site& site) {
        Shape own = site.facts(positions).shape.value_or(Shape());
        if (own.size() == 1)
            own.insert(own.begin(), 1);
        const bool fits = own.size() == 2 && (own[0] == 1 || own[0] == site.shape(words)[0]) &&
                          coincide(own[1], site.shape(words)[1]);
        return fits ? MaybeObjection() : sameShape(positions, words)(site);
    };
}

const BuiltIn<Fusion> embedLayerNormFusion([] -> Fusion {
    const Lookup word;
    const Lookup position;
    const Lookup segment;
    const Pattern gamma = value("scale");
    const Pattern beta = value("shift");
    const Pattern total =
        oneOf({addOrSum(word.rows + segment.rows, position.rows), addOrSum(word.rows + position.rows, segment.rows),
               addOrSum(position.rows + segment.rows, word.rows), addOrSum(word.rows, position.rows)});
    const auto skipNorm = [&](const Pattern& x, const Pattern& skip) {
        return msOp("SkipLayerNormalization", {x, skip, gamma, beta});
    };
    const Pattern norm =
        oneOf({op("LayerNormalization", {total, gamma, beta}), skipNorm(word.rows + segment.rows, position.rows),
               skipNorm(word.rows + position.rows, segment.rows), skipNorm(word.rows, position.rows)});
    return {.name = "embed-layer-norm",
            .phase = Phase::Extensions,
            .formula = "LayerNormalization(words[ids] + positions[ids] + segments[ids])",
            .becomes = "EmbedLayerNormalization",
            .assumes = "no id is negative: Gather counts those from the end, and the fused operator fails",
            .pattern = norm,
            .where = {word.fits(gamma), position.fits(gamma), segment.fits(gamma), hasRank(word.ids, 2),
                      sameShape(segment.ids, word.ids), servesEachRow(position.ids, word.ids),
                      normalizesLastAxis(norm, word.rows), givesNothingElse(norm, 3), isConstant(gamma),
                      isConstantVectorFor(beta, word.table)},
            .replacement = [=](Rewrite& r) {
                const std::array ids{word.ids32(r), segment.ids32(r), position.ids32(r)};
                const Operand normed = r.make("com.microsoft.EmbedLayerNormalization",
                                              {word.nonNegativeIds(r, ids[0], true),
                                               segment.nonNegativeIds(r, ids[1], true),
                                               word.table,
                                               position.table,
                                               segment.table,
                                               gamma,
                                               beta,
                                               {},
                                               position.nonNegativeIds(r, ids[2], false)},
                                              {epsilonOf(r.node(norm)), {"mask_index_type", 0}});
                r.replaceIfRead(2, r.has(total) ? r[total] : r.node(norm).output(3));
                r.rebuildShapeReaders();
                return normed;
            }};
});

} // namespace
} // namespace fuselens::fusions
