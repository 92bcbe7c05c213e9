#include "core/compare/compare_models.h"
#include "core/compare/diff/difference.h"
#include "core/files/npy.h"
#include "core/files/submodel.h"
#include "core/model/graph/elements.h"
#include "core/picture/outline/modules.h"
#include "tests/support/models.h"

namespace fuselens::tests {

namespace {

const std::string original = R"(g (float[n, 2] x) => (float[n, 2] y) <float[2] w = {1, 2}> {
    [scale] first = Mul(x, w) [soft] second = Softmax <axis = 1> (first) [bend] y = Relu(second) })";

QString changesTo(const std::string& graph) {
    return qt(joined(Difference(modelOf(original), modelOf(graph)).entries, "; ", &Difference::Entry::text));
}

} // namespace

class InspectTest : public QObject {
    Q_OBJECT

private slots:
    void renamingAndReorderingAreNoChange() {
        QCOMPARE(changesTo(R"(other (float[m, 2] in) => (float[m, 2] out) <float[2] k = {1, 2}> {
        out = Relu(q) q = Softmax <axis = 1> (p) p = Mul(k, in) })"),
                 "");
    }

    void attributesWeightsShapesAndNodesAre() {
        QCOMPARE(changesTo(replaced(original, "axis = 1", "axis = 0")), "Softmax: axis 1 → 0");
        VERIFY_CONTAINS(changesTo(replaced(original, "{1, 2}", "{1, 3}")), "[1, 2] → float32 [1, 3]");
        VERIFY_CONTAINS(changesTo(replaced(original, "[n, 2]", "[4, 2]")), "input float32 n×2 → float32 4×2");
        QCOMPARE(changesTo(replaced(original, "Relu", "Tanh")), "Relu → Tanh");
        QCOMPARE(changesTo(replaced(replaced(original, "Relu", "Tanh"), "Softmax", "Hardmax")),
                 "Softmax → Hardmax; Relu → Tanh");
        QCOMPARE(changesTo(replaced(original, "Relu(second)", "Relu(third) third = Neg(second)")), "Neg");
    }

    void elementsOfEveryTypeAreRead_data() {
        QTest::addColumn<int>("type");
        QTest::addColumn<QByteArray>("bytes");
        QTest::addColumn<QString>("elements");
        QTest::newRow("bfloat16") << 16 << QByteArray("\x80\x3f\x00\xc0", 4) << "1 -2";
        QTest::newRow("float8e4m3fn") << 17 << QByteArray("\x38\xfe") << "1 -448";
        QTest::newRow("float8e5m2") << 19 << QByteArray::fromHex("3c7b") << "1 57344";
        QTest::newRow("uint4") << 21 << QByteArray("\xf1") << "1 15";
        QTest::newRow("int4") << 22 << QByteArray("\x81") << "1 -8";
        QTest::newRow("float4e2m1") << 23 << QByteArray("\xf1") << "0.5 -6";
    }

    void elementsOfEveryTypeAreRead() {
        QFETCH(int, type);
        QFETCH(QByteArray, bytes);
        QFETCH(QString, elements);
        const Tensor tensor{static_cast<ElementType>(type), {2}, bytes.toStdString()};
        QCOMPARE(qt(joined(firstElements(tensor, 9), " ")), elements);
        const Path array = scratchFile("a.npy");
        writeNpy(tensor, array);
        QCOMPARE(qt(joined(firstElements(*readNpy(array), 9), " ")), elements);
    }

    void statisticsSetOddNumbersApart() {
        const Statistics numbers =
            Statistics::of(*Tensor::of(ElementType::Float16, {6}, {0, 1, 5, NAN, INFINITY, -INFINITY}));
        QVERIFY(std::tuple(numbers.finite, numbers.zeros, numbers.notANumber, numbers.infinite) ==
                std::tuple(3, 1, 1, 2));
        QVERIFY(std::tuple(numbers.lowest, numbers.mean, numbers.highest) == std::tuple(0.0, 2.0, 5.0));
        QCOMPARE(numbers.histogram.back(), 1);
    }

    void modulesComeFromNamesMetadataOrRepetition() {
        const auto titles = [](const Model& model) {
            return qt(
                joined(Modules(model, Order(model).nodesOf(Model::mainGraph)).all(), " ", &Modules::Module::title));
        };
        VERIFY_CONTAINS(titles(readModel(projectFile("tests/models/zoo/gpt2-op14.onnx"))), "h.* ×2");
        VERIFY_CONTAINS(titles(readModel(projectFile("tests/models/zoo/llama-dynamo-op18.onnx"))), "layers.* ×2");
        std::string blocks;
        for (int block = 0; block < 6; ++block)
            blocks += std::format("a{0} = Relu(v{0}) b{0} = Neg(a{0}) v{1} = Add(b{0}, v{0})\n", block, block + 1);
        VERIFY_CONTAINS(titles(modelOf("g (float[1] v0) => (float[1] v6) {" + blocks + "}")), "block.* ×");
    }

    void aSubmodelOfARealModelRuns() {
        const Model bert = readModel(projectFile("resources/samples/bert.onnx"));
        for (const Model& model : {bert, fused(bert)}) {
            const Model part = submodel(model, model.nodes() | std::views::filter([&](NodeId id) {
                                                   return model[id].name.contains("layer.1/attention");
                                               }) | std::ranges::to<std::vector>());
            const Model written = exported(part, part);
            QCOMPARE(countOf(written, "Softmax") + countOf(written, "MultiHeadAttention"), 1);
            QCOMPARE(differences(written, written), "");
        }
    }
};

const Suite<InspectTest> inspectTest;

} // namespace fuselens::tests

#include "inspect_test.moc"
