// A target's slow forms decide which matches Apply all leaves, and which rewrites it makes.
#include "core/session/steps/recipe.h"
#include "core/session/survey/survey.h"
#include "tests/support/models.h"

namespace fuselens::tests {
namespace {

Model residualAndNorm() {
    return modelOf(R"(g (float[b, n, 4] x, float[b, n, 4] skip) => (float[b, n, 4] y) <float[4] w = {1, 2, 3, 4}> {
        total = Add(x, skip) y = LayerNormalization(total, w, w) })");
}

QString operatorsAfter(const std::vector<Step>& steps) {
    Revision revision{residualAndNorm()};
    for (const Step& step : steps)
        perform(revision, step, nullptr);
    return qt(joined(revision.model.operatorCounts() | std::views::keys, " "));
}

} // namespace

class SlowFormsTest : public QObject {
    Q_OBJECT

private slots:
    void applyAllGoesByTheRelease_data() {
        QTest::addColumn<QString>("target");
        QTest::addColumn<QString>("operators");
        QTest::newRow("the newest") << "ort-cpu" << "LayerNormalization Sum";
        QTest::newRow("the first slow one") << "ort-cpu@1.30" << "LayerNormalization Sum";
        QTest::newRow("the last quick one") << "ort-cpu@1.29" << "com.microsoft.SkipLayerNormalization";
        QTest::newRow("a target with that host") << "ort-cuda" << "com.microsoft.SkipLayerNormalization";
        QTest::newRow("one without the operator") << "onnx" << "Add LayerNormalization";
    }

    void applyAllGoesByTheRelease() {
        QFETCH(QString, target);
        QFETCH(QString, operators);
        QCOMPARE(operatorsAfter({steps::SetTarget{target.toStdString()}, applyAll()}), operators);
    }

    void aSlowerMatchIsListedAndReported() {
        Revision revision{residualAndNorm()};
        const std::vector<Finding> findings = survey(revision, fusionsNamed("skip-layer-norm,sum-before-norm"));
        QCOMPARE(findings.size(), 2);
        QCOMPARE(findings[0].kind, Finding::Kind::Slower);
        VERIFY_CONTAINS(qt(findings[0].reason), "in ONNX Runtime 1.30 to 1.32, SkipLayerNormalization takes");
        QCOMPARE(findings[1].kind, Finding::Kind::Applicable);

        const Outcome outcome = perform(revision, applyAll(), nullptr);
        QCOMPARE(outcome.slower.at("skip-layer-norm").count, 1);
        QCOMPARE(outcome.slower.at("skip-layer-norm").reason, findings[0].reason);
    }

    void aChosenMatchIsApplied() {
        steps::ApplyAll with = applyAll();
        with.evenIfSlower = {"skip-layer-norm"};
        const QString fusedNorm = "com.microsoft.SkipLayerNormalization";
        QCOMPARE(operatorsAfter({with}), fusedNorm);
        QCOMPARE(operatorsAfter({applyAll("skip-layer-norm")}), fusedNorm);
        QCOMPARE(operatorsAfter({applyAll(), steps::ApplyMatches{{{"skip-layer-norm", "y"}}}}), fusedNorm);
    }

    void aRecipeKeepsTheChoice() {
        const Path path = scratchFile("recipe.json");
        steps::ApplyAll step = applyAll();
        Recipe{{step}}.write(path);
        QCOMPARE(operatorsAfter(Recipe::read(path).steps), "LayerNormalization Sum");
        QCOMPARE(joined(Recipe::read(path).flags(residualAndNorm()).value(), " "), "--target ort-cpu");

        std::erase(step.fusions, "gelu");
        step.evenIfSlower = {"skip-layer-norm"};
        QCOMPARE(joined(Recipe{{step}}.flags(residualAndNorm()).value(), " "),
                 "--target ort-cpu --skip gelu --with skip-layer-norm");
    }

    void aUsersTargetNamesItsOwnSlowForms() {
        const std::string file = R"({"name": "chip", "slow": [{"form": "FORM", "because": "it is emulated"}]})";
        const auto useTarget = [&](const char* form) { return steps::UseTarget{replaced(file, "FORM", form)}; };
        QCOMPARE(operatorsAfter({useTarget("com.microsoft.SkipLayerNormalization"), applyAll()}),
                 "LayerNormalization Sum");
        QCOMPARE(operatorsAfter({useTarget("narrow_conv"), applyAll()}), "com.microsoft.SkipLayerNormalization");
        QVERIFY_THROWS_EXCEPTION(Error, operatorsAfter({useTarget("narow_conv")}));
    }
};

const Suite<SlowFormsTest> slowFormsTest;

} // namespace fuselens::tests

#include "slow_forms_test.moc"
