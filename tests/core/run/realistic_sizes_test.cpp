#include "core/run/samples/realistic_sizes.h"
#include "tests/support/models.h"

namespace fuselens::tests {

class RealisticSizesTest : public QObject {
    Q_OBJECT

    static QString first(const std::string& graph, const Sizes& fixed = {}, const std::string& metadata = "") {
        const std::string header = R"(<ir_version: 9, opset_import: ["": 17], metadata_props: [)" + metadata + "]> ";
        return qt(
            sizesText(realisticSizes(readModel(writeFile(scratchFile("m.onnxtxt"), header + graph)), fixed).front()));
    }

private slots:
    void picturesGetTheirUsualSides() {
        const std::string classifier = "g (float[n, 3, h, w] x) => (float[n, 3, 1, 1] y) { y = GlobalMaxPool(x) }";
        QCOMPARE(first(classifier), "h=224, n=1, w=224");
        QCOMPARE(first(classifier, {{"h", 48}, {"n", 2}}), "h=48, n=2, w=224");
        QCOMPARE(first("g (uint8[n, h, w, 3] x) => (uint8[n, h, w, 3] y) { y = Identity(x) }"), "h=224, n=1, w=224");
        QCOMPARE(first("g (float[n, 4, h, w] sample) => (float[n, 4, h, w] y) { y = Neg(sample) }"), "h=64, n=1, w=64");
        QCOMPARE(first(R"(g (float[n, 3, h, w] x) => (float[n, 3, ?, ?] y) <float[4] twice = {1, 1, 2, 2}> {
            small = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (x)
            larger = Resize(small, "", twice) y = Resize(larger, "", twice) })"),
                 "h=640, n=1, w=640");
    }

    void theMetadataComesFirstIfItMakesSense() {
        const std::string graph = "g (float[n, 3, h, w] x) => (float[n, 3, h, w] y) { y = Neg(x) }";
        QCOMPARE(first(graph, {}, R"("imgsz": "[320, 416]")"), "h=320, n=1, w=416");
        QCOMPARE(first(graph, {}, R"("imgsz": "96")"), "h=96, n=1, w=96");
        for (const char* entry : {R"("imgsz": "large")", R"("imgsz": "[-1, 0]")", R"("imgsz": "9999999999999")"})
            QCOMPARE(first(graph, {}, entry), "h=224, n=1, w=224");
    }

    void aSoundLastsASecond() {
        const std::string graph = R"(g (float[n, t] x, float[8, 1, 10] w) => (float[n, 8, ?] y) <int64[1] one = {1}> {
            mono = Unsqueeze(x, one) y = Conv(mono, w) })";
        QCOMPARE(first(graph), "n=1, t=16000");
        QCOMPARE(first(graph, {}, R"("sample_rate": "22050")"), "n=1, t=22050");
        QCOMPARE(first("g (float[n, t] x) => (float[n, t] y) { y = Neg(x) }"), "n=1, t=64");
        const std::string withRate = "g (float[n, t] x, int64 sr) => (float[n, t] y) { y = Neg(x) }";
        QCOMPARE(first(withRate), "n=1, t=16000");
        QCOMPARE(realisticInputs(modelOf(withRate), {{"n", 1}, {"t", 8}}, {}).at("sr")->integers(), Integers{16000});
    }

    void lengthsAreThoseOfTheSequence() {
        const Model model = modelOf("g (float[n, t] x, int64[n] x_lengths) => (float[n, t] y) { y = Neg(x) }");
        QCOMPARE(realisticInputs(model, {{"n", 2}, {"t", 40}}, {}).at("x_lengths")->integers(), Integers(2, 40));
    }
};

const Suite<RealisticSizesTest> realisticSizesTest;

} // namespace fuselens::tests

#include "realistic_sizes_test.moc"
