// Selecting several nodes, and finding commands, nodes, elements and changes, with real clicks and keys.
#include "tests/support/driver.h"

#include <QComboBox>
#include <QLabel>
#include <QPlainTextEdit>
#include <QSpinBox>
#include <QTableView>
#include <QTreeWidget>

namespace fuselens::tests {

class FindingTest : public QObject {
    Q_OBJECT

    /// The nodes of `s` and `m` are a match.
    static constexpr auto branching =
        R"(g (float[2, 4] x) => (float[2, 4] y, int64[2, 4] n) <float[4] w = {1, 0, -3, 8}> {
        [first] a = Add(x, w) s = Sigmoid(a) m = Mul(a, s) t = Tanh(a)
        [onnx_sum] u = Sub(m, t) y = Softmax <axis = 0> (u) n = Cast <to = 7> (t) })";

    static void open(Driver& user, const std::string& graph = branching) {
        user.open(writeFile(scratchFile("m.onnxtxt"), modelText(graph)));
    }

    static void pickNodes(Driver& user, std::initializer_list<const char*> results) {
        user.press(Qt::Key_Escape);
        for (const char* result : results)
            user.clickNode(producerOf(user.document().model(), result), Qt::ControlModifier);
    }

    static QStringList column(const QAbstractItemView& view, int number = 0) {
        QStringList cells;
        for (int row = 0; row < view.model()->rowCount(); ++row)
            cells.append(view.model()->index(row, number).data().toString());
        return cells;
    }

    static void searchFor(Driver& user, const QString& query) {
        user.press(QKeySequence::Find);
        user.type(query);
    }

private slots:
    void clicksKeepOneSetOfNodes() {
        Driver user;
        open(user);
        const Model model = user.document().model();
        user.clickNode(producerOf(model, "s"));
        QCOMPARE(user.canvas().selected().findings.size(), 1);
        for (const char* result : {"m", "t"})
            user.clickNode(producerOf(model, result), Qt::ControlModifier);
        QCOMPARE(user.text("selected"), "3 selected");
        VERIFY_CONTAINS(user.text("Properties"), "3 nodes");
        QCOMPARE(user.canvas().selected().findings.size(), 1);

        for (const char* result : {"s", "t"}) {
            QTest::mouseClick(&user.canvas(), Qt::RightButton, {}, user.scrollTo(producerOf(model, result)));
            QCOMPARE(user.text("selected"), "3 selected");
        }
        for (const char* result : {"s", "m"})
            user.clickNode(producerOf(model, result), Qt::ControlModifier);
        QCOMPARE(user.canvas().selected().node, producerOf(model, "t"));
        QVERIFY(user.canvas().selected().findings.empty());
        QTest::mouseClick(&user.canvas(), Qt::RightButton, {}, user.scrollTo(producerOf(model, "u")));
        QCOMPARE(user.canvas().selected().node, producerOf(model, "u"));
    }

    void commandsTakeEverySelectedNode() {
        Driver user;
        open(user);
        pickNodes(user, {"s", "m", "t", "u"});
        user.press(QKeySequence("Ctrl+G"));
        for (const char* part : {"Sigmoid", " * ", "Tanh", " - "})
            VERIFY_CONTAINS(user.widget<QPlainTextEdit>("Rule").toPlainText(), part);
        user.clickButton("Discard changes");

        pickNodes(user, {"s", "t"});
        user.pick("mc");
        QTest::keyClicks(&user.widget<QComboBox>("Type"), "float64");
        user.settle();
        user.clickButton("Apply", QApplication::activeModalWidget());
        VERIFY_CONTAINS(user.document().history().undoText(), "float64");
        QCOMPARE(countOf(user.document().model(), "Cast"), 5);
        user.press(QKeySequence::Undo);

        pickNodes(user, {"s", "m", "t"});
        user.pickEdit("End here");
        user.clickButton("Apply", QApplication::activeModalWidget());
        const Model& model = user.document().model();
        QCOMPARE(joined(model[Model::mainGraph].outputs, " ", [&](ValueId id) { return model[id].name; }), "m t");
    }

    void thePaletteKnowsTheUsualWords() {
        Driver user;
        user.open(bert);
        user.clickNode(user.finding("gelu").nodes.front());
        user.press(QKeySequence("Ctrl+K"));
        auto& filter = user.widget<QWidget>("Filter");
        const auto& list = user.widget<QTreeWidget>("Commands");
        for (const auto& [word, command] : {std::pair{"quantize", "Shrink"},
                                            {"int8", "Shrink"},
                                            {"FP16", "Shrink"},
                                            {"simplify", "Tidy up"},
                                            {"optimise", "Optimize"},
                                            {"diff", "Compare"},
                                            {"cut", "Export selection"},
                                            {"extract end", "End here"},
                                            {"dynamic", "Input shapes"},
                                            {"benchmark", "times"}}) {
            QTest::keySequence(&filter, QKeySequence::SelectAll);
            QTest::keyClicks(&filter, word);
            QVERIFY2(list.currentItem(), word);
            VERIFY_CONTAINS(list.currentItem()->text(0), command);
        }
        QTest::keyClick(&filter, Qt::Key_Escape);

        user.press(Qt::Key_Escape);
        user.press(QKeySequence("Ctrl+K"));
        QTest::keyClicks(&user.widget<QWidget>("Filter"), "cut");
        const auto& unusable = user.widget<QTreeWidget>("Commands");
        const QTreeWidgetItem* end = unusable.findItems("End here", Qt::MatchContains).at(0);
        QVERIFY(!end->isHidden() && end->isDisabled() && !unusable.currentItem());
        QTest::keyClick(&user.widget<QWidget>("Filter"), Qt::Key_Down);
        QTest::keyClick(&user.widget<QWidget>("Filter"), Qt::Key_Return);
        QVERIFY(unusable.isVisible());
    }

    void theTargetKeepsTheFocus() {
        Driver user;
        open(user);
        auto& target = user.widget<QComboBox>("Target");
        QTest::mouseClick(&target, Qt::LeftButton);
        QTest::keyClick(target.view(), Qt::Key_Down);
        QTest::keyClick(target.view(), Qt::Key_Return);
        user.settle();
        QCOMPARE(user.document().history().count(), 1);
        QCOMPARE(user.window.focusWidget(), &target);

        // The second key comes while the first is still being carried out.
        const QString chosen = target.currentText();
        QTest::keyClick(&target, Qt::Key_Down);
        QTest::keyClick(&target, Qt::Key_Up);
        user.settle();
        QCOMPARE(qt(user.document().session().revision().target), chosen);
        QCOMPARE(target.currentText(), chosen);
    }

    void aPointwiseWeightIsAMatrix() {
        Driver user;
        open(user, R"(g (float[1, 3, 4, 4] x) => (float[1, 2, 4, 4] y) <float[2, 3, 1, 1] w = {1, 2, 3, 4, 5, 6}> {
            y = Conv(x, w) })");
        user.clickOn("Conv");
        user.clickLink("w");
        user.clickLink("Elements");
        const auto& table = user.widget<QTableView>("Elements");
        QCOMPARE(column(table, 0), QStringList({"1", "4"}));
        QCOMPARE(column(table, 2), QStringList({"3", "6"}));
        QVERIFY(!table.window()->findChild<QSpinBox*>());
    }

    void searchListsAndFiltersItsHits() {
        Driver user;
        open(user);
        const auto hits = [&] { return column(user.widget<QTreeView>("Hits"), 1).join(' '); };
        for (const auto& [query, expected] : {std::pair{"op:s*", "Sigmoid Sub Softmax"},
                                              {"op:Su", ""},
                                              {"op~^(add|mul)$", "Add Mul"},
                                              {"~^f.*t$", "Add"},
                                              {"attr:axis", "Softmax"},
                                              {"attr:axis=1", ""},
                                              {"attr:to=int64", "Cast"},
                                              {"shape:4", "weight"},
                                              {"type:int64 shape:2x4", "Cast"},
                                              {"shape:*,4 name:x", "input"},
                                              {"onnx::", ""},
                                              {"op:s* max", "Softmax"},
                                              {"~(", ""},
                                              {"op:*a*", "Add Tanh Softmax Cast"}}) {
            searchFor(user, query);
            QTRY_COMPARE(hits(), expected);
        }
        auto& list = user.widget<QTreeView>("Hits");
        QTest::mouseClick(list.viewport(), Qt::LeftButton, {}, list.visualRect(list.model()->index(1, 0)).center());
        QCOMPARE(user.canvas().selected().node, producerOf(user.document().model(), "t"));
        user.press(Qt::Key_F3);
        QCOMPARE(user.text("hits"), "3 of 4");
        QCOMPARE(list.currentIndex().row(), 2);

        user.press(QKeySequence::Find);
        user.press(Qt::Key_Backspace);
        QVERIFY(!list.isVisible() && user.widget<QTreeView>("Fusions").isVisible());
    }

    void aBadExpressionIsExplained() {
        Driver user;
        open(user, "g (float[1] x) => (float[1] y) { [" + std::string(60, 'a') + "_b] y = Neg(x) }");
        searchFor(user, "~(<b>");
        TRY_CONTAINS(user.widget<QLabel>("searchHint").text(), "“(<b>” is no regular expression");
        searchFor(user, "~^(a|aa)+b");
        TRY_CONTAINS(user.widget<QLabel>("searchHint").text(), "takes too long");
        searchFor(user, "~^a+_b");
        QTRY_COMPARE(user.text("hits"), "1 hit");
    }

    void theComparisonGroupsEqualChanges() {
        Driver user;
        user.open(bert);
        const std::size_t before = user.document().model().operatorCount();
        user.applyRow("gelu");
        user.applyRow("layer-norm");
        user.clickButton("Compare");
        VERIFY_CONTAINS(user.text("totals"),
                        qt(formatted("Nodes: {} → {}", before, user.document().model().operatorCount())));
        auto& list = user.widget<QTreeView>("Changes");
        QCOMPARE(column(list, 1), QStringList({"1 interface", "5 replaced", "2 replaced"}));
        QCOMPARE(column(list).front(), "opset: 14 → 17");
        for (int step = 0; step < 7; ++step)
            user.clickButton("Next change");
        VERIFY_CONTAINS(user.text("change"), "Gelu");
        VERIFY_CONTAINS(list.currentIndex().data().toString(), "layer.1");
        QVERIFY(list.isExpanded(list.currentIndex().parent()));
        user.clickButton("Previous change");
        user.clickButton("Previous change");
        VERIFY_CONTAINS(user.text("change"), "LayerNormalization");
    }
};

const Suite<FindingTest> findingTest;

} // namespace fuselens::tests

#include "finding_test.moc"
