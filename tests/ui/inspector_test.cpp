#include "core/files/npy.h"
#include "tests/support/driver.h"
#include "ui/window/compare_window.h"

#include <QAccessible>
#include <QComboBox>
#include <QHeaderView>
#include <QSplitter>
#include <QSplitterHandle>
#include <QTextBrowser>
#include <QTreeView>

namespace fuselens::tests {

namespace {

Path modelFile(const std::string& graph) {
    return writeFile(scratchFile("m.onnxtxt"), graph.starts_with('<') ? graph : modelText(graph));
}

const std::string fork = R"(g (float[4] x) => (float[4] y) <float[4] w = {1, 0, -3, 8}, float top = {6}> {
    [start] a = Mul(x, w)
    [left] l = Relu(a)
    [right] r = Clip(a, , top)
    [end] y = Add(l, r) })";

std::string selected(Driver& user) {
    const ui::SelectedItems& picked = user.document().selection().items();
    if (picked.value)
        return user.document().model()[picked.value].name;
    return picked.node ? user.document().model().label(picked.node) : "";
}

void clickProducer(Driver& user, const std::string& value) {
    user.clickNode(producerOf(user.document().model(), value));
}

void doubleClick(Driver& user, NodeId node) {
    user.clickNode(node);
    QTest::mouseDClick(&user.canvas(), Qt::LeftButton, {}, user.scrollTo(node));
    user.settle();
}

NodeId firstOf(Driver& user, const std::string& op) {
    const Model& model = user.document().model();
    auto nodes = model.nodes();
    return *std::ranges::find(nodes, op, [&](NodeId id) { return model[id].op; });
}

} // namespace

class InspectorTest : public QObject {
    Q_OBJECT

private slots:
    void searchMarksAllHitsAndStepsThroughThem() {
        Driver user;
        user.open(bert);
        user.press(QKeySequence::Find);
        user.type("softmax");
        QTRY_COMPARE(user.text("hits"), "2 hits");
        QTRY_COMPARE(user.canvas().marks().hits.size(), 2);
        user.press(Qt::Key_Return);
        user.press(Qt::Key_F3);
        QCOMPARE(user.text("hits"), "2 of 2");
        VERIFY_CONTAINS(qt(selected(user)), "layer.1");
        QVERIFY(user.canvas().visibleArea().contains(
            user.canvas().scene().spotOf(user.document().selection().items().node).rect));
        user.press(QKeySequence("Shift+F3"));
        VERIFY_CONTAINS(qt(selected(user)), "layer.0");

        user.press(QKeySequence::Find);
        user.type("word_embeddings.weight");
        QTRY_COMPARE(user.text("hits"), "1 hit");
        user.press(Qt::Key_Return);
        TRY_CONTAINS(user.text("Properties"), "3168 elements");
    }

    void propertiesLeadToTensorsAndDocumentation() {
        Driver user;
        user.open(modelFile(fork));
        TRY_CONTAINS(user.text("Properties"), "5 in 20 bytes");
        clickProducer(user, "r");
        TRY_CONTAINS(user.text("Properties"), "min\nomitted\nmax\ntop");
        VERIFY_CONTAINS(user.text("Properties"), "limits the given input");
        clickProducer(user, "a");
        TRY_CONTAINS(user.text("Properties"), "start");
        user.clickLink("w");
        TRY_CONTAINS(user.text("Properties"), "-3 to 8");
        VERIFY_CONTAINS(user.text("Properties"), "1 zero, 0 NaN, 0 infinite");
        VERIFY_CONTAINS(user.text("Properties"), "1, 0, -3, 8");
        VERIFY_CONTAINS(user.widget<QTextBrowser>("Properties").toHtml(), "<img");
        const Path array = scratchFile("w.npy");
        user.clickLink("Save as .npy");
        user.chooseFile(array);
        QCOMPARE(readNpy(array)->numbers(), std::vector<double>({1, 0, -3, 8}));
        user.clickLink("start");
        QCOMPARE(selected(user), "start");
    }

    void theSummaryCountsBeforeAndAfter() {
        Driver user;
        user.open(bert);
        user.clickButton("Apply all");
        TRY_CONTAINS(user.text("Properties"), "2 → 0\nErf");
    }

    void stepsIntoBodiesAndFunctionsAndBack() {
        Driver user;
        user.open(modelFile(R"(<ir_version: 8, opset_import: ["" : 17, "local" : 1]>
        g (float[1] x, bool c) => (float[1] y) { [choice] y = If(c) <
            then_branch = t () => (float[1] a) { a = local.Twice(x) }, else_branch = e () => (float[1] b) { b = Neg(x) }> }
        <domain: "local", opset_import: ["" : 17]> Twice (v) => (w) { w = Add(v, v) })"));
        user.clickOn("If");
        user.press(Qt::Key_Return);
        QCOMPARE(user.titles(), QStringList({"outer: x", "Twice ›", "a"}));
        doubleClick(user, firstOf(user, "Twice"));
        QCOMPARE(user.titles(), QStringList({"v", "Add", "w"}));
        user.press(QKeySequence("Alt+Left"));
        QVERIFY(user.titles().contains("Twice ›"));
        user.clickButton("Forward");
        QVERIFY(user.titles().contains("Add"));
        user.clickButton("Back");
        user.clickButton(qt(user.document().model().label(Model::mainGraph)));
        QCOMPARE(selected(user), "choice");
    }

    void foldsCountTheirMatchesAndOpenOnDemand() {
        Driver user;
        user.open(bert);
        const NodeId erf = firstOf(user, "Erf");
        const auto around = [&] { return user.canvas().scene().spotOf(erf).card; };
        user.press(QKeySequence("Ctrl+3"));
        QCOMPARE_LT(user.titles().size(), 20);
        QVERIFY(user.canvas().visibleArea().contains(user.canvas().scene().bounds()));
        QCOMPARE(around()->title, "▸ layer.* ×2");
        const auto matches = [&] { return static_cast<int>(around()->matchCount); };
        const int ofBoth = matches();
        QCOMPARE_GT(ofBoth, 0);
        doubleClick(user, erf);
        QCOMPARE(around()->title, "▸ layer.0");
        QCOMPARE(2 * matches(), ofBoth);

        user.clickRow(qt(user.finding("gelu").label(user.document().model())));
        QCOMPARE(around()->title, "Erf");
        user.press(QKeySequence("Ctrl+["));
        QTRY_COMPARE(around()->title, "▸ intermediate_act_fn");
        user.clickOn("▾ layer.0");
        QCOMPARE(around()->title, "▸ layer.0");
        user.press(QKeySequence("Ctrl+1"));
        QCOMPARE(around()->title, "Erf");
    }

    void focusShowsPartOfTheGraph() {
        Driver user;
        user.open(modelFile(fork));
        clickProducer(user, "l");
        user.press(QKeySequence("Ctrl+Shift+Up"));
        QVERIFY(user.titles().contains("Mul") && !user.titles().contains("Add"));
        user.clickButton("Upstream of left  ✕");
        QVERIFY(user.titles().contains("Clip"));
        user.press(QKeySequence("Ctrl+Shift+Down"));
        QVERIFY(!user.titles().contains("Mul") && user.titles().contains("Add"));
        user.press(QKeySequence("Ctrl+Shift+N"));
        QVERIFY(user.titles().contains("Mul") && !user.titles().contains("Clip"));
    }

    void theMinimapAndTheWheelChangeTheView() {
        Driver user;
        user.open(bert);
        auto& minimap = user.widget<QWidget>("Minimap");
        const double top = user.canvas().visibleArea().top();
        QTest::mouseClick(&minimap, Qt::LeftButton);
        QCOMPARE_GT(user.canvas().visibleArea().top(), top + 1000);

        const QPoint pointer = user.scrollTo(firstOf(user, "Erf"));
        const QPointF under = user.canvas().toScene(pointer);
        QTest::wheelEvent(user.window.windowHandle(), user.canvas().mapTo(&user.window, pointer), {0, 120}, {},
                          Qt::ControlModifier);
        QCOMPARE_GT(user.canvas().zoom(), 1.1);
        QCOMPARE_LT((user.canvas().toScene(pointer) - under).manhattanLength(), 1);
    }

    void aFramedSelectionExportsAsAModelAndAPicture() {
        Driver user;
        user.open(modelFile(fork));
        const Model& model = user.document().model();
        user.frame({producerOf(model, "a"), producerOf(model, "l"), producerOf(model, "r")});

        const Path part = scratchFile("part.onnx");
        user.press(QKeySequence("Ctrl+Shift+S"));
        user.chooseFile(part);
        QCOMPARE(
            differences(
                modelOf(R"(g (float[4] x) => (float[4] l, float[4] r) <float[4] w = {1, 0, -3, 8}, float top = {6}> {
        a = Mul(x, w) l = Relu(a) r = Clip(a, , top) })"),
                readModel(part)),
            "");

        const Path svg = scratchFile("part.svg");
        user.press(QKeySequence("Ctrl+Shift+P"));
        user.chooseFile(svg);
        QVERIFY(bytesOf(svg).contains(">Clip<") && !bytesOf(svg).contains(">Add<"));
    }

    void theComparisonListsChangesInLinkedViews() {
        Driver user;
        user.open(bert);
        user.applyRow("gelu");
        user.clickButton("Compare");
        auto& window = *user.window.findChild<ui::CompareWindow*>();
        VERIFY_CONTAINS(user.text("totals"), "Changes: 2 replaced");
        QCOMPARE(user.cards("First model", ui::theme::removed).size(), 10);
        QCOMPARE(user.cards("Second model", ui::theme::added), QStringList({"Gelu", "Gelu"}));
        user.clickButton("Next change");
        VERIFY_CONTAINS(user.text("change"), "layer.1");

        const auto middle = [&](const char* name) {
            const ui::Canvas& view = user.canvas(name);
            const ui::Scene::Spot spot =
                view.scene().spotNear(view.visibleArea().center(), &ui::Scene::Spot::operator bool);
            return spot.card->tooltip;
        };
        const QString before = middle("Second model");
        QTest::keyClick(&user.canvas("First model"), Qt::Key_PageUp);
        QTest::keyClick(&user.canvas("First model"), Qt::Key_PageUp);
        QCOMPARE_NE(middle("Second model"), before);
        QCOMPARE(middle("Second model"), middle("First model"));

        const Path svg = scratchFile("diff.svg");
        user.clickButton("Export picture", &window);
        user.chooseFile(svg);
        QTRY_VERIFY(std::filesystem::exists(svg));
        window.close();

        user.press(QKeySequence("Ctrl+Shift+D"));
        user.chooseFile(bert);
        QCOMPARE(user.cards("First model", ui::theme::removed), QStringList({"Gelu", "Gelu"}));
    }

    void aProfileColoursNodesAndFillsATable() {
        Driver user;
        user.open(bert);
        user.applyRow("gelu");
        user.press(QKeySequence("Ctrl+T"));
        user.clickButton("Run", QApplication::activeModalWidget());
        VERIFY_CONTAINS(user.text("latency"), "Before");
        VERIFY_CONTAINS(user.text("latency"), "runs within");
        auto& table = user.widget<QTreeView>("Times");
        QTRY_COMPARE_GT(table.model()->rowCount(), 30);
        QTRY_COMPARE_GT(user.canvas().marks().tints.size(), 30);

        QTest::keyClick(&user.widget<QComboBox>("Grouping"), Qt::Key_Down);
        QTRY_VERIFY(table.model()->rowCount() > 0);
        QTest::mouseClick(table.header()->viewport(), Qt::LeftButton, {}, {20, 5});
        QCOMPARE(table.model()->index(0, 0).data().toString(), "Add");
        QTest::mouseClick(table.viewport(), Qt::LeftButton, {}, table.visualRect(table.model()->index(0, 0)).center());
        const std::set<NodeId>& picked = user.document().selection().items().group;
        QVERIFY(std::ranges::any_of(picked, [&](NodeId id) { return user.document().model()[id].is("Add"); }));

        user.press(QKeySequence::Undo);
        QVERIFY(!table.isVisible());
        QTRY_VERIFY(user.canvas().marks().tints.empty());
    }

    void arrowKeysWalkAlongEdges() {
        Driver user;
        user.open(modelFile(fork));
        user.press(Qt::Key_Return);
        for (int step = 0; step < 4; ++step)
            user.press(Qt::Key_Up);
        QCOMPARE(selected(user), "x");
        user.press(Qt::Key_Down);
        user.press(Qt::Key_Down);
        std::set<std::string> branches{selected(user)};
        user.press(Qt::Key_Right);
        branches.insert(selected(user));
        QVERIFY(branches == std::set<std::string>({"left", "right"}));
        user.press(Qt::Key_Down);
        QCOMPARE(selected(user), "end");
        user.press(Qt::Key_Down);
        QCOMPARE(selected(user), "y");
    }

    void everyControlHasAName() {
        Driver user;
        user.open(bert);
        user.press(Qt::Key_F8);
        user.press(Qt::Key_B);
        for (QWidget* control : user.window.findChildren<QWidget*>())
            if (control->isVisible() && (control->focusPolicy() & Qt::TabFocus) != 0)
                QVERIFY2(!QAccessible::queryAccessibleInterface(control)->text(QAccessible::Name).isEmpty(),
                         control->metaObject()->className());
    }

    void theThemeAndThePanelsAreRemembered() {
        const auto columns = [](Driver& user) { return user.widget<QSplitter>("window/columns").sizes(); };
        QList<int> chosen;
        {
            Driver user;
            user.open(bert);
            user.pick("vtd");
            QCOMPARE_LT(user.canvas().grab().toImage().pixelColor(1, 1).lightness(), 60);
            QTRY_COMPARE_LT(user.widget<QTreeView>("Fusions").grab().toImage().pixelColor(2, 2).lightness(), 60);
            QSplitterHandle* handle = user.widget<QSplitter>("window/columns").handle(1);
            const QList<int> before = columns(user);
            QTest::mousePress(handle, Qt::LeftButton);
            QTest::mouseMove(handle, handle->rect().center() + QPoint(70, 0));
            QTest::mouseRelease(handle, Qt::LeftButton);
            chosen = columns(user);
            QCOMPARE_NE(chosen, before);
            user.press(QKeySequence("Ctrl+W"));
        }
        Driver user;
        user.open(bert);
        QCOMPARE(columns(user), chosen);
        QCOMPARE(ui::theme::choice(), ui::theme::Choice::Dark);
        user.pick("vtl");
    }

    void severalModelsCanBeOpen() {
        Driver user;
        user.open(bert);
        user.press(QKeySequence::New);
        QTRY_VERIFY(qobject_cast<ui::MainWindow*>(QApplication::activeWindow()) && !user.window.isActiveWindow());
        auto& second = *qobject_cast<ui::MainWindow*>(QApplication::activeWindow());
        user.clickButton("ConvNeXt", &second);
        QTRY_COMPARE(second.windowTitle(), "convnext.onnx[*] — Fuselens");
        QCOMPARE(user.document().model().source().path, bert);
        second.close();
    }
};

const Suite<InspectorTest> inspectorTest;

} // namespace fuselens::tests

#include "inspector_test.moc"
