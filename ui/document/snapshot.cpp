#include "ui/document/snapshot.h"

namespace fuselens::ui {

Snapshot::Snapshot(Revision next, const std::vector<const Fusion*>& fusions, Viewpoint shown, const Snapshot* earlier,
                   const Progress& progress)
    : revision(std::move(next)), viewpoint(std::move(shown)),
      survey(revision, fusions, earlier ? &earlier->survey : nullptr, progress),
      scene(revision.model, viewpoint, earlier && continues(*earlier) ? &earlier->scene : nullptr,
            {.graph = viewpoint.graph, .survey = &survey, .progress = progress}) {}

bool Snapshot::continues(const Snapshot& other) const {
    return &revision.model.source() == &other.revision.model.source() && viewpoint.resembles(other.viewpoint);
}

} // namespace fuselens::ui
