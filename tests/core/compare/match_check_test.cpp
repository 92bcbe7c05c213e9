// Breaks rules and runtimes on purpose.
#include "core/compare/match_checker.h"
#include "core/fuse/fusions/parts/norms.h"
#include "core/model/graph/draft.h"
#include "tests/support/models.h"

namespace fuselens::tests {
namespace {

using Answer = CheckResult::Answer;

std::string normText(const std::string& shape, const std::string& epsilon) {
    return std::format(R"(g (float[{0}] x) => (float[{0}] y) <float two = {{2}}, float epsilon = {{{1}}},
        float[2] scale = {{1.5, 0.7}}, float[2] bias = {{0.2, -0.4}}> {{
        m = ReduceMean <axes = [-1]> (x)
        d = Sub(x, m)
        p = Pow(d, two)
        v = ReduceMean <axes = [-1]> (p)
        e = Add(v, epsilon)
        r = Sqrt(e)
        n = Div(d, r)
        s = Mul(n, scale)
        y = Add(s, bias) }})",
                       shape, epsilon);
}

struct Fault {
    std::int64_t axis = -1;
    double epsilonFactor = 1;
    bool swapsWeights = false;
};

Fusion layerNormWith(Fault fault) {
    using namespace patterns;
    const Moments moments;
    const Pattern scale = value("scale");
    const Pattern bias = value("bias");
    return {.name = "broken",
            .pattern = standardized(moments, scale, bias),
            .where = {[=](const Site& site) {
                return site.has(bias) ? MaybeObjection() : no(site.result, "there is no bias");
            }},
            .replacement = [=](Rewrite& r) {
                return r.make("LayerNormalization",
                              {moments.x, fault.swapsWeights ? bias : scale, fault.swapsWeights ? scale : bias},
                              {{"axis", fault.axis},
                               {"epsilon", static_cast<float>(fault.epsilonFactor * r.number(moments.epsilon))}});
            }};
}

CheckResult checkOf(const Model& model, const Fusion& fusion, MatchChecker& checker,
                    const std::string& target = "ort-cpu") {
    return checker.check(model, *matchesOf({model, target}, fusion).at(0));
}

Path standIn(const std::string& script) {
    const Path path = writeFile(scratchFile("runner"), "#!/bin/sh\n" + script + "\n");
    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
    return path;
}

} // namespace

class MatchCheckTest : public QObject {
    Q_OBJECT

    MatchChecker checker_;

private slots:
    void aMatchIsNotRunAtSizesThatLeaveAConvolutionNoRoom() {
        Revision revision{modelOf(R"(g (float[batch, 1, frames] x) => (float[batch, 1, ?] y)
            <float[1, 1, 4] w = {1, 2, 3, 4}> { c = Conv(x, w) s = Sigmoid(c) y = Mul(c, s) })")};
        MatchChecker checker;
        QCOMPARE(perform(revision, applyAll("quick-gelu"), &checker).confirmed, 1);
    }

    void faultsAreCaught_data() {
        QTest::addColumn<QString>("epsilon");
        QTest::addColumn<Fault>("fault");
        QTest::newRow("axis") << "1e-5" << Fault{.axis = -2};
        QTest::newRow("operands") << "1e-5" << Fault{.swapsWeights = true};
        QTest::newRow("no epsilon") << "1e-5" << Fault{.epsilonFactor = 0};
        QTest::newRow("twice the epsilon") << "1e-6" << Fault{.epsilonFactor = 2};
        QTest::newRow("the default for a tiny epsilon") << "1e-12" << Fault{.epsilonFactor = 1e7};
        QTest::newRow("ten times a tiny epsilon") << "1e-12" << Fault{.epsilonFactor = 10};
    }

    void faultsAreCaught() {
        QFETCH(QString, epsilon);
        QFETCH(Fault, fault);
        const Model model = modelOf(normText("n, s, 2", epsilon.toStdString()));
        QCOMPARE(checkOf(model, layerNormWith({}), checker_).answer, Answer::Same);
        QCOMPARE(checkOf(model, layerNormWith(fault), checker_).answer, Answer::Differs);
    }

    void aFaultInTheWeightsOfALateLayerIsCaught() {
        // Swapping the weights is right as long as they are equal.
        const Fusion swapping = layerNormWith({.swapsWeights = true});
        Model model = modelOf(normText("n, s, 2", "1e-5"));
        MatchChecker checker;
        for (int layer = 0; layer <= 300; ++layer) {
            Draft next(model);
            for (const char* name : {"scale", "bias"}) {
                const double number = layer == 300 && name == std::string_view("bias") ? -1 : 1 + layer / 512.0;
                Value& weight = next.edit(valueNamed(model, name));
                weight.facts = Facts::of(weight.stored = Tensor::of(ElementType::Float32, {2}, {number, 1}));
            }
            QCOMPARE(checkOf(next, swapping, checker).answer, layer < 300 ? Answer::Same : Answer::Differs);
        }
    }

    void illConditionedRowsAreNoFalseAlarm() {
        // Among so many rows of two elements, some are almost constant in every draw.
        const CheckResult check =
            checkOf(modelOf(normText("64, 512, 2", "1e-12")), *fusionNamed("layer-norm"), checker_);
        QCOMPARE(check.answer, Answer::Same);
        QVERIFY2(!check.note.empty(), "the plain allowance would not do");
    }

    void aMatchThatDiffersIsLeftOut() {
        Revision revision{.model = modelOf(normText("n, s, 2", "1e-5")),
                          .registry = registryWith(layerNormWith({.axis = -2}))};
        const Outcome outcome = perform(revision, steps::ApplyAll{{"broken"}}, &checker_);
        VERIFY_CONTAINS(qt(outcome.summary()), "Left out broken");
        QCOMPARE(revision.model.operatorCount(), 9);
    }

    void aMatchThatDiffersLeavesNoTraceInTheMatchesAfterIt() {
        // The rule is wrong at “bad”, and applying it there would make another match.
        const Pattern x = patterns::value("x");
        const Fusion fusion{
            .name = "unsigned",
            .pattern = patterns::op("Abs", {patterns::op("Neg", {x})}),
            .replacement = [=](Rewrite& r) { return r.make(r.model[r[x]].name == "bad" ? "Neg" : "Abs", {x}); }};
        Revision revision{.model = modelOf(R"(g (float[n] a, float[n] bad) => (float[n] y, float[n] z) {
            na = Neg(a) y = Abs(na) nb = Neg(bad) [wrong] first = Abs(nb) z = Abs(first) })"),
                          .registry = registryWith(fusion)};
        const Outcome outcome = perform(revision, steps::ApplyAll{{"unsigned"}}, &checker_);
        QCOMPARE(outcome.appliedCount(), 1);
        QCOMPARE(outcome.confirmed, 1);
        QCOMPARE(outcome.leftOut.size(), 1);
        QCOMPARE(outcome.leftOut.front().node, "wrong");
        QCOMPARE(countOf(revision.model, "Abs"), 3);
    }

    void anOperatorWithoutKernelRunsAsItsDefinition() {
        const CheckResult check =
            checkOf(readModel(caseFile("qgelu_plain")), *fusionNamed("qordered-gelu"), checker_, "ort-cuda");
        QCOMPARE(check.answer, Answer::Same);
        VERIFY_CONTAINS(qt(check.text()), "ran as its definition");
    }

    void aCrashIsNotCheckedAndTheNextCheckWorks() {
        const Path real = Path(fuselensProgram).parent_path() / "../lib/fuselens/fuselens-runner";
        MatchChecker checker(
            {standIn(std::format(R"([ -e "$0.seen" ] && exec '{}'; touch "$0.seen"; kill -KILL $$)", real.string()))});
        const Model model = readModel(caseFile("ln_plain"));
        QCOMPARE(checkOf(model, *fusionNamed("layer-norm"), checker).text(), "not checked: ONNX Runtime crashed");
        QCOMPARE(checkOf(model, *fusionNamed("layer-norm"), checker).answer, Answer::Same);
    }

    void tooMuchMemoryIsNotChecked() {
        MatchChecker checker({.runner = standIn("exec sleep 600"), .memory = 1000});
        QCOMPARE(checkOf(readModel(caseFile("ln_plain")), *fusionNamed("layer-norm"), checker).text(),
                 "not checked: ONNX Runtime needs more than 1 kB for it");
    }

    void aHangIsNotCheckedAndDoesNotBlock() {
        MatchChecker checker({standIn("exec sleep 600"), std::chrono::milliseconds(200)});
        Revision revision{readModel(caseFile("ln_plain"))};
        const Outcome outcome = perform(revision, applyAll("layer-norm"), &checker);
        QCOMPARE(outcome.appliedCount(), 1);
        QCOMPARE(outcome.unchecked.at(0).check.text(), "not checked: ONNX Runtime did not answer within 0.2 s");
    }
};

const Suite<MatchCheckTest> matchCheckTest;

} // namespace fuselens::tests

#include "match_check_test.moc"
