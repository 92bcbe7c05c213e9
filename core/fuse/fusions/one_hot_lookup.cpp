// Replaces the product of one-hot rows and a table by a Gather from that table.
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/model/graph/elements.h"

namespace fuselens::fusions {

const BuiltIn<Fusion> oneHotLookupFusion([] -> Fusion {
    const Pattern ids = computed("ids");
    const Pattern range = constant("range");
    const Pattern table = constant("table");
    const Pattern lookup = op("MatMul", {op("Cast", {op("Equal", {ids, range})}), table});
    const auto countsRows = [=](const Site& site) -> MaybeObjection {
        const Tensor& numbers = *site.facts(range).constant;
        const std::int64_t rows = site.facts(table).constant->dims[0];
        if (site.facts(ids).rank() >= std::ssize(numbers.dims) && rows > 1 && numbers.count() == rows &&
            numbers.dims.back() == rows && site.shape(ids).back() == 1 &&
            std::ranges::equal(numbers.integers(), std::views::iota(0Z, rows)))
            return {};
        return no(site[range], "each id must be compared with 0, 1, 2 and so on, up to the last row of {}",
                  site.name(table));
    };
    const auto isFinite = [=](const Site& site) {
        const Tensor& rows = *site.facts(table).constant;
        return Statistics::of(rows).finite == rows.count()
                   ? MaybeObjection()
                   : no(site[table], "{} must be finite, since the product reads all of it", site.name(table));
    };
    return {.name = "one-hot-lookup",
            .phase = Phase::Leftovers,
            .formula = "(ids = [0, 1, 2, …]) · table",
            .becomes = "Gather",
            .pattern = lookup,
            .where = {hasType(ids, {ElementType::Int32, ElementType::Int64}), isFloat(table), hasRank(table, 2),
                      isReadable(range), isReadable(table), countsRows, isReadOnlyHere(table), isFinite},
            .replacement = [=](Rewrite& r) {
                // An id outside the table gives zeros. Clipping sends it to a further, last row of zeros.
                const TensorPtr rows = r.facts(table).constant;
                const TensorPtr padded = Tensor::computed(rows->type, {rows->dims[0] + 1, rows->dims[1]}, {rows}, [=] {
                    return rows->bytes() + std::string(rows->byteCount() / rows->dims[0], '\0');
                });
                const auto bound = [&](std::int64_t id) {
                    return r.constant(Tensor::of(r.facts(ids).type, {}, {static_cast<double>(id)}));
                };
                const Operand flat = r.reshaped(ids, Shape(r.shape(ids).begin(), r.shape(ids).end() - 1));
                const Operand clipped =
                    r.makeNode({.op = "Clip", .opset = 12}, {flat, bound(-1), bound(rows->dims[0])});
                return r.make("Gather", {r.constant(padded), clipped});
            }};
});

} // namespace fuselens::fusions
