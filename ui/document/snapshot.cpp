#include "ui/document/snapshot.h"

#include "core/picture/outline/wording.h"

namespace fuselens::ui {

Snapshot::Snapshot(Revision next, const std::vector<const Fusion*>& fusions, Viewpoint shown, const Snapshot* earlier,
                   const Progress& progress, const FindingTree::Counts& applied)
    : revision(std::move(next)), viewpoint(std::move(shown)),
      survey(revision, fusions, earlier ? &earlier->survey : nullptr, progress), tree(survey, applied),
      scene(revision.model, viewpoint, earlier && continues(*earlier) ? &earlier->scene : nullptr,
            {.survey = &survey, .progress = progress}) {}

std::string Snapshot::placeOf(const Finding& finding) const {
    constexpr int reach = 12;
    const FindingTree::Row row = tree.rowOf(finding);
    const auto siblings = tree.branch(row.parent).findings;
    const auto nodeOf = [this](const Finding* one) { return revision.model[one->key.result].producer; };
    std::vector others{nodeOf(siblings.front()), nodeOf(siblings.back())};
    others.append_range(siblings | std::views::take(row.placeInParent + reach) |
                        std::views::drop(std::max(0, row.placeInParent - reach)) | std::views::transform(nodeOf));
    return fuselens::placeOf(revision.model, nodeOf(&finding), others);
}

bool Snapshot::continues(const Snapshot& other) const {
    return &revision.model.source() == &other.revision.model.source() && viewpoint.resembles(other.viewpoint);
}

} // namespace fuselens::ui
