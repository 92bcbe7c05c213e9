#include "tests/support/lines.h"
#include "tests/support/program.h"

namespace fuselens::tests {

namespace {

constexpr int count = 20'000;

} // namespace

class LargeGraphsTest : public QObject {
    Q_OBJECT

private slots:
    void anyShapeFusesAndDrawsOnASmallStack_data() {
        QTest::addColumn<QString>("nodes");
        QTest::newRow("one chain") << qt(linesOf(count, [](int i) { return std::format("v{} = Neg(v{})", i + 1, i); }) +
                                         std::format(" x = Neg(v{})", count));
        QTest::newRow("a chain backwards")
            << qt(linesOf(count, [](int i) { return std::format("v{} = Identity(v{})", count - i, count - i - 1); }) +
                  std::format(" x = Neg(v{})", count));
        QTest::newRow("one value with many readers")
            << qt(linesOf(count, [](int i) { return std::format("w{0} = LeakyRelu <alpha = {0}.0> (v0)", i); }) +
                  " x = Sum(" + linesOf(count, [](int i) { return std::format("w{},", i); }) + "v0)");
    }

    void anyShapeFusesAndDrawsOnASmallStack() {
        QFETCH(QString, nodes);
        const Path model =
            writeFile(scratchFile("m.onnxtxt"), modelText("g (float[2] v0) => (float[2] y) {" + nodes.toStdString() +
                                                          " s = Sigmoid(x) y = Mul(x, s) }"));
        const auto run = [&](const char* command, const char* output, const char* option) {
            return Run("sh", {"-c", R"(ulimit -s 512; exec "$@")", "sh", fuselensProgram, command, model, "-o",
                              scratchFile(output), "--json", option});
        };
        // ONNX Runtime's optimiser takes minutes over so many readers.
        const char* check = nodes.contains("Sum") ? "--check=matches" : "--check=model";
        QCOMPARE(run("fuse", "out.onnx", check)["applied"]["quick-gelu"].toInt(), 1);
        QCOMPARE(run("render", "out.png", "--target=ort-cpu").code, 0);
    }
};

const Suite<LargeGraphsTest> largeGraphsTest;

} // namespace fuselens::tests

#include "large_graphs_test.moc"
