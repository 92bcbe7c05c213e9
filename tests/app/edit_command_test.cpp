#include "tests/support/editing.h"
#include "tests/support/program.h"

#include <QJsonArray>

namespace fuselens::tests {

class EditCommandTest : public QObject {
    Q_OBJECT

    const std::string model_ =
        writeFile(scratchFile("model.onnxtxt"), modelText(R"(g (float[1, 4] x, float[1, 4] z) => (float[1, 4] y) {
        ["/a.0/Elu"] a = Elu(x) [gate] b = com.microsoft.Gelu(a) y = Add(b, z) })"));

private slots:
    void editsApplyInTheOrderGiven() {
        const std::string out = scratchFile("out.onnx");
        const Run run{"edit",     model_,         "-o",      out,        "--rename", "x=image:0",
                      "--shape",  "image:0=n,4",  "--shape", "z=n,4",    "--set",    "/a.0/Elu.alpha=0.5",
                      "--unfuse", "--add-output", "a",       "--rename", "a=x",      "--opset",
                      "11",       "--json"};
        QVERIFY2(run.code == 0, qPrintable(run.error));
        QCOMPARE(declaredInterface(out), "image:0: float32 n×4, z: float32 n×4 → y: float32 n×4, x: float32 n×4");
        QCOMPARE(run["edits"].toArray().size(), 7);
        QCOMPARE(run["whole_model"]["answer"], "same");
        QCOMPARE(run["opset"]["after"], 11);
    }

    void aRefusalWritesNothing() {
        const std::string out = scratchFile("out.onnx");
        const Run refused{"edit", model_, "-o", out, "--remove", "gate", "--outputs", "b"};
        QCOMPARE(refused.code, 1);
        VERIFY_CONTAINS(refused.error, "model.onnxtxt: “End the model at b” is refused: the model has no value “b”");
        QCOMPARE((Run{"edit", model_, "-o", out, "--rename", "x"}.code), 2);
        QCOMPARE((Run{"edit", model_, "-o", out}.code), 2);
        QVERIFY(!std::filesystem::exists(out));
    }

    void valuesCostsAndShrinkingAreReported() {
        QCOMPARE((Run{"values", model_, "--json"}["values"][2]["name"]), "a");
        QCOMPARE((Run{"info", bert, "--json"}["flops"].isString()), true);
        QCOMPARE((Run{"info", bert, "--dim", "batch=1", "--dim", "seq=8", "--json"}["peak_bytes"].isDouble()), true);
        const std::string out = scratchFile("small.onnx");
        QCOMPARE((Run{"shrink", model_, "-o", out, "--to", "int8"}.code), 3);
        QVERIFY(!std::filesystem::exists(out));
        const Run run{"shrink", bert, "-o", out, "--to", "int8", "--json"};
        QCOMPARE_LT(run["bytes"]["after"].toInt(), run["bytes"]["before"].toInt());
        QCOMPARE_GE(run["cosine"].toDouble(), 0.99);
    }

    void supportTakesANameOrAFile() {
        const Run standard{"support", model_, "--target", "onnx", "--json"};
        QCOMPARE(standard.code, 3);
        QCOMPARE(standard["unsupported"][0]["node"], "gate");
        QCOMPARE(standard["remedies"][0]["step"]["edit"], "unfuse");

        const Run own{"support", model_, "--target", projectFile("tests/models/npu.json"), "--json"};
        QCOMPARE(own.code, 0);
        QCOMPARE(own["on_cpu"].toArray().size(), 2);
        QCOMPARE((Run{"support", model_, "--target", "tpu"}.code), 2);
        VERIFY_CONTAINS((Run{"support", model_, "--target", "tpu.json"}.error), "tpu.json");
    }
};

const Suite<EditCommandTest> editCommandTest;

} // namespace fuselens::tests

#include "edit_command_test.moc"
