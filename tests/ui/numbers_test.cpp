// Values on the graph, and shrinking, with real clicks.
#include "core/files/npy.h"
#include "tests/support/driver.h"
#include "tests/support/shrinking.h"
#include "ui/panels/values_view.h"

#include <QComboBox>
#include <QLabel>
#include <QTabBar>
#include <QTableView>
#include <QTreeWidget>

namespace fuselens::tests {

class NumbersTest : public QObject {
    Q_OBJECT

    static QString labelOn(Driver& user, const std::string& result) {
        const auto key = user.canvas().scene().spotOf(producerOf(user.document().model(), result)).card->item.key;
        return user.canvas().marks().tints.contains(key) ? user.canvas().marks().tints.at(key).label : "";
    }

    const Path model_ = writeFile(scratchFile("planted.onnxtxt"),
                                  modelText(R"(g (float[1, 3, 8, 8] x) => (float[1, 3, 8, 8] y) <float gain = {1e5}> {
        a = Tanh(x) [grow] big = Mul(a, gain) small = Div(big, gain) [root] r = Sqrt(small) y = Neg(r) })"));

private slots:
    void oneClickLeadsToTheNaNAndItsElements() {
        Driver user;
        user.open(model_);
        user.press(QKeySequence("Ctrl+I"));
        user.clickButton("Run", QApplication::activeModalWidget());
        QTRY_COMPARE(labelOn(user, "r"), "not finite");
        user.clickButton("First overflow");
        VERIFY_CONTAINS(user.text("Properties"), "name\ngrow");
        user.clickButton("First not finite");
        VERIFY_CONTAINS(user.text("Properties"), "name\nroot");

        const Path file = scratchFile("root.npy");
        user.clickLink("Save as");
        user.chooseFile(file);
        QCOMPARE(readNpy(file)->dims, Integers({1, 3, 8, 8}));
        user.clickLink("Elements");
        auto& table = user.widget<QTableView>("Elements");
        QCOMPARE(table.model()->index(1, 2).data().toString(), QString::number(readNpy(file)->numbers()[10], 'g', 7));
        QTest::keyClick(table.window()->findChild<QTabBar*>(), Qt::Key_Right);
        QVERIFY(!user.widget<QLabel>("image").pixmap().isNull());
        table.window()->close();

        QTest::keyClicks(&user.widget<QComboBox>("Colour by"), "m");
        QTRY_COMPARE(labelOn(user, "r"), "768 bytes");
    }

    void shrinkingShowsWhatIsKeptAndIsUndone() {
        Driver user;
        user.open(writeFile(scratchFile("finite.onnxtxt"), replaced(bytesOf(model_), "Sqrt", "Abs")));
        user.pick("mz");
        QTest::keyClicks(&user.widget<QWidget>("To"), "float16");
        QTest::keyClick(&user.widget<QWidget>("Of"), Qt::Key_End);
        user.clickButton("Shrink", QApplication::activeModalWidget());
        const auto& layers = user.widget<QTreeWidget>("Layers");
        VERIFY_CONTAINS(layers.findItems("grow", Qt::MatchExactly).at(0)->text(4), "too much for float16");
        QTRY_COMPARE(labelOn(user, "big"), "kept");
        QCOMPARE(labelOn(user, "a"), "float16");
        user.clickButton("Apply");
        QCOMPARE(countOf(user.document().model(), "Cast"), 4);
        QTRY_COMPARE(labelOn(user, "big"), "kept");
        user.press(QKeySequence("Ctrl+R"));
        user.clickButton("Run", QApplication::activeModalWidget());
        VERIFY_CONTAINS(user.text("Verification"), "against the model as it was opened");

        user.press(QKeySequence("Ctrl+I"));
        user.clickButton("Run", QApplication::activeModalWidget());
        QCOMPARE(user.widget<QComboBox>("Colour by").currentText(), "Error");
        user.press(QKeySequence::Undo);
        QCOMPARE(countOf(user.document().model(), "Cast"), 0);
        QVERIFY(!user.window.findChild<ui::ValuesView*>()->values());
    }

    void aLayerShowsItsFormAndCanBePinned() {
        Driver user;
        user.open(writeFile(
            scratchFile("layers.onnxtxt"),
            modelText(formatted("g (float[16, 64] x) => (float[16, 64] y) <{}, {}> {{ same = Identity(x) [first] "
                                "h = MatMul(same, v) [second] y = MatMul(h, w) }}",
                                weightsText("v", {64, 64}), weightsText("w", {64, 64})))));
        user.pick("mz");
        QTest::keyClicks(&user.widget<QWidget>("Lowest cosine"), "0.97");
        user.clickButton("Shrink", QApplication::activeModalWidget());
        QTRY_VERIFY(labelOn(user, "h").contains(QRegularExpression(R"(^int4-coarse\n2\.\d+ kB · \d+%$)")));
        QCOMPARE(countOf(user.document().model(), "Identity"), 0);
        const QString before = user.text("Shrinking");

        user.clickNode(producerOf(user.document().model(), "h"));
        QCOMPARE(user.widget<QTreeWidget>("Layers").currentItem()->text(0), "first");
        QTest::keyClick(&user.widget<QWidget>("Form of the layer"), Qt::Key_End);
        QTRY_COMPARE(labelOn(user, "h"), "float32\n16.4 kB");
        QVERIFY(labelOn(user, "y").endsWith("100%") && user.text("Shrinking") != before);

        user.clickButton("Apply");
        QCOMPARE(countOf(user.document().model(), "MatMulNBits"), 1);
        QTRY_VERIFY(labelOn(user, "y").startsWith("int4-coarse"));
    }
};

const Suite<NumbersTest> numbersTest;

} // namespace fuselens::tests

#include "numbers_test.moc"
