#include "core/files/npy.h"
#include "tests/support/program.h"

#include <QImage>
#include <QJsonArray>
#include <QJsonObject>
#include <QRegularExpression>
#include <QXmlStreamReader>

namespace fuselens::tests {

class CommandLineTest : public QObject {
    Q_OBJECT

private slots:
    void describesItselfAndAModel() {
        VERIFY_CONTAINS(Run{"--version"}.out, "fuselens 0.");
        VERIFY_CONTAINS((Run{"fuse", "--help"}.out), "--recipe");
        QCOMPARE((Run{"fusions", "--json"}["fusions"].toArray().size()), std::ssize(Registry::builtIn()->fusions()));
        const Run info{"info", bert, "--json"};
        QCOMPARE(info["opset"].toInt(), 14);
        QCOMPARE(info["operators"]["Erf"].toInt(), 2);
        QCOMPARE(info["inputs"][0]["shape"].toArray(), QJsonArray({"batch", "seq"}));
    }

    void listsMatchesAndNearMisses() {
        const Run matches{"matches", bert, "--only", "gelu", "--json"};
        QCOMPARE(matches["matches"].toArray().size(), 2);
        QCOMPARE(matches["matches"][0]["fusion"].toString(), "gelu");
        QCOMPARE(matches["matches"][0]["nodes"].toArray().size(), 5);
        VERIFY_CONTAINS((Run{"matches", caseFile("ln_fourth_power"), "--json"}["near_misses"][0]["reason"].toString()),
                        "must be 2");
        VERIFY_CONTAINS((Run{"matches", caseFile("gelu_half_overridable"), "--near-misses"}.out),
                        "--freeze-initializers");
    }

    void fusesAndVerifies() {
        const Path out = scratchFile("out.onnx");
        const Run fuse{"fuse", bert, "-o", out, "--only", "gelu,layer-norm", "--json"};
        QCOMPARE(fuse.code, 0);
        QCOMPARE(fuse.error, "");
        QCOMPARE(fuse["applied"].toObject(), QJsonObject({{"gelu", 2}, {"layer-norm", 5}}));
        QCOMPARE(fuse["proven"].toInt(), 7);
        const Run verify{"verify", bert, out, "--dim", "batch=1", "--json"};
        QCOMPARE(verify.code, 0);
        QCOMPARE(verify["rounds"][1]["sizes"]["batch"].toInt(), 1);
        QCOMPARE((Run{"fuse", bert, "-o", out, "--keep-opset", "--json"}["opset"]["after"].toInt()), 14);
    }

    void fuseSaysWhyANamedFusionWasAppliedNowhere() {
        const Path llama = projectFile("tests/models/zoo/llama-cache-op14.onnx");
        const Path out = scratchFile("out.onnx");
        const Run run{"fuse",     llama,  "-o",          out,     "--only", "rms-norm,mish,quick-gelu",
                      "--target", "onnx", "--no-verify", "--json"};
        QCOMPARE(run["not_applied"].toObject().keys(), QStringList({"mish", "quick-gelu"}));
        VERIFY_CONTAINS(run["not_applied"]["mish"].toString(), "nothing in the model comes close");
        VERIFY_CONTAINS(run["not_applied"]["quick-gelu"].toString(), "and 1 other place, QuickGelu is not a standard");
        VERIFY_CONTAINS(run["summary"].toString(), "mish was applied nowhere: ");
    }

    void fuseNamesTheCostlyBlocksThatItLeaves() {
        const Path out = scratchFile("out.onnx");
        const auto unfused = [&](const std::string& graph) {
            const Path model = writeFile(scratchFile("model.onnxtxt"), modelText(graph));
            return Run{"fuse", model, "-o", out, "--no-verify"}.out;
        };
        QVERIFY((Run{"fuse", bert, "-o", out, "--no-verify", "--json"}["unfused"].toArray().isEmpty()));
        const Run blocked{"fuse", bert, "-o", out, "--no-verify", "--target", "onnx", "--keep-opset", "--json"};
        QCOMPARE(blocked["unfused"][0]["fusion"], "attention");
        QCOMPARE(blocked["unfused"][0]["count"], 2);
        VERIFY_CONTAINS(blocked["unfused"][0]["reason"].toString(), "Attention needs opset 23");
        VERIFY_CONTAINS(
            unfused(R"(g (float[b, 2, s, 4] q, float[b, 2, 4, s] k) => (float[b, 2, s, 4] y, float[b, 2, s, s] p) {
            scores = MatMul(q, k) [look] p = Softmax(scores) y = MatMul(p, q) })"),
            "Left unfused: 1 attention block, at “look”: all 3 nodes match, but “p” is also an output");
        VERIFY_CONTAINS(unfused(R"(g (float[n, 2] x) => (float[n, 2] y)
            <float[2, 2] r = {1, 2, 3, 5}, float[2, 2, 2] w = {1, 2, 3, 4, 5, 6, 7, 8}, int64[1] k = {1}, int64[1] first = {0},
             int64[1] last = {2}> {
            l = MatMul(x, r) p = Softmax(l) best, ids = TopK(p, k) shape = Shape(p) zeros = ConstantOfShape(shape)
            shares = ScatterElements <axis = 1> (zeros, ids, best) t = Transpose(shares) u = Unsqueeze(t, last)
            all = MatMul(x, w) weighted = Mul(all, u) y = ReduceSum <keepdims = 0> (weighted, first) })"),
                        "1 dense mixture of experts");
        const QString withWeights =
            unfused(R"(g (float[2, 2] x) => (float[2, 2] y) <int8[2, 2] codes = {1, 2, 3, 4}, float unit = {2}> {
            w = DequantizeLinear(codes, unit) p = MatMul(x, x) s = Softmax(p) y = MatMul(s, w) })");
        QVERIFY(withWeights.contains("Wrote") && !withWeights.contains("Left"));
    }

    void infoGroupsNumberedValues() {
        const Path model = writeFile(scratchFile("model.onnxtxt"), modelText(R"(
            g (float[2] p0k, float[2] p0v, float[3] p1k, float[2] p1v, float[2] x1, float[2] x2) => (float[2] y) { y = Neg(x1) })"));
        VERIFY_CONTAINS((Run{"info", model}.out),
                        "  p0k … p1v (3): float32 2\n  p1k: float32 3\n  x1: float32 2\n  x2: float32 2\n");
        QCOMPARE((Run{"info", model, "--json"}["inputs"].toArray().size()), 6);
    }

    void fuseOffersWhatRunsOnlyWhenChosen() {
        const Path llama = projectFile("tests/models/zoo/llama-cache-op14.onnx");
        const Path out = scratchFile("out.onnx");
        const Run plain{"fuse", llama, "-o", out, "--no-verify", "--json"};
        QCOMPARE(plain["offered"].toObject(), QJsonObject({{"group-query-attention", 2}}));
        const Run chosen{"fuse", llama, "-o", out, "--with", "group-query-attention", "--json"};
        QCOMPARE(chosen.code, 0);
        QCOMPARE(chosen["applied"]["group-query-attention"].toInt(), 2);
        QCOMPARE(chosen["applied"]["rms-norm"].toInt(), 5);
        VERIFY_CONTAINS(chosen["whole_model"]["note"].toString(), "one sequence and no padding");
        // Whoever compares the two files is not told that they are the same.
        QCOMPARE((Run{"verify", llama, out}.code), 3);
        QCOMPARE((Run{"fuse", llama, "-o", out, "--with", "grouped"}.code), 2);
    }

    void fuseRunsTheWrittenModelOnTheGivenInputs() {
        const Path ids = scratchFile("ids.npy");
        writeNpy(*Tensor::of(ElementType::Int32, {1, 2}, {-1, 0}), ids);
        const Path out = scratchFile("out.onnx");
        const auto fuse = [&](const char* check) {
            return Run{"fuse",
                       projectFile("tests/models/lookup.onnxtxt"),
                       "-o",
                       out,
                       "--json",
                       "--only",
                       "embed-layer-norm,quick-gelu",
                       "--check",
                       check,
                       "--input",
                       "ids=" + ids.string()};
        };
        const Run quick = fuse("matches");
        QCOMPARE(quick.code, 0);
        QCOMPARE(quick["whole_model"]["answer"].toString(), "not checked");
        const Run whole = fuse("model");
        QCOMPARE(whole.code, 3);
        QCOMPARE(whole["left_out"][0]["node"].toString(), "norm");
        QCOMPARE(whole["applied"].toObject(), QJsonObject({{"quick-gelu", 1}}));
        QCOMPARE(whole["whole_model"]["answer"].toString(), "same");
        QCOMPARE(countOf(readModel(out), "LayerNormalization"), 1);
    }

    void aToleranceReplacesTheAllowance() {
        const auto verify = [](const char* tolerance) {
            return Run{"verify", caseFile("ln_plain"), caseFile("ln_large_epsilon"), "--tolerance", tolerance}.code;
        };
        QCOMPARE(verify("1e-6"), 3);
        QCOMPARE(verify("100"), 0);
        QCOMPARE(verify("-1"), 2);
    }

    void slowerMatchesAreAppliedOnlyWhenChosen() {
        const Path out = scratchFile("out.onnx");
        const Run plain{"fuse", bert, "-o", out, "--no-verify", "--json"};
        QCOMPARE(plain["slower"]["skip-layer-norm"]["count"].toInt(), 5);
        VERIFY_CONTAINS((Run{"matches", out}.out), "Applied only when chosen, since in ONNX Runtime 1.30 to 1.32");
        const Run chosen{"fuse", bert, "-o", out, "--no-verify", "--with", "skip-layer-norm", "--json"};
        QCOMPARE(chosen["applied"]["skip-layer-norm"].toInt(), 5);
        QVERIFY(chosen["slower"].toObject().isEmpty());
    }

    void exceptLeavesOneMatchAlone() {
        const Path out = scratchFile("out.onnx");
        const auto applied = [&](const std::string& exception, const char* fusion) {
            return Run{"fuse",  bert, "-o", out, "--no-verify", "--except", exception, "--with", "skip-layer-norm",
                       "--json"}["applied"][fusion]
                .toInt();
        };
        const std::string result =
            Run{"matches", bert, "--only", "layer-norm", "--json"}["matches"][1]["result"].toString().toStdString();
        QCOMPARE(applied("layer-norm@" + result, "layer-norm"), 4);
        QCOMPARE(applied("skip-layer-norm@" + result, "skip-layer-norm"), 4);

        const Path odd =
            writeFile(scratchFile("m.onnxtxt"),
                      modelText(R"(g (float[n] x) => (float[n] "y@1") { s = Sigmoid(x) "y@1" = Mul(x, s) })"));
        VERIFY_CONTAINS((Run{"fuse", odd, "-o", out, "--except", "quick-gelu@y@1"}.out), "Applied nothing");
        const Run absent{"fuse", odd, "-o", out, "--except", "quick-gelu@s"};
        QCOMPARE(absent.code, 1);
        VERIFY_CONTAINS(absent.error, "m.onnxtxt has no match of quick-gelu at “s”");
        QCOMPARE((Run{"fuse", odd, "-o", out, "--except", "y"}.code), 2);
    }

    void exitCodesTellWhatHappened() {
        const Path out = scratchFile("out.onnx");
        QCOMPARE((Run{"fuse", bert}.code), 2);
        QCOMPARE((Run{"fuse", bert, "-o", out, "--only", "glue"}.code), 2);
        const Run missing{"fuse", "absent.onnx", "-o", out};
        QCOMPARE(missing.code, 1);
        VERIFY_CONTAINS(missing.error, "absent.onnx");
        const Path recipe =
            writeFile(scratchFile("r.json"), R"({"fuselens_recipe": 1, "steps": [{"apply_all": ["layer-norm-tf"]}]})");
        const Run stale{"fuse", bert, "-o", out, "--recipe", recipe};
        QCOMPARE(stale.code, 1);
        VERIFY_CONTAINS(stale.error, "Step 1");
        QVERIFY(!std::filesystem::exists(out));
        QCOMPARE(Run("sh", {"-c", R"("$0" fusions >/dev/full)", fuselensProgram}).code, 1);
        QCOMPARE((Run{"verify", caseFile("ln_plain"), caseFile("ln_large_epsilon")}.code), 3);
        QCOMPARE((Run{"fuse", caseFile("ln_fourth_power"), "-o", out}.code), 0);
    }

    void namesStayTextInPicturesAndOnTheTerminal() {
        const Path model =
            writeFile(scratchFile("m.onnxtxt"), replaced(modelText("g (float[1] X) => (float[1] y) { y = Neg(X) }"),
                                                         "X", "\"\u009b\u202e\u202c\ufffe<i>&\033[2J\""));
        for (const QString& text : {Run{"info", model}.out, Run{"info", model, "--json"}.out})
            QVERIFY(text.contains("<i>&") && !text.contains(QRegularExpression(R"([\e\x{9b}\x{202e}])")));
        const Path svg = scratchFile("m.svg");
        QCOMPARE((Run{"render", model, "-o", svg}.code), 0);
        QXmlStreamReader xml(QByteArray::fromStdString(bytesOf(svg)));
        xml.readNextStartElement();
        VERIFY_CONTAINS(xml.readElementText(QXmlStreamReader::IncludeChildElements), "<i>&");
        QVERIFY(!xml.hasError());
    }

    void diffPrintsOnlyWhatChanged() {
        QCOMPARE((Run{"diff", bert, bert}.out), "No changes.\n");
        const Path out = scratchFile("out.onnx");
        QCOMPARE((Run{"fuse", bert, "-o", out, "--only", "gelu"}.code), 0);
        const Run diff{"diff", bert, out, "--json"};
        QCOMPARE(diff["changes"].toArray().size(), 2);
        QCOMPARE(diff["changes"][1]["text"].toString(), "Add, Div, Erf, Mul ×2 → Gelu");
        QCOMPARE(diff["changes"][1]["first"].toArray().size(), 5);
    }

    void profilesOneModelOrTwo() {
        const Path out = scratchFile("out.onnx");
        QCOMPARE((Run{"fuse", bert, "-o", out}.code), 0);
        VERIFY_CONTAINS((Run{"profile", bert}.out), "Slowest nodes");
        const Run both{"profile", bert, out, "--dim", "seq=5", "--json"};
        QCOMPARE(both["sizes"]["seq"].toInt(), 5);
        QCOMPARE(both["latencies"].toArray().size(), 2);
        QCOMPARE_LE(both["latencies"][1]["lower_quartile"].toDouble(), both["latencies"][1]["median"].toDouble());
        double sum = both["elsewhere"].toDouble();
        for (const QJsonValue node : both["nodes"].toArray())
            sum += node["seconds"].toDouble();
        QCOMPARE(sum, both["latencies"][1]["median"].toDouble());
    }

    void aProfileLeavesNoNodeOut() {
        const Path model = writeFile(scratchFile("m.onnxtxt"), R"(<ir_version: 9, opset_import: ["" : 18, "own" : 1]>
            g (float[1, 2, 4] x) => (float[1, 2, 4] y, float[1, 2, 4] last)
            <float[1, 4, 4] w = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}> {
                a = HardSwish(x) b = Mish(a) c = own.F(b) y = own.G(c) "", last = RNN <hidden_size = 4> (x, w, w) }
            <domain: "own", opset_import: ["" : 18]> F (in) => (out) { out = Sin(in) }
            <domain: "own", opset_import: ["" : 18]> G (in) => (out) { out = Cos(in) })");
        QStringList operators;
        for (const QJsonValue node : Run{"profile", model, "--json"}["nodes"].toArray())
            operators.append(node["operator"].toString());
        operators.sort();
        QCOMPARE(operators, QStringList({"Cos", "HardSwish", "Mish", "RNN", "Sin"}));
    }

    void weightsGoWhereTheyAreAskedTo() {
        const Path out = scratchFile("out.onnx");
        QVERIFY((Run{"fuse", bert, "-o", out, "--weights", "beside", "--json"}["data"].isString()));
        QVERIFY((Run{"fuse", out, "-o", out, "--weights", "inside", "--json"}["data"].isNull()));
        QCOMPARE(differences(readModel(bert), readModel(out)), "");
    }

    void rendersFoldsSelectionsAndDifferences() {
        const Path svg = scratchFile("m.svg");
        const auto picture = [&](const Run& run) { return run.error + qt(bytesOf(svg)); };
        VERIFY_CONTAINS(picture({"render", bert, "-o", svg, "--fold", "modules"}), "layer.* ×2");
        VERIFY_CONTAINS(picture({"render", bert, "-o", svg, "--fold", "repeats"}), "layer.0, first of 2");
        const QString part = picture({"render", bert, "-o", svg, "--nodes", "/model/encoder/layer.1/intermediate"});
        QVERIFY(part.contains(">Erf<") && !part.contains(">Softmax<"));
        VERIFY_CONTAINS(picture({"render", caseFile("ln_plain"), caseFile("ln_large_epsilon"), "-o", svg}), "≠");
    }

    void rendersDetailsAndMatchesAsTheWindowDoes() {
        const Path svg = scratchFile("m.svg");
        const auto picture = [&](const Run& run) { return run.error + qt(bytesOf(svg)); };
        const QString usual = picture({"render", bert, "-o", svg});
        QVERIFY(usual.contains("▸ [batch, seq") && usual.contains("perm = ") && !usual.contains(">Shape<"));
        const QString other =
            picture({"render", bert, "-o", svg, "--show", "shape-arithmetic,names", "--hide", "attributes"});
        QVERIFY(other.contains(">Shape<") && other.contains(">self/Softmax<") && !other.contains("perm = "));
        const QString match = picture({"render", caseFile("gelu_in_if"), "-o", svg, "--match", "gelu@t_out"});
        QVERIFY(match.contains(">− Erf<") && match.contains(">+ Gelu<"));
        VERIFY_CONTAINS(picture({"render", bert, "-o", svg, "--match", "gelu@y"}), "There is no match of gelu at “y”");
        VERIFY_CONTAINS(picture({"render", caseFile("gelu_in_if"), "-o", svg}), ">Erf<");
    }

    void theManualNamesEveryFlag() {
        const QString manual = qt(bytesOf(projectFile("docs/command-line.md")));
        for (const char* command :
             {"info", "fusions", "matches", "fuse", "rule", "verify", "diff", "profile", "render"})
            for (const auto& flag : QRegularExpression("--[a-z-]+").globalMatch(Run{command, "--help"}.out))
                QVERIFY2(manual.contains(flag.captured()), qPrintable(flag.captured()));
    }

    void rendersTheMatches() {
        const Path folder = scratchFile("pictures").parent_path();
        for (const char* name : {"m.svg", "m.png", "m.pdf"})
            QCOMPARE((Run{"render", caseFile("ln_plain"), "-o", folder / name}.code), 0);
        VERIFY_CONTAINS(qt(bytesOf(folder / "m.svg")), "layer-norm");
        QCOMPARE_GT(QImage(qt((folder / "m.png").string())).height(), 500);
        QCOMPARE((Run{"render", caseFile("ln_plain"), "-o", folder / "wide.png", "--layout", "horizontal"}.code), 0);
        const QImage wide(qt((folder / "wide.png").string()));
        QCOMPARE_GT(wide.width(), 3 * wide.height());
        QVERIFY(bytesOf(folder / "m.pdf").starts_with("%PDF"));
    }
};

const Suite<CommandLineTest> commandLineTest;

} // namespace fuselens::tests

#include "command_line_test.moc"
