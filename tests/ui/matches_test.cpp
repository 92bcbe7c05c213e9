// What the window says of each match: its alternatives, its time and its colour.
#include "tests/support/driver.h"
#include "ui/panels/fusion_list.h"

#include <QAbstractButton>
#include <QHeaderView>
#include <QLabel>
#include <QPlainTextEdit>
#include <QSettings>
#include <QTimer>

namespace fuselens::tests {
namespace {

/// Two places where `transposes` matches, of which the first holds a layer norm.
constexpr auto contestedTransposes = R"(g (float[1, 4, n] x) => (float[1, 4, n] y, float[1, 4, n] z)
    <int64 axis = {1}, float two = {2}, float eps = {1e-5}, float[4] scale = {1, 2, 3, 4}> {
    t = Transpose <perm = [0, 2, 1]> (x)
    m = ReduceMean <axes = [-1]> (t)  d = Sub(t, m)  p = Pow(d, two)  v = ReduceMean <axes = [-1]> (p)
    e = Add(v, eps)  r = Sqrt(e)  q = Div(d, r)  s = Mul(q, scale)
    y = Transpose <perm = [0, 2, 1]> (s)
    w = CumSum(x, axis)  a = Transpose <perm = [0, 2, 1]> (w)  b = Relu(a)
    z = Transpose <perm = [0, 2, 1]> (b) })";

QTreeView& fusionListOf(Driver& user) {
    return user.widget<QTreeView>("Fusions");
}

QString cellOf(Driver& user, const QString& name, int column, int role = Qt::DisplayRole) {
    const QAbstractItemModel& model = *fusionListOf(user).model();
    const auto rows = model.match(model.index(0, 0), Qt::DisplayRole, name, 1, Qt::MatchExactly | Qt::MatchRecursive);
    return rows.value(0).siblingAtColumn(column).data(role).toString();
}

QStringList topRowsOf(Driver& user) {
    const QAbstractItemModel& model = *fusionListOf(user).model();
    QStringList names;
    for (int row = 0; row < model.rowCount(); ++row)
        names.append(model.index(row, 0).data().toString());
    return names;
}

/// Picks the entry in the list's context menu.
void toggleTiming(Driver& user) {
    QTimer::singleShot(0, [] {
        Driver::waitUntil("a menu", [] { return QApplication::activePopupWidget() != nullptr; });
        QTest::keyClick(QApplication::activePopupWidget(), Qt::Key_T);
    });
    QContextMenuEvent event(QContextMenuEvent::Mouse, {20, 20}, fusionListOf(user).mapToGlobal(QPoint(20, 20)));
    QApplication::sendEvent(fusionListOf(user).viewport(), &event);
}

void awaitTimes(Driver& user) {
    Driver::waitUntil("the times", [&] { return !user.document().times().isBusy(); });
    user.settle();
}

} // namespace

class MatchesTest : public QObject {
    Q_OBJECT

private slots:
    static void cleanup() { QSettings().setValue(ui::MatchTimes::settingKey, false); }

    void aSlowerMatchWaitsToBeChosen() {
        Driver user;
        user.open(writeFile(scratchFile("m.onnxtxt"), modelText(R"(g (float[b, n, 4] x, float[b, n, 4] skip) =>
            (float[b, n, 4] y) <float[4] w = {1, 2, 3, 4}> { total = Add(x, skip) y = LayerNormalization(total, w, w) })")));
        QCOMPARE(cellOf(user, "skip-layer-norm", ui::FusionModel::Time), "slower");
        user.clickRow("sum-before-norm");
        TRY_CONTAINS(user.text("details"), "It pays since in ONNX Runtime 1.30 to 1.32");
        user.clickButton("Apply all");
        QCOMPARE(countOf(user.document().model(), "Sum"), 1);
        VERIFY_CONTAINS(user.summary(), "skip-layer-norm, 1 slower");

        user.clickRow("Slower: in ONNX Runtime");
        TRY_CONTAINS(user.text("details"), "Apply all leaves this, since");
        user.applyRow("Slower: in ONNX Runtime");
        QCOMPARE(countOf(user.document().model(), "SkipLayerNormalization"), 1);
        user.press(QKeySequence::Undo);
        user.applyRow("skip-layer-norm");
        QCOMPARE(countOf(user.document().model(), "SkipLayerNormalization"), 1);
    }

    void aRowAppliesNoAlternative() {
        Driver user;
        user.open(writeFile(scratchFile("m.onnxtxt"), modelText(contestedTransposes)));
        QCOMPARE(cellOf(user, "transposes", ui::FusionModel::Count), "1");
        QCOMPARE(cellOf(user, "Alternative to layer-norm", ui::FusionModel::Count), "(1)");
        user.applyRow("transposes");
        QCOMPARE(cellOf(user, "transposes", ui::FusionModel::Count), "✓ 1");
        QCOMPARE(countOf(user.document().model(), "Transpose"), 2);

        user.press(Qt::Key_N);
        user.press(Qt::Key_N);
        VERIFY_CONTAINS(user.text("title"), "layer-norm");
        VERIFY_CONTAINS(user.text("details"), "Alternative: transposes");
        auto& details = user.widget<QLabel>("details");
        // The link ends the line.
        for (int x = details.width() - 1; x > 0 && !user.text("title").contains("alternative"); x -= 20)
            QTest::mouseClick(&details, Qt::LeftButton, {}, {x, details.height() / 2});
        user.settle();
        VERIFY_CONTAINS(user.text("details"), "Apply all takes layer-norm here");
        user.clickButton("Apply");
        VERIFY_CONTAINS(user.answer("Apply"), "rules out layer-norm");
        QCOMPARE(countOf(user.document().model(), "Transpose"), 0);
    }

    void timesComeInTheBackgroundAndSortTheList() {
        Driver user({1280, 720});
        user.open(bert);
        ui::MatchTimes& times = user.document().times();
        const QStringList unsorted = topRowsOf(user);
        user.press(Qt::Key_N);
        toggleTiming(user);
        QVERIFY(times.isBusy() && !user.document().isBusy());
        awaitTimes(user);

        const MatchTime each = *times.of(user.finding("gelu"));
        VERIFY_CONTAINS(user.text("matchTime"), qt(each.text()));
        QCOMPARE(times.totalOf(fusionNamed("gelu"))->before, 2 * each.before);
        VERIFY_CONTAINS(cellOf(user, "gelu", ui::FusionModel::Time, Qt::ToolTipRole), "at batch=1, seq=64");
        QCOMPARE(topRowsOf(user), unsorted);

        // A click on the heading sorts at once. The fusions without an applicable match go down.
        QHeaderView& header = *fusionListOf(user).header();
        QTest::mouseClick(header.viewport(), Qt::LeftButton, {},
                          {header.sectionViewportPosition(ui::FusionModel::Time) + 20, header.height() / 2});
        const QStringList sorted = topRowsOf(user).first(unsorted.indexOf("bias-add"));
        QVERIFY(std::ranges::is_sorted(sorted, {}, [&](const QString& name) {
            return times.totalOf(fusionNamed(name.toStdString())).value().clearChange();
        }));
        QCOMPARE(fusionListOf(user).selectionModel()->selectedRows().value(0).parent().data().toString(), "gelu");

        const Path report = scratchFile("report.html");
        user.applyRow("gelu");
        user.pick("ft");
        user.chooseFile(report);
        VERIFY_CONTAINS(qt(bytesOf(report)), qt(each.text()));
    }

    void theListSortsItselfOnceNothingIsSelected() {
        Driver user;
        user.open(projectFile("resources/samples/near-misses.onnxtxt"));
        const QStringList unsorted = topRowsOf(user);
        QCOMPARE(unsorted.front(), "gelu");
        user.press(Qt::Key_N);
        toggleTiming(user);
        awaitTimes(user);
        QTest::mouseMove(user.window.windowHandle(), user.window.rect().center());
        QCOMPARE(topRowsOf(user), unsorted);
        user.press(Qt::Key_Escape);
        // The Gelu is only a near miss.
        QTRY_VERIFY(topRowsOf(user).front().startsWith("layer-norm-"));
    }

    void steppingFollowsTheOrderOfTheList() {
        Driver user;
        user.open(bert);
        user.document().navigation().setFusionOrder({"attention", "layer-norm"});
        user.toggleFusion("reshape");
        QCOMPARE(topRowsOf(user).first(3), QStringList({"attention", "layer-norm", "gelu"}));
        user.press(Qt::Key_N);
        user.press(Qt::Key_A);
        VERIFY_CONTAINS(user.text("title"), "attention");
        user.press(Qt::Key_N);
        QVERIFY(user.text("title").startsWith("layer-norm"));
    }

    void aSlowerMatchIsMarkedInWords() {
        const std::vector once(15, 1e-3);
        const std::vector twice(15, 2e-3);
        QCOMPARE(ui::TimeStyle(MatchTime::of(once, twice)).brief, "slower");
        QCOMPARE(ui::TimeStyle(MatchTime::of(twice, once)).brief, "−1 ms");
        QCOMPARE(ui::TimeStyle(MatchTime::of(once, once)).brief, "≈");
    }

    void fusionsHaveTheirOwnColoursAndKeepThem() {
        Driver user;
        user.open(projectFile("tests/models/zoo/llama-cache-op14.onnx"));
        const auto colourOf = [&](const QString& name) { return cellOf(user, name, 0, Qt::DecorationRole); };
        const QString attention = colourOf("attention");
        user.clickButton("Apply all");
        QCOMPARE(colourOf("attention"), attention);
        std::set<QString> colours;
        for (const QString& name : topRowsOf(user).first(topRowsOf(user).indexOf("tidying")))
            QVERIFY2(colours.insert(colourOf(name)).second, qPrintable(name));
        QCOMPARE_GT(colours.size(), 5);
    }

    void makeFusionLetsAttributesGoFree() {
        Driver user;
        user.open(writeFile(scratchFile("m.onnxtxt"), modelText(R"(g (float[1, 1, 8, 8] x) => (float[1, 1, ?, ?] y)
            <float[1, 1, 2, 2] w = {1, -2, 3, 4}> {
            a = Conv(x, w)  b = Relu(a)  c = Conv <strides = [2, 2]> (b, w)  d = Relu(c)
            e = Conv <dilations = [2, 2]> (d, w)  y = Relu(e) })")));
        user.clickNode(producerOf(user.document().model(), "a"));
        user.clickNode(producerOf(user.document().model(), "b"), Qt::ControlModifier);
        user.press(QKeySequence("Ctrl+G"));
        QTRY_VERIFY(user.text("ruleStatus").startsWith("1 match, 2 missed"));
        const auto tick = [&](const QString& text) {
            for (QAbstractButton* box : user.window.findChildren<QAbstractButton*>())
                if (box->text() == text)
                    QTest::mouseClick(box, Qt::LeftButton, {}, {8, box->height() / 2});
            user.settle();
        };
        tick("any strides");
        QTRY_VERIFY(user.text("ruleStatus").startsWith("2 matches, 1 missed"));
        tick("Any attributes");
        QTRY_COMPARE(user.text("ruleStatus"), "3 matches");
        VERIFY_CONTAINS(user.widget<QPlainTextEdit>("Rule").toPlainText(),
                        "custom.Fused<dilations = dilations, strides = strides>(x, w)");
    }
};

const Suite<MatchesTest> matchesTest;

} // namespace fuselens::tests

#include "matches_test.moc"
