#include "ui/panels/heat.h"

#include <algorithm>
#include <cmath>

namespace fuselens::ui {

QColor Heat::colourAt(double strength) {
    return theme::mix(theme::unchanged, theme::removed, static_cast<float>(std::clamp(strength, 0.0, 1.0)));
}

Heat Heat::ofShares(std::vector<std::pair<NodeId, double>> nodes) {
    const double total = std::ranges::fold_left(nodes | std::views::values, 0.0, std::plus());
    return {std::move(nodes), Fold::Sum, [total](double part) {
                const double percent = 100 * part / total;
                return percent >= 0.1 ? QString("%1%").arg(percent, 0, 'f', percent < 10 ? 1 : 0) : "";
            }};
}

void Heat::mark(Marks& marks, const Scene& scene) const {
    std::unordered_map<int, double> byItem;
    for (const auto& [node, number] : nodes)
        if (const Scene::Spot spot = scene.outline().model().has(node) ? scene.spotOf(node) : Scene::Spot())
            byItem[spot.item] = fold == Fold::Sum ? byItem[spot.item] + number : std::max(byItem[spot.item], number);
    // The largest last, so that it gives its band's colour.
    std::vector<std::pair<int, double>> items(std::from_range, byItem);
    std::ranges::sort(items, {}, &std::pair<int, double>::second);
    for (const auto& [item, number] : items)
        marks.tint(scene.spotOf(item),
                   {colourAt(strength ? strength(number) : std::sqrt(number / std::max(items.back().second, 1e-30))),
                    label(number)});
    marks.isExclusive = true;
}

} // namespace fuselens::ui
