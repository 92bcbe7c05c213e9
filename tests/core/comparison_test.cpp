#include "core/verify/compare_models.h"
#include "tests/support/models.h"

namespace fuselens::tests {
namespace {

const std::string chain = R"(g (float[batch, seq] x) => (float[batch, seq] y) <float k = {2}> {
    a = Sin(x)
    b = Mul(a, k)
    c = Cos(b)
    y = Neg(c) })";

Proof::Answer answerFor(const std::string& text, const std::string& from, const std::string& to,
                        const ComparisonOptions& options = {}) {
    return compareModels(modelOf(text), modelOf(replaced(text, from, to)), options).proof.answer;
}

} // namespace

class ComparisonTest : public QObject {
    Q_OBJECT

private slots:
    void runsAtTwoSetsOfSizes() {
        const Comparison comparison = compareModels(modelOf(chain), modelOf(chain), {.dims = {{"batch", 4}}});
        QCOMPARE(comparison.proof.answer, Proof::Answer::Same);
        QCOMPARE(comparison.rounds.size(), 2);
        QCOMPARE(comparison.rounds[1].sizes.at("batch"), 4);
        QCOMPARE_NE(comparison.rounds[0].sizes.at("seq"), comparison.rounds[1].sizes.at("seq"));
    }

    void namesTheFirstValueThatDiverges() {
        const Model second = modelOf(replaced(chain, "{2}", "{2.1}"));
        const Comparison comparison = compareModels(modelOf(chain), second);
        QCOMPARE(comparison.proof.answer, Proof::Answer::Differs);
        QCOMPARE(second[comparison.firstDivergence].name, "b");
    }

    void padsMasksOnEitherSide() {
        const std::string text = R"(g (int64[n, s] attention_mask) => (int64[n] y) <int64 at = {AT}> {
            edge = Gather <axis = 1> (attention_mask, at)
            full = ReduceMax <axes = [1], keepdims = 0> (attention_mask)
            y = Identity(edge) })";
        for (const char* end : {"0", "-1"})
            QCOMPARE(answerFor(replaced(text, "AT", end), "Identity(edge)", "Identity(full)"), Proof::Answer::Differs);
    }

    void takesBothBranches() {
        const std::string text = R"(g (bool flag, float[n] x) => (float[n] y) {
            y = If (flag) <then_branch = t () => (float[n] p) { p = Sin(x) },
                           else_branch = f () => (float[n] q) { q = Cos(x) }> })";
        QCOMPARE(answerFor(text, "Sin", "Abs"), Proof::Answer::Differs);
        QCOMPARE(answerFor(text, "Cos", "Abs"), Proof::Answer::Differs);
    }

    void tokenIdsCoverTheirTable() {
        const std::string text = R"(g (int64[n, s] ids) => (float[n, s] y) <float[4] table = {1, 2, 3, 4}> {
            y = Gather(table, ids) })";
        QCOMPARE(answerFor(text, "3, 4}", "3, 5}"), Proof::Answer::Differs);
        QCOMPARE(answerFor(text, "3, 4}", "3, 5}", {.inputs = {{"ids", Tensor::of({0, 1, 2})->reshaped({1, 3})}}}),
                 Proof::Answer::Same);
    }

    void modelsWithOtherOutputsAreRefused() {
        VERIFY_CONTAINS(errorOf([] { answerFor(replaced(chain, "y", "out"), "out", "other"); }),
                        "only the first model has the output");
    }
};

const bool registered = registerSuite<ComparisonTest>();

} // namespace fuselens::tests

#include "comparison_test.moc"
