// What the graph shows, and how the user changes that.
#include "tests/support/driver.h"

#include <QSettings>

namespace fuselens::tests {
namespace {

Path fileOf(const std::string& graph) {
    return writeFile(scratchFile("m.onnxtxt"), modelText(graph));
}

const std::string splitIntoHeads = R"(g (float[batch, seq, 8] x) => (int32[batch, seq, 2, 4] y)
    <int64[1] zero = {0}, int64[1] two = {2}, int64[2] heads = {2, 4}, float w = {3}> {
    [scale] m = Mul(x, w)
    s = Shape(x)
    [lead] l = Slice(s, zero, two)
    c = Concat<axis = 0>(l, heads)
    r = Reshape(m, c)
    y = Cast<to = 6>(r) })";

} // namespace

class PictureTest : public QObject {
    Q_OBJECT

private slots:
    void cleanup() { QSettings().remove("show"); }

    void shapeArithmeticIsAChipThatOpens() {
        Driver user;
        user.open(fileOf(splitIntoHeads));
        const QStringList folded{"x", "Mul", "Reshape", "Cast", "y"};
        QCOMPARE(user.titles(), folded);
        QCOMPARE(user.rowsOf("Reshape"), QStringList{"shape ▸ [batch, seq, 2, 4]"});
        user.clickOn("▸ [batch");
        QVERIFY(user.titles().contains("Shape") && user.titles().contains("Concat"));
        user.clickOn("▾ [batch");
        QCOMPARE(user.titles(), folded);

        user.press(QKeySequence::Find);
        user.type("lead");
        QTRY_COMPARE(user.text("hits"), "1 hit");
        user.press(Qt::Key_Return);
        QVERIFY(user.titles().contains("Slice") && !user.titles().contains("Concat"));
        user.press(QKeySequence("Ctrl+H"));
        QCOMPARE(user.titles().size(), 8);
    }

    void dataIsNeverAChip() {
        Driver user;
        user.open(fileOf(R"(g (float[n] x, int64[1] count) => (float[m] y, int64[1] size) {
            twice = Add(count, count) y = Tile(x, twice) size = Shape(y) })"));
        QVERIFY(user.titles().contains("Add") && user.titles().contains("Shape"));
    }

    void quantisersFoldTheSameWay() {
        Driver user;
        user.open(fileOf(R"(g (float[2] x) => (float[2] y) <float s = {0.5}, int8 z = {0}, int8[2] codes = {1, 2}> {
            q = QuantizeLinear(x, s, z) d = DequantizeLinear(q, s, z) w = DequantizeLinear(codes, s, z) y = Mul(d, w) })"));
        user.pick("vsq");
        QCOMPARE(user.titles(), QStringList({"x", "Mul", "y"}));
        QCOMPARE(user.rowsOf("Mul"), QStringList({"A ▸ int8 · 0.5", "B ▸ int8 [1, 2]"}));
        QCOMPARE(user.canvas().scene().bands().front().band->wires.size(), 2);
        user.clickOn("int8 · 0.5");
        QCOMPARE(user.titles(), QStringList({"x", "QuantizeLinear", "DequantizeLinear", "Mul", "y"}));
    }

    void eachDetailCanBeSwitchedAndIsRemembered() {
        {
            Driver user;
            user.open(fileOf(splitIntoHeads));
            const auto hasShape = [&] {
                return !user.canvas().scene().bands().front().band->wires.front().label.isNull();
            };
            QCOMPARE(user.rowsOf("Cast"), QStringList{"to = int32"});
            QCOMPARE(user.rowsOf("Mul"), QStringList{"B 3"});
            QVERIFY(hasShape());
            for (const char* keys : {"vsn", "vss", "vsw", "vsa"})
                user.pick(keys);
            QCOMPARE(user.rowsOf("Cast"), QStringList());
            QVERIFY(!hasShape());
        }
        Driver user;
        user.open(fileOf(splitIntoHeads));
        QCOMPARE(user.rowsOf("Mul"), QStringList{"scale"});
    }

    void aDecoderHasFamiliesAndReadsAsADiagram() {
        Driver user({1280, 720});
        user.open(projectFile("tests/models/zoo/llama-cache-op14.onnx"));
        QCOMPARE(user.titles().filter("past").size(), 1);
        QCOMPARE(user.titles().filter("present").size(), 1);
        user.press(QKeySequence("Ctrl+2"));
        QVERIFY(user.canvas().visibleArea().contains(user.canvas().scene().bounds()));
        for (const char* title : {"▸ input_layernorm", "▸ self_attn", "▸ mlp", "▸ layers.* ×1 more"})
            QVERIFY2(user.titles().contains(title), title);
        QCOMPARE_LT(user.titles().size(), 24);

        user.clickOn("past");
        user.press(Qt::Key_Return);
        QCOMPARE(user.titles().filter("past").size(), 4);
    }

    void aSingleIfOpensOnItsBodies() {
        Driver user;
        user.open(caseFile("gelu_in_if"));
        QVERIFY(user.titles().contains("Erf") && user.titles().contains("Relu"));
        user.clickOn("▾ else_branch");
        QVERIFY(!user.titles().contains("Relu"));
        user.clickOn("▸ else_branch");
        QVERIFY(user.titles().contains("Relu"));

        user.press(Qt::Key_N);
        user.press(Qt::Key_A);
        QCOMPARE(user.document().navigation().viewpoint().graph, Model::mainGraph);
        QVERIFY(user.titles().contains("Gelu"));
    }
};

const Suite<PictureTest> pictureTest;

} // namespace fuselens::tests

#include "picture_test.moc"
