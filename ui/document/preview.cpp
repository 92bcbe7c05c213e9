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
        const double tolerance = coarseness >= 3 && !change.parts.empty() && room.height() < 700 ? 1.4 : 1;
        if (coarseness == Sides::coarsest ||
            (size.width() <= room.width() * tolerance && size.height() <= room.height() * tolerance))
            return preview;
    }
}

} // namespace fuselens::ui
