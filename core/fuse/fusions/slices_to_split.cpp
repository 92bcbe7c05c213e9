// Replaces the Slices that partition one axis of a tensor by one Split.
#include "core/fuse/fusions/parts/fusion_file.h"

namespace fuselens::fusions {
namespace {

/// The range that a Slice of one axis takes, in steps of 1.
struct Piece {
    ValueId value;
    std::size_t axis = 0;
    std::int64_t start = 0;
    std::int64_t length = 0;

    static std::optional<Piece> of(const Model& model, const Node& node) {
        const auto strides = node.is("Slice") && !node.hasReferences() && node.output(0)
                                 ? stridesOfSlice(node, model.inputFacts(node))
                                 : std::nullopt;
        if (!strides || strides->size() != 1)
            return {};
        const auto& [axis, stride] = *strides->begin();
        return stride.step == 1 && stride.count > 0
                   ? std::optional(Piece{node.output(0), axis, stride.first, stride.count})
                   : std::nullopt;
    }
};

/// The pieces from `first`, at the start of its axis, to the end. Empty if there is a gap.
std::vector<Piece> piecesFrom(const Model& model, ValueId first) {
    constexpr std::int64_t mostReaders = 256;
    const Node& slice = *model.producerOf(first);
    const Facts& whole = model[slice.input(0)].facts;
    const auto start = Piece::of(model, slice);
    if (!start || start->start > 0 || whole.elements || whole.constant ||
        model.hasMoreUsesThan(slice.input(0), mostReaders))
        return {};
    std::map<std::pair<std::int64_t, ValueId>, Piece> byStart;
    for (const Use use : model.usesOf(slice.input(0)))
        if (const auto piece = Piece::of(model, model[use.node]);
            piece && use.input == 0 && piece->axis == start->axis && model[use.node].graph == slice.graph)
            byStart[{piece->start, piece->value}] = *piece;
    std::vector pieces{*start};
    std::int64_t end = start->length;
    for (const Piece& piece : byStart | std::views::values)
        if (piece.start == end) {
            pieces.push_back(piece);
            end += piece.length;
        }
    return (*whole.shape)[start->axis] == end ? pieces : std::vector<Piece>();
}

const BuiltIn<Fusion> slicesToSplitFusion([] -> Fusion {
    return {.name = "slices-to-split",
            .phase = Phase::Leftovers,
            .formula = "Slices that cover one axis, without gap or overlap",
            .becomes = "Split",
            .isMinor = true,
            .pattern = suchThat(openOp("Slice", {computed("x")}),
                                [](const Site& site, ValueId id) { return piecesFrom(site.model, id).size() > 1; }),
            .replacement = [](Rewrite& r) {
                const std::vector<Piece> pieces = piecesFrom(r.model, r.result);
                const Operand first = r.makeWithLists(
                    {{.op = "Split", .attributes = {{"axis", static_cast<std::int64_t>(pieces.front().axis)}}},
                     {r.model.producerOf(r.result)->input(0)}},
                    {{"split", Integers(std::from_range, pieces | std::views::transform(&Piece::length))}});
                for (const auto [index, piece] : std::views::enumerate(pieces) | std::views::drop(1))
                    r.replaceWithOutput(index, piece.value);
                return first;
            }};
});

} // namespace
} // namespace fuselens::fusions
