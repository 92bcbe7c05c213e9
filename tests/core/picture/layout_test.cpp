#include "core/picture/layout/layout.h"
#include "tests/support/suite.h"

#include <QRectF>

#include <random>
#include <ranges>
#include <set>

namespace fuselens::tests {
namespace {

using layout::Diagram;
using layout::Link;
using layout::Plan;

/// Each box reads the boxes that `readsOf` gives. From `gap` on, keys are 8 higher than numbers.
Diagram diagramOf(int count, const std::function<std::vector<int>(int)>& readsOf, int gap = INT_MAX) {
    Diagram diagram;
    for (int box = 0; box < count; ++box) {
        diagram.add(box < gap ? box : box + 8);
        for (const int from : readsOf(box))
            if (from >= 0 && from < box)
                diagram.link({from, box, static_cast<std::uint32_t>(from)});
    }
    return diagram;
}

QRectF rectOf(const layout::Rect& rect) {
    return {rect.x, rect.y, rect.width, rect.height};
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
        std::set<Link> drawn;
        std::map<int, std::pair<int, double>> heights;
        for (int index = 0; index < plan.segmentCount(); ++index) {
            std::vector<layout::Block> sizes;
            for (const int box : plan.boxesOf(index))
                sizes.push_back({60.0 + 10 * (box % 3), 22});
            const layout::Segment segment = arrange(plan, index, sizes, {});
            for (const auto [place, box] : std::views::enumerate(segment.boxes)) {
                QVERIFY(rectOf(segment.bounds).adjusted(-1, -1, 1, 1).contains(rectOf(box)));
                for (const layout::Rect& other : segment.boxes | std::views::take(place))
                    QVERIFY(!rectOf(box).intersects(rectOf(other)));
                heights[plan.boxesOf(index)[place]] = {index, box.y};
            }
            for (const layout::Route& route : segment.routes)
                if (route.endsAtBox)
                    drawn.insert(route.link);
        }
        QCOMPARE(std::ssize(heights), diagram.size());
        for (int box = 0; box < diagram.size(); ++box)
            for (const Link link : diagram[box].incoming)
                QVERIFY(drawn.contains(link) && heights[link.from] < heights[link.to]);
    }

    void cutsStayWhenBoxesGo() {
        const auto chain = [](int box) { return std::vector{box - 1}; };
        const Plan::Cuts cuts = Plan(diagramOf(1000, chain)).cuts();
        QCOMPARE_GT(cuts.size(), 5);
        QVERIFY(Plan(diagramOf(992, chain, 10), {}, cuts).cuts() == cuts);
    }

    void anEditTouchesOnlyTheSegmentsAroundIt() {
        Diagram diagram = diagramOf(30'000, [](int box) { return std::vector{box - 1}; });
        Plan plan(diagram);
        const Plan::Cuts cuts = plan.cuts();
        diagram.unlink({15'010, 15'011});
        diagram.remove(15'010);
        const int added = diagram.add(99'999);
        diagram.link({15'009, added, 15'009});
        diagram.link({added, 15'011, 99'999});

        QCOMPARE(plan.moveTo(diagram, {15'009, 15'010, 15'011, added}).value().size(), 5);
        QVERIFY(plan.cuts() == cuts);
        QCOMPARE(plan.placeOf(added), plan.placeOf(15'009) + 1);

        diagram.link({20'000, added, 20'000});
        QVERIFY(!plan.moveTo(diagram, {20'000, added}));
    }
};

const Suite<LayoutTest> layoutTest;

} // namespace fuselens::tests

#include "layout_test.moc"
