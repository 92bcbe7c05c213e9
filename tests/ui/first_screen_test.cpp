// The overview as the window shows it: on opening, in each layout, and with the figures of a run.
#include "tests/support/driver.h"
#include "ui/panels/graph_view.h"

#include <QApplication>
#include <QSettings>

namespace fuselens::tests {
namespace {

/// A chain of modules, no two of them alike.
Path towerOf(int modules) {
    const std::array ops{"Relu", "Tanh", "Abs", "Sin", "Exp"};
    std::string nodes;
    for (int index = 0; index < 3 * modules; ++index)
        nodes += std::format("[\"/stage.{}/n{}\"] v{} = {}(v{})\n", index / 3, index, index + 1,
                             ops.at(index / 3 % ops.size()), index);
    return writeFile(scratchFile("tower.onnxtxt"),
                     modelText(std::format("g (float[n] v0) => (float[n] v{}) {{ {} }}", 3 * modules, nodes)));
}

QStringList wireLabelsOf(const ui::Scene& scene) {
    QStringList labels;
    for (const ui::Scene::PlacedBand& placed : scene.bands())
        for (const ui::Wire& wire : placed.band->wires)
            if (!wire.label.isNull())
                labels.append(wire.shape);
    return labels;
}

bool isWholeAndReadable(const ui::Canvas& canvas) {
    return canvas.visibleArea().contains(canvas.scene().bounds()) && canvas.zoom() > 0.7;
}

} // namespace

class FirstScreenTest : public QObject {
    Q_OBJECT

private slots:
    void cleanup() { QSettings().remove("layout"); }

    void onlyALargeModelOpensInTheOverview() {
        Driver user({1280, 720});
        user.openToFirstScreen(bert);
        QVERIFY(user.titles().contains("▸ attention") && !user.titles().contains("Erf"));
        QVERIFY(isWholeAndReadable(user.canvas()));
        QVERIFY(user.rowsOf("▸ attention").front().contains(QRegularExpression(R"(^[\d.]+k params · [\d.]+ kB$)")));
        user.openToFirstScreen(towerOf(3));
        QCOMPARE(user.titles().size(), 9 + 2);
    }

    void aMatchAndAHitAreRevealedInTheOverview() {
        Driver user;
        user.openToFirstScreen(bert);
        const Model model = user.document().model();
        for (const char* fusion : {"gelu", "attention"}) {
            user.clickRow(qt(user.finding(fusion, 1).label(model)));
            for (const NodeId id : user.document().selection().finding()->nodes)
                if (const ui::Scene::Spot spot = user.canvas().scene().spotOf(id))
                    QVERIFY2(!spot.card->isFold(), model.label(id).c_str());
        }
        user.openToFirstScreen(bert);
        user.press(QKeySequence::Find);
        user.type("softmax");
        QTRY_COMPARE(user.text("hits"), "2 hits");
        user.press(Qt::Key_Return);
        const ui::Scene::Spot hit = user.canvas().scene().spotOf(user.document().selection().items().node);
        QCOMPARE(hit.card->title, "Softmax");
        QVERIFY(user.canvas().visibleArea().contains(hit.rect));
    }

    void aTallOverviewContinuesInColumns() {
        Driver user({1280, 720});
        user.openToFirstScreen(towerOf(20));
        QCOMPARE_GT(user.canvas().scene().bands().size(), 1);
        QVERIFY(isWholeAndReadable(user.canvas()));
        user.clickOn("stage.19");
        QCOMPARE(user.document().selection().items().group.size(), 3);
        user.press(Qt::Key_Return);
        QVERIFY(user.titles().contains("Exp"));

        user.openToFirstScreen(towerOf(20));
        user.pick("vlv");
        QCOMPARE(user.canvas().scene().bands().size(), 1);
    }

    void theFirstModelOfAWindowIsFittedToo() {
        QSettings().setValue("layout", "vertical");
        Driver user({1280, 720});
        user.openToFirstScreen(towerOf(16));
        QVERIFY(user.canvas().visibleArea().contains(user.canvas().scene().bounds()));
    }

    void aQuantizedLayerIsOneCardThatOpens() {
        Driver user;
        user.open(writeFile(scratchFile("m.onnxtxt"), modelText(R"(g (float[1, 2] x) => (float[1, 2] y)
            <int8[2, 2] w = {1, 2, 3, 4}, float ws = {0.5}> {
            codes, scale, zero = DynamicQuantizeLinear(x) s = Mul(scale, ws) p = MatMulInteger(codes, w, zero)
            f = Cast<to = 1>(p) y = Mul(f, s) })")));
        const QStringList folded{"x", "▸ MatMulInteger", "y"};
        QCOMPARE(user.titles(), folded);
        QCOMPARE(user.canvas().scene().spotOf(producerOf(user.document().model(), "p")).card->precision, "int8");
        user.clickOn("MatMulInteger");
        user.press(Qt::Key_Return);
        QVERIFY(user.titles().contains("DynamicQuantizeLinear") && user.titles().contains("Cast"));
        user.clickOn("▾ MatMulInteger");
        QCOMPARE(user.titles(), folded);
        user.pick("vsl");
        QCOMPARE(user.titles().size(), 5 + 2);
        user.pick("vsl");
    }

    void applyAllShowsTheWholeOverviewAgain() {
        Driver user;
        user.openToFirstScreen(bert);
        user.press(Qt::Key_N);
        user.press(QKeySequence::ZoomIn);
        QVERIFY(!user.canvas().isFitted());
        user.clickButton("Apply all");
        QVERIFY(user.canvas().visibleArea().contains(user.canvas().scene().bounds()));
    }

    void sharesOfTheTimeNeedNoNewSnapshot() {
        Driver user;
        user.openToFirstScreen(bert);
        auto& graph = user.widget<ui::GraphView>("Graph");
        const ui::SnapshotPtr snapshot = user.document().snapshot();
        const ui::Scene::Spot fold = graph.scene().spotAt(graph.toScene(user.find("▸ attention")));
        const QImage plain = graph.grab().toImage();
        Driver::waitUntil("the times", [&] { return !graph.marks().timeShares.empty(); });
        const double share = graph.marks().timeShares.at(fold.card->item.key);
        QVERIFY(share > 0 && share < 1);
        QVERIFY(user.document().snapshot() == snapshot && !graph.marks().isExclusive && graph.marks().tints.empty());
        QVERIFY(graph.grab().toImage() != plain);

        user.applyRow("gelu");
        QVERIFY(!graph.overlay().timeShares);
    }

    void aHorizontalLayoutIsWalkedSidewaysAndRemembered() {
        {
            Driver user;
            user.open(bert);
            user.pick("vlh");
        }
        Driver user;
        user.open(bert);
        const ui::Canvas& graph = user.canvas();
        QCOMPARE_GT(graph.scene().bounds().width(), 5 * graph.scene().bounds().height());
        auto& minimap = user.widget<QWidget>("Minimap");
        QTRY_COMPARE_GT(minimap.width(), 5 * minimap.height());
        const double left = graph.visibleArea().left();
        QTest::mouseClick(&minimap, Qt::LeftButton);
        QCOMPARE_GT(graph.visibleArea().left(), left + 1000);
        user.press(Qt::Key_Home);
        QCOMPARE_LT(graph.visibleArea().left(), 1);

        user.open(towerOf(1));
        user.clickNode(producerOf(user.document().model(), "v1"));
        user.press(Qt::Key_Right);
        user.press(Qt::Key_Right);
        user.press(Qt::Key_Left);
        QVERIFY(user.document().selection().items().node == producerOf(user.document().model(), "v2"));
    }

    void wiresCarryTheShapesOfARunUntilTheModelChanges() {
        Driver user;
        user.open(writeFile(scratchFile("m.onnxtxt"), modelText(R"(g (float[n, 2] x) => (int32[n, 2] y) {
            i = Identity(x) r = Relu(i) y = Cast<to = 6>(r) })")));
        QCOMPARE(wireLabelsOf(user.canvas().scene()), QStringList(4, "n×2"));
        const auto run = [&](const char* keys) {
            user.press(QKeySequence(keys));
            user.clickButton("Run", QApplication::activeModalWidget());
        };
        run("Ctrl+T");
        const QString labels = wireLabelsOf(user.canvas().scene()).join(", ");
        QVERIFY2(labels.contains(QRegularExpression(R"(^float32 (\d+×2), \1, \1, int32 \1$)")), qUtf8Printable(labels));
        QTest::mouseClick(&user.widget<QWidget>("Close Run"), Qt::LeftButton);
        user.settle();
        QCOMPARE(wireLabelsOf(user.canvas().scene()), QStringList(4, "n×2"));
        run("Ctrl+I");
        VERIFY_CONTAINS(wireLabelsOf(user.canvas().scene()).join(", "), "int32");
        user.document().editor().perform(applyAll());
        user.settle();
        QCOMPARE(wireLabelsOf(user.canvas().scene()), QStringList(3, "n×2"));
    }
};

const Suite<FirstScreenTest> firstScreenTest;

} // namespace fuselens::tests

#include "first_screen_test.moc"
