#include "ui/document/preview.h"

namespace fuselens::ui {

Preview::Preview(const Change& change, int coarseness, const Viewpoint& viewpoint) : coarseness(coarseness) {
    const std::array scenes = Scene::beforeAndAfter(change, Sides(change, coarseness, viewpoint));
    sheets = {Sheet{scenes[0]}, Sheet{scenes[1]}};
}

Preview Preview::fitting(const Change& change, QSizeF room, const Details& details) {
    for (int coarseness = Sides::finestFor(change);; ++coarseness) {
        Preview preview(change, coarseness, {.details = details});
        const QSizeF size = preview.sheets[0].scene.bounds().size() * theme::readableZoom;
        // In a small window, a fusion's parts say more than larger text does.
        const double tolerance = coarseness >= 3 && !change.parts[0].empty() && room.height() < 700 ? 1.4 : 1;
        if (coarseness == Sides::coarsest ||
            (size.width() <= room.width() * tolerance && size.height() <= room.height() * tolerance))
            return preview;
    }
}

std::array<Sheet, 2> comparisonSheets(const std::array<Model, 2>& models, const Difference& difference,
                                      std::array<GraphId, 2> graphs, const Progress& progress) {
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
