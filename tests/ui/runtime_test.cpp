// The runtime as a setting of the window, with real clicks.
#include "tests/support/driver.h"

#include <QApplication>
#include <QComboBox>
#include <QLineEdit>
#include <QToolButton>

namespace fuselens::tests {

class RuntimeTest : public QObject {
    Q_OBJECT

    static void chooseRuntime(Driver& user, const QString& python, const QString& provider = "cpu") {
        QTest::mouseClick(&user.widget<QToolButton>("Runtime"), Qt::LeftButton);
        auto& field = user.widget<QLineEdit>("Python");
        QTest::keySequence(&field, QKeySequence::SelectAll);
        QTest::keyClick(&field, Qt::Key_Delete);
        QTest::keyClicks(&field, python);
        QLineEdit* providerField = user.widget<QComboBox>("Provider").lineEdit();
        QTest::keySequence(providerField, QKeySequence::SelectAll);
        QTest::keyClicks(providerField, provider);
        user.clickButton("OK", QApplication::activeModalWidget());
    }

private slots:
    void theTargetAndTheChecksFollowIt() {
        if (qEnvironmentVariableIsEmpty("FUSELENS_PYTHON"))
            QSKIP("./run test brings the Python");
        Driver user;
        user.open(bert);
        chooseRuntime(user, qEnvironmentVariable("FUSELENS_PYTHON"));
        user.settle();
        QCOMPARE(user.widget<QToolButton>("Runtime").text(), "ORT 1.24.2, CPU");
        QCOMPARE(user.widget<QComboBox>("Target").currentText(), "ort-cpu@1.24");
        user.press(QKeySequence("Ctrl+R"));
        QTest::keyClicks(&user.widget<QLineEdit>("Lowest cosine"), "0.99");
        user.clickButton("Run", QApplication::activeModalWidget());
        const QString report = user.text("Verification");
        VERIFY_CONTAINS(report, "The model meets the budgets");
        VERIFY_CONTAINS(report, "Runtime: ONNX Runtime 1.24.2, CPU");

        chooseRuntime(user, "");
        user.settle();
        QCOMPARE(user.widget<QComboBox>("Target").currentText(), "ort-cpu");
    }

    void theGraphShowsWhereTheRuntimePutsEachNode() {
        if (qEnvironmentVariableIsEmpty("FUSELENS_PYTHON"))
            QSKIP("./run test brings the Python");
        Driver user;
        user.open(
            writeFile(scratchFile("m.onnxtxt"),
                      modelText("g (float[4] x) => (float[4] y) { before = Sin(x) s = Selu(before) y = Cos(s) }")));
        user.pick("cw");
        TRY_CONTAINS(user.text("Support"), "The runtime was asked, and loaded the model");
        chooseRuntime(user, qt(projectFile("tests/support/toy-python").string()), "toy");
        TRY_CONTAINS(user.text("Support"), "It can run on Toy, but 1 node would go to the CPU");
        QTRY_COMPARE(user.cards("Graph", ui::theme::added), QStringList({"Cos", "Sin"}));
        QCOMPARE(user.cards("Graph", ui::theme::doubt), QStringList{"Selu"});
        const ValueId before = valueNamed(user.document().model(), "before");
        QVERIFY(user.canvas().marks().crossings.contains(before));
        user.clickLink("before", "Support");
        QVERIFY(user.document().selection().items().value == before);

        chooseRuntime(user, "");
        TRY_CONTAINS(user.text("Support"), "All of it can run on ort-cpu.");
        user.settle();
    }

    void oneThatDoesNotStartIsNotChosen() {
        Driver user;
        user.open(bert);
        const QString before = user.widget<QToolButton>("Runtime").text();
        chooseRuntime(user, "/no/such/python");
        VERIFY_CONTAINS(user.answer(), "Cannot use the runtime /no/such/python");
        QCOMPARE(user.widget<QToolButton>("Runtime").text(), before);
    }
};

const Suite<RuntimeTest> runtimeTest;

} // namespace fuselens::tests

#include "runtime_test.moc"
