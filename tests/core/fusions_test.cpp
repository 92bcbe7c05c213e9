// Spellings of the transformer and diffusion fusions that must fuse, and look-alikes that must say why they do not.

#include "core/fusions/catalogue.h"
#include "core/io/write.h"
#include "core/recipe/survey.h"
#include "core/verify/prover.h"
#include "tests/support/models.h"
#include "tests/support/suite.h"

#include <QRegularExpression>

#include <cmath>

namespace fuselens::tests {
namespace {

using Edits = std::vector<std::pair<std::string, std::string>>;

/// Weights that differ from each other.
std::string numbers(int count) {
    return "{" +
           joined(std::views::iota(0, count), ", ", [](int i) { return std::format("{:.3f}", 1 + std::sin(i) / 2); }) +
           "}";
}

const std::map<std::string, std::string> graphs{
    {"constant-if", R"(g (float[2] x) => (float[2] y) <bool yes = {1}> {
        y = If (yes) <then_branch = t () => (float[2] r) { r = Relu(x) }, else_branch = f () => (float[2] e) { e = Neg(x) }> })"},
    {"attention",
     R"(g (float[b, s, 8] q, float[b, t, 8] k, float[b, t, 8] v, float[b, 1, 1, t] pad, bool[b, 1, s, t] keep)
        => (float[b, s, 8] y) <int64[4] split = {0, 0, 2, 4}, int64[3] merge = {0, 0, 8}, float root = {2}, float low = {-3.4e38}> {
        q4 = Reshape(q, split) qh = Transpose <perm = [0, 2, 1, 3]> (q4)
        k4 = Reshape(k, split) kt = Transpose <perm = [0, 2, 3, 1]> (k4)
        v4 = Reshape(v, split) vh = Transpose <perm = [0, 2, 1, 3]> (v4)
        raw = MatMul(qh, kt) scaled = Div(raw, root) masked = Add(scaled, pad)
        weights = Softmax <axis = -1> (masked) context = MatMul(weights, vh)
        turned = Transpose <perm = [0, 2, 1, 3]> (context) y = Reshape(turned, merge) })"},
    {"rotary-embedding", R"(g (float[b, 2, s, 4] x, float[1, 1, s, 2] angles) => (float[b, 2, s, 4] y) {
        both = Concat <axis = -1> (angles, angles) cos = Cos(both) sin = Sin(both)
        first, second = Split <axis = -1> (x) minus = Neg(second) turned = Concat <axis = -1> (minus, first)
        straight = Mul(x, cos) across = Mul(turned, sin) y = Add(straight, across) })"},
    {"rms-norm",
     R"(g (float[b, s, 4] x) => (float[b, s, 4] y) <float two = {2}, float epsilon = {1e-6}, float[4] scale = )" +
         numbers(4) + R"(> { square = Pow(x, two) mean = ReduceMean <axes = [-1]> (square)
        padded = Add(mean, epsilon) root = Sqrt(padded) unit = Div(x, root) y = Mul(scale, unit) })"},
    {"fast-gelu", R"(g (float[b, 4] x) => (float[b, 4] y)
        <float three = {3}, float c = {0.044715}, float root = {0.7978846}, float one = {1}, float half = {0.5}> {
        cube = Pow(x, three) small = Mul(cube, c) sum = Add(x, small) inner = Mul(sum, root) tanh = Tanh(inner)
        gate = Add(tanh, one) halved = Mul(x, half) y = Mul(halved, gate) })"},
    {"quick-gelu", R"(g (float[b, 4] x) => (float[b, 4] y) <float alpha = {1.702}> {
        scaled = Mul(x, alpha) gate = Sigmoid(scaled) y = Mul(x, gate) })"},
    {"bias-gelu", "g (float[b, 4] x) => (float[b, 4] y) <float[4] bias = " + numbers(4) +
                      "> { biased = Add(bias, x) y = com.microsoft.Gelu(biased) }"},
    {"skip-layer-norm",
     "g (float[b, s, 8] x, float[b, s, 8] skip) => (float[b, s, 8] y) <float[8] w = " + numbers(8) +
         "> { biased = Add(x, w) sum = Add(skip, biased) y = LayerNormalization <axis = -1> (sum, w, w) }"},
    {"embed-layer-norm", "g (int64[b, s] ids, int64[1, s] places) => (float[b, s, 8] y) <float[8] w = " + numbers(8) +
                             ", float[3, 8] words = " + numbers(24) + ", float[32, 8] table = " + numbers(256) + R"(> {
        word = Gather(words, ids) place = Gather(table, places) sum = Add(word, place) y = LayerNormalization(sum, w, w) })"},
    {"group-norm", R"(g (float[b, 4, h, w] x) => (float[b, 4, h, w] y)
        <int64[3] split = {0, 2, -1}, float[2] ones = {1, 1}, float[2] zeros = {0, 0}, float[4, 1, 1] gain = )" +
                       numbers(4) +
                       R"(> { grouped = Reshape(x, split) unit = InstanceNormalization(grouped, ones, zeros)
        shape = Shape(x) whole = Reshape(unit, shape) scaled = Mul(whole, gain) shifted = Add(scaled, gain)
        gate = Sigmoid(shifted) y = Mul(shifted, gate) })"},
    {"bias-split-gelu", "g (float[b, s, 2560] x) => (float[b, s, 1280] y) <float[2560] bias = " + numbers(2560) +
                            R"(> { biased = Add(x, bias) left, right = Split <axis = -1> (biased)
        gate = com.microsoft.Gelu(right) y = Mul(left, gate) })"},
    {"qordered-layer-norm",
     "g (int8[b, s, 8] x) => (int8[b, s, 8] y) <float step = {0.05}, int8 zero = {0}, float[8] w = " + numbers(8) +
         R"(> { real = DequantizeLinear(x, step, zero)
        normed = LayerNormalization(real, w, w) y = QuantizeLinear(normed, step, zero) })"},
    {"conv-batch-norm", "g (float[b, 32, h, w] x) => (float[b, 4, p, q] y) <float[4, 32, 3, 3] kernel = " +
                            numbers(1152) + ", float[4] w = " + numbers(4) + R"(, float[4] mean = {1, -1, 0, 2}> {
        conv = Conv(x, kernel) y = BatchNormalization <epsilon = 0.01> (conv, w, mean, mean, w) })"},
    {"cleanup", R"(g (float[b, 3, 4] x) => (float[b, 3, 4] y) {
        same = Identity(x) there = Transpose <perm = [1, 2, 0]> (same) back = Transpose <perm = [2, 0, 1]> (there)
        unread = Exp(x) once = Neg(back) twice = Neg(x) y = Add(once, twice) })"},
    {"constant-fold", "g (float[b, 30] x) => (float[b, 40] y) <float[40, 30] w = " + numbers(1200) +
                          "> { turned = Transpose(w) y = MatMul(x, turned) }"},
};

void addColumns() {
    QTest::addColumn<QString>("fusion");
    QTest::addColumn<QString>("text");
    QTest::addColumn<QString>("expected");
    QTest::addColumn<Target>("target");
}

void row(const std::string& fusion, const char* name, const Edits& edits, const char* expected,
         Target target = Target::OrtCpu) {
    std::string text = graphs.at(fusion);
    for (const auto& [from, to] : edits)
        text = replaced(text, from, to);
    QTest::addRow("%s: %s", fusion.c_str(), name) << qt(fusion) << qt(text) << expected << target;
}

} // namespace

class FusionsTest : public QObject {
    Q_OBJECT
    Prover prover_;

private slots:
    void sharingAComputationClosesNoCycle() {
        // The two ConstantOfShape nodes are equal, and the one that the file lists first depends on the other.
        const Model model = modelOf(R"(g (float[n] x) => (float[n] y) {
        late = Shape(sum) again = ConstantOfShape <value = float[1] {2}> (late) y = Mul(sum, again)
        early = Shape(x) twos = ConstantOfShape <value = float[1] {2}> (early) sum = Add(x, twos) })");
        Workpiece work{model};
        for (const Finding& finding : survey(work, fusionsNamed("cleanup"))) {
            Model changed = model;
            applyPatch(changed, finding.match->patch);
            QCOMPARE(errorOf([&] { exportModel(changed, changed, scratchFile("out.onnx"), {.check = false}); }),
                     "no error");
        }
        QCOMPARE(countOf(fused(model, "cleanup"), "ConstantOfShape"), 1);
    }

    /// `expected` lists the operators that are left, other than those that rearrange or compute shapes.
    void spellingsFuse_data() {
        using enum Target;
        addColumns();
        row("attention", "added mask", {}, "MultiHeadAttention");
        row("attention", "standard", {}, "Attention", Onnx);
        row("attention", "no mask", {{"Add(scaled, pad)", "Identity(scaled)"}}, "MultiHeadAttention");
        row("attention", "scale on Q",
            {{"raw = MatMul(qh, kt) scaled = Div(raw, root)", "less = Div(qh, root) scaled = MatMul(less, kt)"}},
            "MultiHeadAttention");
        row("attention", "mask before the scale",
            {{"scaled = Div(raw, root) masked = Add(scaled, pad)", "sum = Add(raw, pad) masked = Div(sum, root)"}},
            "Mul MultiHeadAttention");
        row("attention", "Where", {{"Add(scaled, pad)", "Where(keep, scaled, low)"}}, "MultiHeadAttention Where");
        row("attention", "Where, standard", {{"Add(scaled, pad)", "Where(keep, scaled, low)"}}, "Attention Where",
            Onnx);
        row("attention", "heads merged in another order", {{"[0, 2, 1, 3]> (context)", "[0, 2, 3, 1]> (context)"}},
            "MultiHeadAttention");
        row("attention", "keys split in another order",
            {{"k4 = Reshape(k, split) kt = Transpose <perm = [0, 2, 3, 1]>",
              "other = Constant <value_ints = [0, 0, 4, 2]> () k4 = Reshape(k, other) kt = Transpose <perm = [0, 3, 2, "
              "1]>"}},
            "MultiHeadAttention");
        row("rotary-embedding", "plain", {}, "Cos RotaryEmbedding Sin");
        row("rotary-embedding", "angles for each row", {{"[1, 1, s, 2]", "[b, 1, s, 2]"}},
            "Cos Mul RotaryEmbedding Sin");
        row("rotary-embedding", "standard", {}, "Cos RotaryEmbedding Sin", Onnx);
        row("rms-norm", "plain", {}, "SimplifiedLayerNormalization");
        row("rms-norm", "standard", {{"Pow(x, two)", "Mul(x, x)"}}, "RMSNormalization", Onnx);
        row("fast-gelu", "plain", {}, "FastGelu");
        row("fast-gelu", "products", {{"cube = Pow(x, three)", "square = Mul(x, x) cube = Mul(square, x)"}}, "Gelu",
            Onnx);
        row("quick-gelu", "plain", {}, "QuickGelu");
        row("quick-gelu", "SiLU", {{"scaled = Mul(x, alpha) gate = Sigmoid(scaled)", "gate = Sigmoid(x)"}},
            "QuickGelu");
        row("bias-gelu", "erf", {}, "BiasGelu");
        row("bias-gelu", "tanh", {{".Gelu", ".FastGelu"}}, "FastGelu");
        row("skip-layer-norm", "plain", {}, "SkipLayerNormalization");
        row("skip-layer-norm", "the sum is an output", {{"8] y)", "8] y, float[b, s, 8] sum)"}},
            "SkipLayerNormalization");
        row("skip-layer-norm", "x is broadcast", {{"float[b, s, 8] x", "float[1, s, 8] x"}}, "SkipLayerNormalization");
        row("embed-layer-norm", "plain", {}, "Add EmbedLayerNormalization Less Where");
        row("embed-layer-norm", "the sum is an output", {{"8] y)", "8] y, float[b, s, 8] sum)"}},
            "Add EmbedLayerNormalization Less Where");
        row("embed-layer-norm", "positions from the end",
            {{"[b, s] ids, int64[1, s] places", "[b, 3] ids"},
             {"<float[8] w", "<int64[1, 3] places = {-1, 0, -32}, float[8] w"}},
            "Add EmbedLayerNormalization Less Where");
        row("embed-layer-norm", "positions from the start",
            {{"[b, s] ids, int64[1, s] places", "[b, 3] ids"},
             {"<float[8] w", "<int64[1, 3] places = {1, 0, 31}, float[8] w"}},
            "EmbedLayerNormalization");
        row("group-norm", "with SiLU", {}, "GroupNorm", OrtCuda);
        row("group-norm", "without", {{"gate = Sigmoid(shifted) y = Mul(shifted, gate)", "y = Neg(shifted)"}},
            "GroupNorm Neg", OrtCuda);
        row("bias-split-gelu", "plain", {}, "BiasSplitGelu", OrtCuda);
        row("qordered-layer-norm", "plain", {}, "QOrderedLayerNormalization", OrtCuda);
        row("conv-batch-norm", "plain", {}, "Conv");
        row("conv-batch-norm", "with a bias", {{"Conv(x, kernel)", "Conv(x, kernel, w)"}}, "Conv");
        row("cleanup", "all kinds", {}, "Add Neg");
        row("constant-fold", "weights",
            {{"Transpose(w)", "Transpose(w) twice = Neg(turned)"}, {"x, turned", "x, twice"}}, "MatMul");
    }
    void spellingsFuse() {
        QFETCH(QString, fusion);
        QFETCH(QString, text);
        QFETCH(QString, expected);
        QFETCH(Target, target);
        const Model original = modelOf(text.toStdString());
        Workpiece work{original, target};
        const Outcome outcome = perform(work, steps::ApplyAll{fusionsNamed(fusion.toStdString())}, &prover_);
        QVERIFY2(outcome.leftOut.empty() && outcome.unchecked.empty(), outcome.summary().c_str());

        const Model result = exported(work.model, original);
        static const QRegularExpression plumbing(
            "^(Cast|Concat|Constant|Expand|Gather|Range|Reshape|Shape|Slice|Transpose)$");
        QStringList left;
        for (const NodeId id : result.nodes())
            if (!qt(result[id].op).contains(plumbing))
                left.append(qt(result[id].op));
        left.sort();
        QCOMPARE(left.join(' '), expected);
        QCOMPARE(differences(original, result), "");
    }

    /// `expected` is part of the reason.
    void lookAlikesSayWhyNot_data() {
        using enum Target;
        addColumns();
        row("attention", "axis", {{"axis = -1", "axis = 2"}}, "normalises axis 2, and must normalise the last");
        row("attention", "weights are an output", {{"8] y)", "8] y, float[b, 2, s, t] weights)"}}, "is also an output");
        row("attention", "mild fill", {{"Add(scaled, pad)", "Where(keep, scaled, root)"}}, "fills in 2");
        row("attention", "keys shared by the batch", {{"float[b, t, 8] k", "float[1, t, 8] k"}},
            "must provably have the batch");
        row("attention", "queries that are picked",
            {{"q4 = Reshape(q, split)", "some = Compress <axis = 1> (q, chosen) q4 = Reshape(some, split)"},
             {"t] keep", "t] keep, bool[s] chosen"}},
            "may be empty");
        row("rotary-embedding", "halves differ", {{"(angles, angles)", "(angles, other) other = Neg(angles)"}},
            "both halves");
        row("rotary-embedding", "halves swapped", {{"first, second =", "second, first ="}}, "must be the first half");
        row("rms-norm", "axis", {{"axes = [-1]", "axes = [1]"}}, "must reduce the last axes");
        row("fast-gelu", "coefficient", {{"0.044715", "0.05"}}, "is 0.05, and must be 0.044715");
        row("quick-gelu", "standard", {}, "not a standard ONNX operator", Onnx);
        row("bias-gelu", "sum is an output", {{"4] y)", "4] y, float[b, 4] biased)"}}, "is also an output");
        row("skip-layer-norm", "broadcast over tokens", {{"float[b, s, 8] skip", "float[b, 1, 8] skip"}}, "the same");
        row("group-norm", "no kernel", {}, "ort-cpu has no GroupNorm kernel");
        row("group-norm", "own scale", {{"{1, 1}", "{1, 2}"}}, "must be all 1", OrtCuda);
        row("bias-split-gelu", "halves swapped", {{"left, right =", "right, left ="}}, "must be the first half",
            OrtCuda);
        row("qordered-layer-norm", "zero point", {{"zero = {0}", "zero = {3}"}}, "must be 0", OrtCuda);
        row("conv-batch-norm", "shared", {{"q] y)", "q] y, float[b, 4, p, q] conv)"}}, "is also an output");
    }
    void lookAlikesSayWhyNot() {
        QFETCH(QString, fusion);
        QFETCH(QString, text);
        QFETCH(QString, expected);
        QFETCH(Target, target);
        const auto findings = survey({modelOf(text.toStdString()), target}, fusionsNamed(fusion.toStdString()));
        QCOMPARE(findings.size(), 1);
        VERIFY_CONTAINS(qt(findings.front().reason), expected);
    }

    void foldingNeitherEnlargesNorDequantizes() {
        const Model model = modelOf(R"(g (float[512, 512] x) => (float[512, 512] y)
            <int64[2] shape = {512, 512}, float one = {1.5}, int8[1] code = {3}> {
            large = Expand(one, shape) real = DequantizeLinear(code, one) sum = Add(x, large) y = Mul(sum, real) })");
        QCOMPARE(fused(model, "constant-fold").operatorCounts(), model.operatorCounts());
    }

    void foldedWeightsStayInTheRangeOfFloat16() {
        const auto normsLeft = [](const char* weight, const char* scale) {
            const Model model = modelOf(std::format(R"(g (float16[1, 1, 3] x) => (float16[1, 1, 3] y)
                <float[1, 1, 1] real = {{{}}}, float[1] scale = {{{}}}, float[1] zero = {{0}}, float[1] one = {{1}}> {{
                w = Cast <to = 10> (real) conv = Conv(x, w) y = BatchNormalization(conv, scale, zero, zero, one) }})",
                                                    weight, scale));
            return countOf(fused(model), "BatchNormalization");
        };
        QCOMPARE(normsLeft("2.0", "3.0"), 0);
        QCOMPARE(normsLeft("256.0", "1000.0"), 1);
        QCOMPARE(normsLeft("0.001", "0.00001"), 1);

        const Model squares = modelOf(R"(g (float16[2] x) => (float16[2] y) <float real = {300}> {
            large = Cast <to = 10> (real) square = Mul(large, large) y = Div(x, square) })");
        QCOMPARE(countOf(fused(squares), "Mul"), 1);
    }

    void theCataloguePageIsInStep() {
        const QStringList sections = qt(bytesOf(projectFile("docs/fusions.md"))).split("\n### ").mid(1);
        QCOMPARE(sections.size(), std::ssize(catalogue()));
        for (const auto [section, fusion] : std::views::zip(sections, catalogue())) {
            QCOMPARE(section.section('\n', 0, 0), qt(fusion->name));
            for (const std::string& part : {fusion->formula, fusion->becomes, caveatOf(*fusion)})
                VERIFY_CONTAINS(section.simplified(), qt(part));

            const std::map<std::string, std::string> cases{
                {"gelu", "gelu_half_first"},     {"layer-norm", "ln_plain"},       {"layer-norm-nchw", "nchw_plain"},
                {"layer-norm-tf", "tf_plain"},   {"reshape", "reshape_two_parts"}, {"bias-add", "bias_add_plain"},
                {"qordered-gelu", "qgelu_plain"}};
            const Model example = cases.contains(fusion->name) ? readModel(caseFile(cases.at(fusion->name)))
                                                               : modelOf(graphs.at(fusion->name));
            const auto applies = [&](Target target) {
                return survey({example, target}, {fusion}).at(0).kind == Finding::Kind::Applicable;
            };
            VERIFY_CONTAINS(section, qt("Targets: " +
                                        joined(std::ranges::to<std::vector>(allTargets | std::views::filter(applies)),
                                               ", ", [](Target t) { return nameOf(t); }) +
                                        "\n"));
        }
    }
};

const bool registered = registerSuite<FusionsTest>();

} // namespace fuselens::tests

#include "fusions_test.moc"
