// The strip that says what all steps together are worth.
#include "core/files/npy.h"
#include "tests/support/driver.h"

#include <QApplication>
#include <QLineEdit>

namespace fuselens::tests {

class TotalsTest : public QObject {
    Q_OBJECT

    /// The cell's figure, without its title, once all figures are there.
    static QString total(Driver& user, const QString& name) {
        Driver::waitUntil("the totals", [&] { return user.document().totals().isComplete(); });
        return user.text("Total " + name).section('\n', 1);
    }

    static Path modelWith(const std::string& nodes) {
        return writeFile(scratchFile("m.onnxtxt"), modelText("g (float[n, 4] x) => (float[n, 4] y) {" + nodes + "}"));
    }

private slots:
    void theForecastIsWhatApplyAllAndExportGive() {
        Driver user;
        user.open(bert);
        const auto cells = [&] {
            return QStringList{total(user, "nodes"), total(user, "size"), total(user, "error"), total(user, "needs")};
        };
        const QStringList forecast = cells();
        QCOMPARE(total(user, "model"), "Apply all would give");
        QCOMPARE(total(user, "nodes"), "153 → 44");
        QCOMPARE(total(user, "error"), "✓ same results");
        VERIFY_CONTAINS(total(user, "latency"), QRegularExpression(R"(^[\d.]+ [µm]?s\b)"));
        QVERIFY(!user.document().history().canUndo());

        user.clickButton("Apply all");
        QCOMPARE(total(user, "model"), "As opened → now");
        QCOMPARE(cells(), forecast);
        user.clickButton("Export…");
        user.chooseFile(scratchFile("out.onnx"));
        const CheckedExport exported = user.document().exporter().lastExport().value();
        QCOMPARE(user.document().totals().figures().after.value()->bytes, exported.report.bytes);
        VERIFY_CONTAINS(total(user, "needs"), qt("ONNX Runtime " + exported.needs.release));

        user.press(QKeySequence::Undo);
        QCOMPARE(total(user, "model"), "Apply all would give");
        user.toggleFusion("gelu");
        QCOMPARE_NE(total(user, "nodes"), "153 → 44");
    }

    void aModelWithNothingToApplyHasNoForecast() {
        Driver user;
        user.open(modelWith("y = Tanh(x)"));
        QCOMPARE(total(user, "model"), "As opened");
        QCOMPARE(total(user, "nodes"), "1");
    }

    void aModelThatDoesNotRunGetsNoFiguresAndNoMessageBox() {
        Driver user;
        user.open(modelWith("a = Identity(x) y = Unheard(a)"));
        QCOMPARE(total(user, "nodes"), "2 → 1");
        QCOMPARE(total(user, "latency"), "not measured");
        QCOMPARE(total(user, "error"), "not checked");
        QVERIFY(!QApplication::activeModalWidget());
    }

    void anEditThatChangesTheResultsIsNotCalledTheSame() {
        Driver user;
        user.open(modelWith("a = Tanh(x) y = Neg(a)"));
        user.clickOn("Tanh");
        user.pickEdit("End here");
        user.clickButton("Apply", QApplication::activeModalWidget());
        QCOMPARE(total(user, "nodes"), "2 → 1");
        QCOMPARE(total(user, "error"), "same as after the edit");
    }

    void aShrunkModelShowsItsLoss() {
        Driver user;
        user.open(bert);
        user.pick("mz");
        QTest::keyClicks(&user.widget<QWidget>("To"), "int8");
        user.clickButton("Shrink", QApplication::activeModalWidget());
        user.clickButton("Apply");
        VERIFY_CONTAINS(total(user, "error"), "cosine 0.9");
        VERIFY_CONTAINS(total(user, "size"), "→");
    }

    void aDifferenceOnTheUsersInputsStays() {
        const Path ids = scratchFile("ids.npy");
        writeNpy(*Tensor::of({-1, 0})->reshaped({1, 2}), ids);
        Driver user;
        user.open(projectFile("tests/models/lookup.onnxtxt"));
        user.applyRow("embed-layer-norm");
        user.answer("Apply");
        for (const QString& file : {qt(ids.string()), QString()}) {
            user.press(QKeySequence("Ctrl+R"));
            user.widget<QLineEdit>("Input ids").setText(file);
            user.clickButton("Run", QApplication::activeModalWidget());
            QCOMPARE(total(user, "error"), "✕ results differ");
        }
    }
};

const Suite<TotalsTest> totalsTest;

} // namespace fuselens::tests

#include "totals_test.moc"
