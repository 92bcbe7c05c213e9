// The runtime as a setting of the window, with real clicks.
#include "tests/support/driver.h"

#include <QApplication>
#include <QComboBox>
#include <QLineEdit>
#include <QToolButton>

namespace fuselens::tests {

class RuntimeTest : public QObject {
    Q_OBJECT

    static void chooseRuntime(Driver& user, const QString& python) {
        QTest::mouseClick(&user.widget<QToolButton>("Runtime"), Qt::LeftButton);
        auto& field = user.widget<QLineEdit>("Python");
        QTest::keySequence(&field, QKeySequence::SelectAll);
        QTest::keyClick(&field, Qt::Key_Delete);
        QTest::keyClicks(&field, python);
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
        user.clickButton("Verify", QApplication::activeModalWidget());
        const QString report = user.answer();
        VERIFY_CONTAINS(report, "The model meets the budgets");
        VERIFY_CONTAINS(report, "Runtime: ONNX Runtime 1.24.2, CPU");

        chooseRuntime(user, "");
        user.settle();
        QCOMPARE(user.widget<QComboBox>("Target").currentText(), "ort-cpu");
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
