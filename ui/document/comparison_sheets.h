#pragma once

#include "core/compare/diff/difference.h"
#include "ui/canvas/marks.h"

namespace fuselens::ui {

/// One graph of each of two models, with what was removed, added and changed marked.
inline std::array<Sheet, 2> comparisonSheets(const std::array<Model, 2>& models, const Difference& difference,
                                             std::array<GraphId, 2> graphs, const Progress& progress = {}) {
    const auto sheetOf = [&](std::size_t side, std::vector<NodeId> Difference::Entry::* nodes, const Marks::Tint& own) {
        const Model& model = models.at(side);
        const GraphId graph = graphs.at(side);
        Sheet sheet{
            Scene(Outline(model, {.graph = graph, .details = {.shapeArithmetic = true}}), {.progress = progress}),
            {.isExclusive = true}};
        for (const Difference::Entry& entry : difference.entries)
            for (const NodeId node : entry.*nodes)
                sheet.marks.tint(sheet.scene.spotOf(node),
                                 entry.kind == Difference::Entry::Kind::Changed ? Marks::Tint{theme::doubt, "≠"} : own);
        return sheet;
    };
    return {sheetOf(0, &Difference::Entry::first, {theme::removed, "−"}),
            sheetOf(1, &Difference::Entry::second, {theme::added, "+"})};
}

} // namespace fuselens::ui
