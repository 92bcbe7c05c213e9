// Operators, targets and fusions that enter at run time.
#include "core/compare/match_checker.h"
#include "core/session/edit_session.h"
#include "tests/support/models.h"

namespace fuselens::tests {
namespace {

/// -(-x) becomes `op` of x.
Fusion doubleNegation(const std::string& op) {
    const Pattern x = patterns::value("x");
    return {.name = "own", .pattern = patterns::op("Neg", {patterns::op("Neg", {x})}), .replacement = [=](Rewrite& r) {
                return r.make(op, {x});
            }};
}

/// The model after Apply all of this fusion, with each match checked.
Model appliedTo(const std::string& graph, const Fusion& fusion) {
    EditSession session({.model = modelOf(graph), .registry = registryWith(fusion)}, std::make_shared<MatchChecker>());
    session.perform(Step(steps::ApplyAll{{fusion.name}}));
    return session.model();
}

} // namespace

class RegistryTest : public QObject {
    Q_OBJECT

    const Model negations_ = modelOf("g (float[n] x) => (float[n] y) { a = Neg(x) y = Neg(a) }");

private slots:
    void aStepKeepsTheFusionThatItWasTakenWith() {
        EditSession session({.model = negations_, .registry = registryWith(doubleNegation("Identity"))});
        session.perform(Step(steps::ApplyAll{{"own"}}));
        session.use(registryWith(doubleNegation("Abs")));
        QVERIFY(!Registry::builtIn()->findFusion("own"));
        QCOMPARE(describe(session.step(0)), "Apply all own");
        const Path path = scratchFile("out.onnx");
        QCOMPARE(session.exportTo(path, {}).wholeModel.answer, CheckResult::Answer::Same);
        QCOMPARE(countOf(readModel(path), "Identity"), 1);
    }

    void aSurveyKeepsItsFusionsAlive() {
        Revision revision{.model = negations_, .registry = registryWith(doubleNegation("Identity"))};
        const Survey survey(revision, revision.registry->fusions());
        revision.use(Registry::builtIn());
        QCOMPARE(survey.listed().at(0)->key.fusion->name, "own");
        VERIFY_CONTAINS(errorOf([&] { perform(revision, steps::ApplyAll{{"own"}}, nullptr); }), "“own”");
    }

    void anOperatorBringsItsShapesAndTraits() {
        Revision revision{modelOf(R"(<ir_version: 8, opset_import: ["" : 17, "acme" : 1]>
            g (float[n, 3] x) => (float[?, ?] y) { a = acme.Blur(x) y = Neg(a) })")};
        const ValueId y = valueNamed(revision.model, "y");
        QVERIFY(!revision.model[y].facts.sizes() && revision.model[y].facts.text() != "float32 n×3");

        const Pattern any = patterns::opWith(trait::elementwise, {patterns::value("x")});
        const Fusion fusion{.name = "own", .pattern = patterns::op("Neg", {any}), .replacement = [=](Rewrite& r) {
                                return r.make("Abs", {any});
                            }};
        QCOMPARE(matchesOf(revision, fusion).size(), 0);

        const auto registry = std::make_shared<Registry>(*Registry::builtIn());
        registry->add(Operator{"acme.Blur", registry->operators()->named("Relu").shapeRule, trait::elementwise});
        revision.use(registry);
        QCOMPARE(revision.model[y].facts.text(), "float32 n×3");
        QCOMPARE(matchesOf(revision, fusion).size(), 1);
    }

    void aTargetIsAFile() {
        const auto registry = std::make_shared<Registry>(*Registry::builtIn());
        registry->addTarget(
            R"({"name": "chip", "host": "ort-cpu", "fused": [{"op": "com.microsoft.QuickGelu", "types": "float32",
            "limit": {"needs": "a width that is a multiple of 8", "measure": "width", "multiple_of": 8}}]})");
        const auto reasonAt = [&](const std::string& width) {
            const Model model =
                modelOf(replaced("g (float[n, W] x) => (float[n, W] y) { s = Sigmoid(x) y = Mul(x, s) }", "W", width));
            return survey({.model = model, .target = "chip", .registry = registry}, {&registry->fusion("quick-gelu")})
                .at(0)
                .reason;
        };
        QCOMPARE(reasonAt("16"), "");
        QCOMPARE(reasonAt("12"), "the QuickGelu kernel of chip needs a width that is a multiple of 8");
    }

    void aBadTargetSaysWhy_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("cause");
        QTest::newRow("key") << R"({"name": "chip", "kernel": []})" << "kernel";
        QTest::newRow("no name") << "{}" << "name";
        QTest::newRow("type") << R"({"name": "chip", "kernels": [["Abs", 1, 9, "real"]]})" << "there is no type “real”";
        QTest::newRow("host") << R"({"name": "chip", "host": "cloud"})" << "cloud";
    }

    void aBadTargetSaysWhy() {
        QFETCH(QString, text);
        QFETCH(QString, cause);
        Registry registry = *Registry::builtIn();
        VERIFY_CONTAINS(errorOf([&] { registry.addTarget(text.toStdString()); }), cause);
        QCOMPARE(registry.targets().size(), Registry::builtIn()->targets().size());
    }

    void oneAttributeHandleMeansOneValue() {
        using namespace patterns;
        const Pattern x = value("x");
        const AttributePattern axis = attribute("axis", std::int64_t{-1});
        const Fusion fusion{
            .name = "own",
            .pattern = with(op("Hardmax", {with(op("Softmax", {x}), {axis})}), {axis}),
            .replacement = [=](Rewrite& r) { return r.make("Hardmax", {x}, {r.attribute(axis).value()}); }};
        const std::string graph =
            "g (float[3, 4] x) => (float[3, 4] y) { s = Softmax <axis = 0> (x) y = Hardmax <axis = 0> (s) }";
        const Model result = appliedTo(graph, fusion);
        QCOMPARE(result.operatorCount(), 1);
        QCOMPARE(result[producerOf(result, "y")].integer("axis", -1), 0);
        QCOMPARE(matchesOf({modelOf(replaced(graph, "Hardmax <axis = 0>", "Hardmax"))}, fusion).size(), 0);
    }

    void aPatternNamesOtherOutputs() {
        using namespace patterns;
        const Pattern x = value("x");
        const Pattern first = op("Split", {x});
        const Fusion fusion{.name = "own",
                            .pattern = op("Concat", {first, outputOf(first, 1)}),
                            .replacement = [=](Rewrite& r) { return r.make("Identity", {x}); }};
        const std::string graph = "g (float[4] x) => (float[4] y) { a, b = Split(x) y = Concat <axis = 0> (a, b) }";
        QCOMPARE(countOf(appliedTo(graph, fusion), "Split"), 0);
        QCOMPARE(matchesOf({modelOf(replaced(graph, "(a, b)", "(b, a)"))}, fusion).size(), 0);
    }

    void aViewMatchesAnySpelling() {
        using namespace patterns;
        const Pattern x = value("x");
        const Pattern view = viewOf(op("Neg", {x}), 4);
        const Fusion fusion{.name = "own", .pattern = op("Abs", {view}), .replacement = [=](Rewrite& r) {
                                return r.make("Relu", {x});
                            }};
        const auto count = [&](const std::string& nodes) {
            return matchesOf({modelOf("g (float[2, 2] x) => (float[2, 2] y) { a = Neg(x) " + nodes + " y = Abs(c) }")},
                             fusion)
                .size();
        };
        QCOMPARE(count("c = Transpose(a)"), 1);
        QCOMPARE(count("b = Flatten(a) c = Transpose(b)"), 1);
        QCOMPARE(count("b = Exp(a) c = Transpose(b)"), 0);
    }
};

const Suite<RegistryTest> registryTest;

} // namespace fuselens::tests

#include "registry_test.moc"
