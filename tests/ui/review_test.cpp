// Reviewing matches: before and after, the keys, the list and the summary.
#include "tests/support/driver.h"
#include "ui/panels/fusion_list.h"

#include <QRegularExpression>
#include <QTreeView>

namespace fuselens::tests {
namespace {

const Path cachedLlama = projectFile("tests/models/zoo/llama-cache-op14.onnx");

QModelIndex rowNamed(Driver& user, const QString& name) {
    const QAbstractItemModel& model = *user.widget<QTreeView>("Fusions").model();
    return model.match(model.index(0, 0), Qt::DisplayRole, name, 1, Qt::MatchExactly | Qt::MatchRecursive).value(0);
}

/// How many matches are to apply, applied and left out, as the tip of the count says.
QString countsOf(Driver& user, const QString& fusion) {
    const QString tip = rowNamed(user, fusion).siblingAtColumn(ui::FusionModel::Count).data(Qt::ToolTipRole).toString();
    return QString(tip).remove(QRegularExpression("[^0-9,]")).replace(',', ' ');
}

bool isComparing(Driver& user) {
    return std::ranges::any_of(user.window.findChildren<ui::Canvas*>(), [](const ui::Canvas* canvas) {
        return canvas->accessibleName() == "Before" && canvas->isVisible();
    });
}

} // namespace

class ReviewTest : public QObject {
    Q_OBJECT

private slots:
    void smallRulesShareOneRow() {
        Driver user;
        user.open(projectFile("tests/models/simplify/file_unread_and_equal.onnxtxt"));
        QVERIFY(!rowNamed(user, "tidying").isValid());
        user.pick("uy");
        QCOMPARE(countOf(user.document().model(), "MatMul"), 1);
        QCOMPARE(countsOf(user, "tidying"), "0 1 0");
        user.pick("us");
        VERIFY_CONTAINS(user.summary(), "1 copy of a weight (288 bytes), 1 uncalled function");
        user.press(QKeySequence::Undo);
        QCOMPARE(countOf(user.document().model(), "MatMul"), 2);

        user.open(cachedLlama);
        QCOMPARE(rowNamed(user, "cleanup").parent(), rowNamed(user, "tidying"));
        QCOMPARE(rowNamed(user, "constant-fold").parent(), rowNamed(user, "tidying"));
        user.applyRow("tidying");
        QCOMPARE(countsOf(user, "tidying").section(' ', 0, 0), "0");
        QCOMPARE(countOf(user.document().model(), "Softmax"), 2);
    }

    void groupQueryAttentionSaysWhatItAssumesBeforeTheClick() {
        Driver user;
        user.open(cachedLlama);
        user.clickButton("Apply all");
        VERIFY_CONTAINS(user.summary(), "group-query-attention, 2 found: it runs only when chosen");
        user.clickLink("group-query-attention, 2 found", "Left");
        VERIFY_CONTAINS(user.text("details"), "one sequence, and no padding");
        user.applyRow("group-query-attention");
        QCOMPARE(countOf(user.document().model(), "GroupQueryAttention"), 2);
        QCOMPARE(user.document().session().record().unchecked.size(), 0);
    }

    void aLargeMatchComesInPartsThatOpen() {
        Driver user({1280, 720});
        user.open(cachedLlama);
        user.clickRow(qt(user.finding("attention").label(user.document().model())));
        QVERIFY(isComparing(user));
        ui::Canvas& before = user.canvas("Before");
        QVERIFY(before.visibleArea().contains(before.scene().bounds()));
        QVERIFY(user.titles("Before").contains("− ▸ merge heads"));
        const qsizetype folded = user.titles("Before").size();
        user.clickOn("merge heads", "Before");
        QCOMPARE(user.titles("Before").size(), folded + 1);
        user.clickOn("▾ merge heads", "Before");
        QCOMPARE(user.titles("Before").size(), folded);

        user.clickRow(qt(user.finding("quick-gelu").label(user.document().model())));
        QVERIFY(!isComparing(user));
    }

    void bothSidesMoveTogetherAndLightTwins() {
        Driver user;
        user.open(bert);
        user.clickRow(qt(user.finding("gelu").label(user.document().model())));
        VERIFY_CONTAINS(user.text("details"), "5 nodes → 1, with x = dense/Add");
        user.press(Qt::Key_B);
        ui::Canvas& before = user.canvas("Before");
        ui::Canvas& after = user.canvas("After");
        QCOMPARE(user.titles("After"), QStringList({"x", "+ Gelu", user.titles("Before").back()}));
        QVERIFY(user.titles("Before").contains("− Erf"));

        QTest::wheelEvent(user.window.windowHandle(), after.mapTo(&user.window, after.rect().center()), {0, 120}, {},
                          Qt::ControlModifier);
        QCOMPARE_GT(before.zoom(), 1.1);
        QCOMPARE(user.find("x", "Before"), user.find("x", "After"));
        QTest::mouseMove(user.window.windowHandle(), before.mapTo(&user.window, user.find("x", "Before")));
        QTRY_COMPARE(after.lit().size(), 1);
        QCOMPARE(after.scene().spotOf(after.lit().front()).card->title, "x");
    }

    void whatIsReadElsewhereIsKeptOnBothSides() {
        Driver user;
        user.open(writeFile(scratchFile("m.onnxtxt"), modelText(R"(g (float[4] x) => (float[4] y, float[4] e)
            <float r = {1.4142135}, float one = {1}, float half = {0.5}>
            { s = Div(x, r) e = Erf(s) a = Add(e, one) p = Mul(x, a) y = Mul(p, half) })")));
        user.press(Qt::Key_N);
        user.press(Qt::Key_B);
        for (const char* side : {"Before", "After"})
            QCOMPARE(user.cards(side, ui::theme::unchanged), QStringList({"Div", "Erf"}));
        QCOMPARE(user.text("afterCaption"), "After  1 node added, 2 kept");
    }

    void singleKeysDecideAndGoOn() {
        Driver user;
        user.open(bert);
        user.clickRow(qt(user.finding("layer-norm").label(user.document().model())));
        user.press(Qt::Key_N);
        VERIFY_CONTAINS(user.text("title"), "match 2 of 5");
        user.press(Qt::Key_P);
        user.press(Qt::Key_A);
        VERIFY_CONTAINS(user.text("title"), "layer.0 · attention · match 1 of 4");
        user.press(Qt::Key_X);
        VERIFY_CONTAINS(user.text("title"), "layer.0 · output · match 1 of 3");
        user.press(Qt::Key_A);
        QCOMPARE(countsOf(user, "layer-norm"), "2 2 1");
        user.press(QKeySequence::Undo);
        QCOMPARE(countsOf(user, "layer-norm"), "3 1 1");

        user.press(QKeySequence::Find);
        user.type("max");
        user.press(QKeySequence::SelectAll);
        user.press(Qt::Key_Backspace);
        QCOMPARE(countsOf(user, "layer-norm"), "3 1 1");
    }

    void idleFusionsAreOutOfTheWayAndRowsDiffer() {
        Driver user({1280, 720});
        user.open(cachedLlama);
        VERIFY_CONTAINS(rowNamed(user, "group-norm").parent().data().toString(), "fusions find nothing");
        QVERIFY(!user.widget<QTreeView>("Fusions").isExpanded(rowNamed(user, "group-norm").parent()));
        const QModelIndex rotations = rowNamed(user, "rotary-embedding");
        std::set<QString> places;
        for (int row = 0; row < rotations.model()->rowCount(rotations); ++row)
            QVERIFY(
                places.insert(rotations.model()->index(row, 0, rotations).data().toString().section("  ", 1)).second);
        QCOMPARE_GT(places.size(), 3);

        user.toggleFusion("rotary-embedding");
        QVERIFY(!rowNamed(user, "rotary-embedding").parent().isValid());
        user.clickButton("Apply all");
        QCOMPARE(countsOf(user, "quick-gelu"), "0 2 0");
        VERIFY_CONTAINS(user.summary(), "rotary-embedding is switched off");
    }

    void theSummaryBeginsWithTheCostlyBlocksThatAreLeft() {
        Driver user;
        user.open(writeFile(scratchFile("model.onnxtxt"), modelText(R"(
            g (float[b, 2, s, 4] q, float[b, 2, 4, s] k) => (float[b, 2, s, 4] y, float[b, 2, s, s] p) {
            same = Identity(q) scores = MatMul(same, k) [look] p = Softmax(scores) y = MatMul(p, q) })")));
        user.clickButton("Apply all");
        VERIFY_CONTAINS(user.summary(), "Left unfused: 1 attention block, at “look”");
        user.clickLink("attention, 1 missed", "Left");
        VERIFY_CONTAINS(user.text("title"), "near miss");
    }

    void theSummarySaysWhatChangedWasCheckedAndIsLeft() {
        Driver user;
        user.open(projectFile("resources/samples/near-misses.onnxtxt"));
        user.clickButton("Apply all");
        for (const char* part : {"0 → 2\nLayerNormalization", "the same result. The largest difference is",
                                 "has not been checked yet", "is 4, and must be 2"})
            VERIFY_CONTAINS(user.summary(), part);
        user.clickLink("layer-norm, 1 missed", "Left");
        VERIFY_CONTAINS(user.text("title"), "near miss");

        user.press(QKeySequence::Save);
        user.chooseFile(scratchFile("out.onnx"));
        VERIFY_CONTAINS(user.summary(), "Wrote out.onnx");
        VERIFY_CONTAINS(user.summary(), "against the source: same result");
        const QWidget& headline = user.widget<QWidget>("headline");
        user.press(QKeySequence::Undo);
        QVERIFY(!headline.isVisible());
    }
};

const Suite<ReviewTest> reviewTest;

} // namespace fuselens::tests

#include "review_test.moc"
