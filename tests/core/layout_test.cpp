#include "core/layout/layout.h"
#include "tests/support/suite.h"

#include <QRectF>

#include <random>
#include <ranges>
#include <set>

namespace fuselens::tests {
namespace {

using namespace layout;

/// Each box reads the boxes that `readsOf` gives.
Diagram diagramOf(int count, const std::function<std::vector<int>(int)>& readsOf) {
    Diagram diagram;
    for (int box = 0; box < count; ++box) {
        diagram.boxes.push_back({static_cast<std::uint32_t>(box)});
        for (const int from : readsOf(box))
            if (from >= 0 && from < box)
                diagram.links.push_back({from, box, static_cast<std::uint32_t>(from)});
    }
    return diagram;
}

QRectF rectOf(const Rect& rect) {
    return {rect.x, rect.y, rect.width, rect.height};
}

std::vector<std::uint32_t> cutsOf(const Plan& plan) {
    return plan.segments |
           std::views::transform([&](const auto& boxes) { return plan.diagram.boxes[boxes.back()].key; }) |
           std::ranges::to<std::vector>();
}

} // namespace

class LayoutTest : public QObject {
    Q_OBJECT

private slots:
    void boxesAreApartAndNoLinkIsLost_data() {
        QTest::addColumn<Diagram>("diagram");
        std::minstd_rand random(1); // NOLINT(bugprone-random-generator-seed): tests repeat
        QTest::newRow("one box") << diagramOf(1, [](int) { return std::vector<int>(); });
        QTest::newRow("long chain") << diagramOf(30'000, [](int box) { return std::vector{box - 1}; });
        QTest::newRow("residuals and a mask") << diagramOf(
            2000, [](int box) { return box % 20 == 0 ? std::vector{box - 1, box - 20, 1} : std::vector{box - 1}; });
        QTest::newRow("many readers") << diagramOf(2000, [](int) { return std::vector{0}; });
        QTest::newRow("tangle") << diagramOf(400, [&](int box) {
            return std::vector{box - 1 - static_cast<int>(random() % 4), box - 5 - static_cast<int>(random() % 60)};
        });
    }

    void boxesAreApartAndNoLinkIsLost() {
        QFETCH(Diagram, diagram);
        const Plan plan(diagram);
        std::set<int> drawn;
        std::map<int, std::pair<int, double>> heights;
        for (int index = 0; index < std::ssize(plan.segments); ++index) {
            std::vector<Size> sizes;
            for (const int box : plan.segments[index])
                sizes.push_back({60.0 + 10 * (box % 3), 22});
            const Segment segment = arrange(plan, index, sizes, 36);
            for (const auto [place, box] : std::views::enumerate(segment.boxes)) {
                QVERIFY(rectOf(segment.bounds).adjusted(-1, -1, 1, 1).contains(rectOf(box)));
                for (const Rect& other : segment.boxes | std::views::take(place))
                    QVERIFY(!rectOf(box).intersects(rectOf(other)));
                heights[plan.segments[index][place]] = {index, box.y};
            }
            for (const Route& route : segment.routes)
                if (route.endsAtBox)
                    drawn.insert(route.link);
        }
        QCOMPARE(heights.size(), diagram.boxes.size());
        QCOMPARE(drawn.size(), diagram.links.size());
        for (const Diagram::Link& link : diagram.links)
            QVERIFY(heights[link.from] < heights[link.to]);
    }

    void cutsStayWhenBoxesGo() {
        const auto chain = [](int box) { return std::vector{box - 1}; };
        const auto cuts = cutsOf(Plan(diagramOf(1000, chain)));
        Diagram shorter = diagramOf(992, chain);
        for (Diagram::Box& box : shorter.boxes | std::views::drop(10))
            box.key += 8;
        QCOMPARE_GT(cuts.size(), 5);
        QCOMPARE(cutsOf(Plan(shorter, cuts)), cuts);
    }
};

const bool registered = registerSuite<LayoutTest>();

} // namespace fuselens::tests

#include "layout_test.moc"
