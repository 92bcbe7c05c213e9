// Breaks rules and runtimes on purpose.
#include "core/fusions/catalogue.h"
#include "core/fusions/parts/norms.h"
#include "core/verify/prover.h"
#include "tests/support/models.h"

namespace fuselens::tests {
namespace {

using namespace patterns;
using Answer = Proof::Answer;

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
    const Moments moments;
    const Pattern scale = value("scale");
    const Pattern bias = value("bias");
    return {
        .name = "broken",
        .pattern = standardized(moments, scale, bias),
        .where = {[=](const Site& site) { return site.has(bias) ? Verdict() : no(site.result, "there is no bias"); }},
        .replacement = [=](Rewrite& r) {
            return r.make(ops::layerNorm,
                          {moments.x, fault.swapsWeights ? bias : scale, fault.swapsWeights ? scale : bias},
                          {{"axis", fault.axis},
                           {"epsilon", static_cast<float>(fault.epsilonFactor * r.number(moments.epsilon))}});
        }};
}

Proof proofOf(const Model& model, const Fusion& fusion, Prover& prover, Target target = Target::OrtCpu) {
    return prover.prove(model, *Finder({target}).all(model, &fusion).at(0));
}

Path standIn(const std::string& script) {
    const Path path = writeFile(scratchFile("runner"), "#!/bin/sh\n" + script + "\n");
    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
    return path;
}

} // namespace

class ProofTest : public QObject {
    Q_OBJECT

    Prover prover_;

private slots:
    void aMatchIsNotRunAtSizesThatLeaveAConvolutionNoRoom() {
        Workpiece work{modelOf(R"(g (float[batch, 1, frames] x) => (float[batch, 1, ?] y)
            <float[1, 1, 4] w = {1, 2, 3, 4}> { c = Conv(x, w) s = Sigmoid(c) y = Mul(c, s) })")};
        Prover prover;
        QCOMPARE(perform(work, steps::ApplyAll{fusionsNamed("quick-gelu")}, &prover).proven, 1);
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
        QCOMPARE(proofOf(model, layerNormWith({}), prover_).answer, Answer::Same);
        QCOMPARE(proofOf(model, layerNormWith(fault), prover_).answer, Answer::Differs);
    }

    void illConditionedRowsAreNoFalseAlarm() {
        // Among so many rows of two elements, some are almost constant in every draw.
        const Proof proof = proofOf(modelOf(normText("64, 512, 2", "1e-12")), *fusionNamed("layer-norm"), prover_);
        QCOMPARE(proof.answer, Answer::Same);
        VERIFY_CONTAINS(qt(proof.note), "ill-conditioned");
    }

    void aMatchThatDiffersIsLeftOut() {
        const Fusion broken = layerNormWith({.axis = -2});
        Workpiece work{modelOf(normText("n, s, 2", "1e-5"))};
        const Outcome outcome = perform(work, steps::ApplyAll{{&broken}}, &prover_);
        VERIFY_CONTAINS(qt(outcome.summary()), "Left out broken");
        QCOMPARE(work.model.operatorCount(), 9);
    }

    void anOperatorWithoutKernelRunsAsItsDefinition() {
        const Proof proof =
            proofOf(readModel(caseFile("qgelu_plain")), *fusionNamed("qordered-gelu"), prover_, Target::OrtCuda);
        QCOMPARE(proof.answer, Answer::Same);
        VERIFY_CONTAINS(qt(proof.text()), "ran as its definition");
    }

    void aCrashIsNotCheckedAndTheNextProofWorks() {
        const Path real = Path(FUSELENS_PROGRAM).parent_path() / "../lib/fuselens-runner";
        Prover prover(
            {standIn(std::format(R"([ -e "$0.seen" ] && exec '{}'; touch "$0.seen"; kill -KILL $$)", real.string()))});
        const Model model = readModel(caseFile("ln_plain"));
        QCOMPARE(proofOf(model, *fusionNamed("layer-norm"), prover).text(), "not checked: ONNX Runtime crashed");
        QCOMPARE(proofOf(model, *fusionNamed("layer-norm"), prover).answer, Answer::Same);
    }

    void tooMuchMemoryIsNotChecked() {
        Prover prover({.runner = standIn("exec sleep 600"), .memory = 1000});
        QCOMPARE(proofOf(readModel(caseFile("ln_plain")), *fusionNamed("layer-norm"), prover).text(),
                 "not checked: ONNX Runtime needs more than 1 kB for it");
    }

    void aHangIsNotCheckedAndDoesNotBlock() {
        Prover prover({standIn("exec sleep 600"), std::chrono::milliseconds(200)});
        Workpiece work{readModel(caseFile("ln_plain"))};
        const Outcome outcome = perform(work, steps::ApplyAll{fusionsNamed("layer-norm")}, &prover);
        QCOMPARE(outcome.appliedCount(), 1);
        QCOMPARE(outcome.unchecked.at(0).proof.text(), "not checked: ONNX Runtime did not answer within 0.2 s");
    }
};

const bool registered = registerSuite<ProofTest>();

} // namespace fuselens::tests

#include "proof_test.moc"
