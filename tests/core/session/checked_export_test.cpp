#include "core/session/checked_export.h"
#include "core/session/edit_session.h"
#include "tests/support/models.h"

namespace fuselens::tests {
namespace {

using enum CheckResult::Answer;

/// Takes -(-x) for x, and for another operator of x where x is called "bad…".
Fusion wrongAtBad(const std::string& mistake) {
    const Pattern x = patterns::value("x");
    return {
        .name = "faulty", .pattern = patterns::op("Neg", {patterns::op("Neg", {x})}), .replacement = [=](Rewrite& r) {
            return r.make(r.model[r[x]].name.starts_with("bad") ? mistake : "Identity", {x});
        }};
}

/// For each name, an input and the output "out_NAME" that is its double negation.
Model negations(const std::vector<std::string>& names) {
    const auto each = [&](const std::string& text, const char* separator) {
        return joined(names, separator, [&](const std::string& name) { return replaced(text, "#", name); });
    };
    return modelOf(std::format("g ({}) => ({}) {{ {} }}", each("float[n] #", ","), each("float[n] out_#", ","),
                               each("neg_# = Neg(#) [last_#] out_# = Neg(neg_#)", " ")));
}

/// Without a check of each match, so that only the whole model shows a fault.
Derivation applyingAll(const Model& model, const Fusion& fusion, const std::string& target = "ort-cpu") {
    return {model,
            {.model = model, .target = target, .registry = registryWith(fusion)},
            [name = fusion.name](Revision& revision, const Progress& progress) {
                return perform(revision, steps::ApplyAll{{name}}, nullptr, progress);
            }};
}

} // namespace

class CheckedExportTest : public QObject {
    Q_OBJECT

private slots:
    void theGuiltyMatchIsLeftOut_data() {
        QTest::addColumn<QString>("mistake");

        QTest::addColumn<QString>("symptom");
        QTest::newRow("other numbers") << "Abs" << "differs by";
        QTest::newRow("invalid") << "Not" << "ONNX checker";
        QTest::newRow("unloadable") << "acme.Mystery" << "the export does not load";
    }

    void theGuiltyMatchIsLeftOut() {
        QFETCH(QString, mistake);

        QFETCH(QString, symptom);
        const Fusion fusion = wrongAtBad(mistake.toStdString());
        for (const int place : {0, 1, 3}) {
            std::vector<std::string> names{"a", "b", "c"};
            names.insert(names.begin() + place, "bad");
            const Model model = negations(names);
            const Path path = scratchFile("out.onnx");
            const Delivery delivery =
                deliver(applyingAll(model, fusion, mistake == "Not" ? "onnx" : "ort-cuda"), path, {});
            QCOMPARE(delivery.outcome.appliedCount(), 3);
            QCOMPARE(delivery.outcome.leftOut.size(), 1);
            QCOMPARE(delivery.outcome.leftOut.front().node, "last_bad");
            VERIFY_CONTAINS(qt(delivery.outcome.summary()), symptom);
            QCOMPARE(delivery.exported.wholeModel.answer, Same);
            QCOMPARE(countOf(readModel(path), "Neg"), 2);
        }
    }

    void aWrongFileIsNeverWritten() {
        const Fusion fusion = wrongAtBad("Abs");
        const Derivation derivation = applyingAll(negations({"a", "bad"}), fusion);
        Revision revision = derivation.start;
        derivation.redo(revision, {});
        const Path path = writeFile(scratchFile("out.onnx"), "what was there");
        VERIFY_CONTAINS(
            errorOf([&] { exportChecked(revision, derivation, path, {.file = {.weights = Weights::Beside}}); }),
            "With faulty at “last_bad”, the whole model differs");
        QCOMPARE(bytesOf(path), "what was there");
        QCOMPARE(std::ranges::distance(std::filesystem::directory_iterator(path.parent_path())), 1);
    }

    void aFusionThatKeepsFailingIsLeftOutAltogether() {
        const Fusion fusion = wrongAtBad("Abs");
        const Delivery delivery =
            deliver(applyingAll(negations({"bad1", "bad2", "bad3", "a", "bad4"}), fusion), scratchFile("o.onnx"), {});
        QCOMPARE(delivery.outcome.appliedCount(), 0);
        QCOMPARE(delivery.outcome.leftOut.size(), 5);
    }

    void aFaultThatOnlyTheOptimiserShowsIsFound() {
        // ONNX Runtime joins the Add and the norm into a kernel that knows only the last axis.
        const Model model = modelOf(R"(g (float[1, 2, 2] a, float[1, 2, 2] b) => (float[1, 2, 2] y)
            <float[2] w = {1, 2}, int64[1] front = {0}> {
            x = Add(a, b) u = Unsqueeze(x, front) n = LayerNormalization <axis = -2> (u, w, w) y = Squeeze(n, front) })");
        using namespace patterns;
        const Pattern x = value("x");
        const Pattern w = constant("w");
        const Pattern front = constant("front");
        const Fusion fusion{
            .name = "unshield",
            .pattern = op("Squeeze", {op("LayerNormalization", {op("Unsqueeze", {x, front}), w, w}), front}),
            .replacement = [=](Rewrite& r) { return r.make("LayerNormalization", {x, w, w}, {{"axis", -2}}); }};
        VERIFY_CONTAINS(qt(deliver(applyingAll(model, fusion), scratchFile("out.onnx"), {}).outcome.summary()),
                        "optimisations on");
    }

    void whatTheOptimiserDoesToTheSourceTooIsNoFault() {
        // ONNX Runtime takes this for a layer norm, which has no NaN.
        const Model model = modelOf(
            R"(g (float[3, 4] x) => (float[3, 4] y) <float p = {1.5}, float e = {0.1}, float[4] w = {1, 2, 3, 4}> {
            m = ReduceMean <axes = [-1]> (x) c = Sub(x, m) s = Pow(c, p) v = ReduceMean <axes = [-1]> (s)
            a = Add(v, e) r = Sqrt(a) n = Div(c, r) t = Mul(n, w) y = Add(t, w) })",
            17);
        QCOMPARE(errorOf([&] { EditSession({model}).exportTo(scratchFile("out.onnx"), {}); }), "no error");
    }

    void whatCannotRunIsWrittenAndSaysWhy() {
        const Path path = scratchFile("out.onnx");
        const Model model = readModel(projectFile("tests/release/unknown_operator.onnxtxt"));
        const CheckedExport exported = EditSession({model}).exportAfter(Step(applyAll()), path, {}).exported;
        QCOMPARE(exported.wholeModel.answer, NotChecked);
        VERIFY_CONTAINS(qt(exported.summary()), "the source does not");
        QVERIFY(std::filesystem::exists(path));
    }
};

const Suite<CheckedExportTest> checkedExportTest;

} // namespace fuselens::tests

#include "checked_export_test.moc"
