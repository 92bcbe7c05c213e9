// Rules in text, and rules made from nodes.
#include "core/compare/match_checker.h"
#include "core/fuse/rules/from_nodes.h"
#include "core/fuse/rules/syntax.h"
#include "core/session/edit_session.h"
#include "tests/support/models.h"

#include <random>

namespace fuselens::tests {
namespace {

EditSession withRules(const Model& model, const std::string& text, const std::string& target = "ort-cpu") {
    EditSession session({model, target}, std::make_shared<MatchChecker>());
    session.perform(steps::UseRules{"my.rule", text});
    return session;
}

std::vector<const Fusion*> ownFusions(const EditSession& session) {
    std::vector<const Fusion*> own = session.registry().fusions();
    std::erase_if(own, [](const Fusion* fusion) { return fusion->source.empty(); });
    return own;
}

Outcome applyOwn(EditSession& session) {
    return session.perform(Step(steps::ApplyAll{withoutAssumptions(ownFusions(session))}));
}

/// Passes the checker and is run against the source, or throws.
Model checkedExportOf(const EditSession& session, bool hasBodies = true) {
    const CheckedExport result = session.exportTo(scratchFile("out.onnx"), {.hasBodies = hasBodies});
    if (result.wholeModel.answer != CheckResult::Answer::Same || !result.report.passedChecker)
        throw std::runtime_error(result.summary());
    return readModel(result.report.path);
}

QString operatorsOfMainGraph(const Model& model) {
    QStringList names;
    for (const NodeId id : model.nodes())
        if (model[id].graph == Model::mainGraph && !model[id].is("Constant"))
            names.append(qt(model[id].op));
    names.sort();
    return names.join(' ');
}

/// What is left after the rule, or else why it was not applied.
QString resultOf(const std::string& graph, const std::string& rule, int opset = 17) {
    EditSession session = withRules(modelOf(graph, opset), "rule mine " + rule);
    const std::vector<Finding> findings = survey(session.revision(), ownFusions(session));
    const Outcome outcome = applyOwn(session);
    if (!outcome.leftOut.empty() || !outcome.unchecked.empty())
        return outcome.leftOut.empty() ? qt(outcome.summary()) : "left out";
    if (outcome.trail.empty())
        return findings.empty() ? "no match" : qt(findings.front().reason);
    return operatorsOfMainGraph(checkedExportOf(session));
}

rules::Selection selectionOf(const Model& model, std::initializer_list<const char*> values) {
    return {model, {std::from_range, values | std::views::transform([&](const char* value) {
                                         return producerOf(model, value);
                                     })}};
}

std::size_t functionsOf(const Model& model) {
    return std::ranges::count(model.graphs(), Graph::Kind::Function, [&](GraphId id) { return model[id].kind; });
}

std::string unary(const std::string& constants, const std::string& nodes) {
    return "g (float[n, 4] x) => (float[n, ?] y) " + (constants.empty() ? "" : "<" + constants + ">") + "{" + nodes +
           "}";
}

} // namespace

class RulesTest : public QObject {
    Q_OBJECT

    const std::string examples_ = bytesOf(projectFile("tests/models/rules/examples.rule"));

private slots:
    void aRuleTakesThePlaceOfABuiltInUntilItIsDropped() {
        Revision revision{modelOf("g (float[2] x) => (float[2] y) { n = Neg(x) y = Neg(n) }")};
        perform(revision, steps::UseRules{"own.rule", "rule gelu match Neg(Neg(x)) emit Identity(x)"}, nullptr);
        QCOMPARE(perform(revision, applyAll("gelu"), nullptr).appliedCount(), 1);
        perform(revision, steps::UseRules{"own.rule", ""}, nullptr);
        QVERIFY(revision.registry->fusions() == Registry::builtIn()->fusions());
    }

    void theLanguage_data() {
        QTest::addColumn<QString>("graph");
        QTest::addColumn<QString>("rule");
        QTest::addColumn<QString>("result");
        const auto row = [](const char* name, const std::string& graph, const char* rule, const char* result) {
            QTest::newRow(name) << qt(graph) << rule << result;
        };
        const std::string leaky = unary("float k = {0.1}", "l = Mul(k, x) y = Max(l, x)");
        const std::string softmax = unary("", "s = Softmax<axis = 0>(x) y = Log(s)");
        const std::string sum = unary("int64[1] last = {-1}", "a = Abs(x) y = ReduceSum(a, last)");
        const std::string silu = "g (float[n] x) => (float[n] y, float[n] s) { s = Sigmoid(x) y = Mul(s, x) }";
        row("a number is rounded to its type", leaky, "match Max(x, x * 0.1) emit LeakyRelu<alpha = 0.1>(x)",
            "LeakyRelu");
        row("another number", leaky, "match Max(x, x * 0.2) emit Relu(x)",
            "1 of 2 nodes match; the factor of “l (Mul)” is 0.1, and must be 0.2");
        row("a rough number", leaky, "match Max(x, x * ~0.100001) emit LeakyRelu<alpha = 0.1>(x)", "LeakyRelu");
        row("a comparison", leaky, "match Max(x, x * k) where k > 0.1 emit Relu(x)",
            "both nodes match, but k is 0.1, and the rule needs k > 0.1");
        row("a constant as an attribute", leaky, "match Max(x, x * k) where k == 0.1 emit LeakyRelu<alpha = k>(x)",
            "LeakyRelu");
        row("a false rule", leaky, "match Max(x, x * k) emit Relu(x)", "left out");
        row("a false shape", sum, "match ReduceSum(Abs(x), axes) emit x", "left out");
        row("a node that does not load", leaky, "match Max(x, x * k) emit Not(x)",
            "ort-cpu has no Not kernel for float32");
        row("a false body", leaky, "match Min(x, x * k) | Max(x, x * k) emit acme.Leak(x, k)", "left out");
        row("a type", leaky, "match Max(x, x * k) where type(x, int32 | int64) emit x",
            "both nodes match, but “x” is float32, and must be int32 or int64");
        row("numbers in a replacement", unary("", "y = Add(x, x)"), "match x + x emit 4 * x * 0.5", "Mul Mul");
        row("any grouping", unary("float k = {2}", "a = Mul(k, x) y = Mul(x, a)"), "match x * x * 2 emit acme.Twice(x)",
            "Twice");
        row("an output forwarded", unary("", "a = Neg(x) y = Neg(a)"), "match Neg(Neg(x)) emit x", "Identity");
        row("an attribute that is not mentioned", softmax, "match Log(Softmax(x)) emit LogSoftmax(x)",
            "both nodes match, but “s (Softmax)” has axis = 0, which the rule does not mention");
        row("an attribute passed on", softmax,
            "match Log(Softmax<axis = a>(x)) where a >= 0 emit LogSoftmax<axis = a>(x)", "LogSoftmax");
        row("an attribute at its default", unary("", "s = Softmax(x) y = Log(s)"),
            "match Log(Softmax<axis = -1>(x)) emit LogSoftmax(x)", "LogSoftmax");
        row("a list", sum, "match ReduceSum(Abs(x), [-1]) emit ReduceL1<axes = [-1]>(x)", "ReduceL1");
        row("another list", sum, "match ReduceSum(Abs(x), [0]) emit x",
            "both nodes match, but “last” is [-1], and must be [0]");
        row("a list as an attribute", sum, "match ReduceSum(Abs(x), axes) emit acme.Norm<axes = axes>(x)", "Norm");
        row("a newer operator", unary("", "s = Softplus(x) t = Tanh(s) y = Mul(x, t)"),
            "match x * Tanh(Softplus(x)) emit Mish(x)", "Mish");
        row("an omitted input", unary("float top = {6}", "y = Clip(x, , top)"),
            "match Clip(x, _, top) emit Min(x, top)", "Min");
        row("a shared part stays", silu, "match x * Sigmoid(x) emit acme.Silu(x)", "Sigmoid Silu");
        row("or is a second result", silu, "let s = Sigmoid(x) match x * s, s emit acme.Silu(x)", "Silu");
        row("results side by side", unary("", "a = Sin(x) b = Cos(x) y = Sub(a, b)"),
            "match Sin(x), Cos(x) emit acme.Turn(x)", "Sub Turn");
        row("results with a cycle", unary("", "a = Sin(x) b = Neg(a) y = Sub(x, b)"),
            "match x - b, Sin(x) emit acme.Turn(x, b)",
            "both nodes match, but “b” is computed from “a”, so one node for the match would close a cycle");
    }

    void theLanguage() {
        QFETCH(QString, graph);
        QFETCH(QString, rule);
        QFETCH(QString, result);
        QCOMPARE(resultOf(graph.toStdString(), rule.toStdString()), result);
    }

    void aMistakeIsLocated_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("message");
        const auto row = [](const QString& text, const char* message) { QTest::newRow(message) << text << message; };
        row("rule a\n  match Sigmod(x) emit x", "my.rule:2:9: there is no operator “Sigmod”; did you mean “Sigmoid”?");
        row("rule a\r\n\tmatch relu(x) emit x", "2:8: there is no operator “relu”; did you mean “Relu”?");
        row("rule a match Neg(x) emit QuickGelu(x)", "did you mean “com.microsoft.QuickGelu”?");
        row("rule a match Neg(x) emit Wibblewobble(x)", "needs a domain, as in acme.Wibblewobble");
        row("rule a match Neg(x\n emit x", "1:19: “)” is missing");
        row("rule a match Neg(x) wehre float(x) emit x", "1:21: a line that starts with let, match, where or emit "
                                                         "belongs here, and not “wehre”; did you mean “where”?");
        row("rule a match Neg(x) where flaot(x) emit x", "did you mean “float”?");
        row("rule a match Neg(input) emit inptu", "the pattern has no value “inptu”; did you mean “input”?");
        row("rule a match Softmax<axes = 1>(x) emit x", "Softmax has no attribute “axes”; did you mean “axis”?");
        row("rule a match Softmax<axis = 0.5>(x) emit x", "“axis” takes a whole number");
        row("rule a match Neg(x, x) emit x", "Neg takes at most 1 input, and has 2");
        row("rule a match x × 2 emit x", "1:16: “×” has no meaning here");
        row("rule a match x + b emit acme.F(x)", "the body of acme.F reads “b”");
        row("rule a match x emit x", "must be the result of an operator");
        row("rule a match Neg(x)", "has no emit line");
        row("rule a match Neg(x) emit x rule a match Abs(x) emit x", "1:33: there is a rule “a” already");
        row("rule a match " + QString(5000, '('), "nested more than 64 deep");
        row("rule a match x" + QString(" - x").repeated(1000), "this is nested");
        row("rule a match Sum(x" + QString(", x").repeated(3000), "at most 4000 words and signs");
        row(QString(rules::largestText + 1, ' '), "the limit for rules");
        row(QString::fromUtf8("r\0u\0", 4), "UTF-16");
    }

    void aMistakeIsLocated() {
        QFETCH(QString, text);
        QFETCH(QString, message);
        VERIFY_CONTAINS(errorOf([&] { Registry(*Registry::builtIn()).addRules("my.rule", text.toStdString()); }),
                        message);
    }

    void theBuiltInRulesAreSpelledRight() {
        int count = 0;
        for (const Fusion* fusion : Registry::builtIn()->fusions()) {
            if (!fusion->text.empty())
                QCOMPARE(errorOf([&] {
                             Registry(*Registry::builtIn())
                                 .addRules("copy", formatted("rule {}-{}", ++count, fusion->text.substr(5)));
                         }),
                         "no error");
        }
        QCOMPARE(count, 8);
    }

    void aBodyServesEachTypeAndSurvivesARiseOfTheOpset() {
        const Model model =
            modelOf(R"(g (float[n, 4] x, double[n, 4] u) => (float[n, 4] y, float[n, 4] z, double[n, 4] v)
            <float k = {2}, float l = {3}, double m = {5}, float root = {1.4142135}, float one = {1}, float half = {0.5}> {
            a = ReduceMean<axes = [-1]>(x) b = Mul(a, k) y = Sub(x, b)
            c = ReduceMean<axes = [-1]>(y) d = Mul(c, l) e = Sub(y, d)
            f = ReduceMean<axes = [-1]>(u) h = Mul(f, m) v = Sub(u, h)
            s = Div(e, root) r = Erf(s) t = Add(r, one) p = Mul(e, t) z = Mul(p, half) })",
                    11);
        EditSession session = withRules(
            model, "rule centre match x - ReduceMean<axes = [-1]>(x) * k emit acme.Centre<gain = k>(x)", "onnx");
        QCOMPARE(applyOwn(session).confirmed, 3);
        session.perform(Step(applyAll()));
        const Model written = checkedExportOf(session);
        QCOMPARE(operatorsOfMainGraph(written), "Centre Centre Centre_2 Gelu");
        QCOMPARE(written.requiredOpset(), 20);
        QCOMPARE(functionsOf(written), 2);
        const Model bare = checkedExportOf(session, false);
        QCOMPARE(functionsOf(bare), 0);
        QCOMPARE(countOf(bare, "Centre"), 3);
        QCOMPARE(differences(model, exported(session.model(), model, "out.onnxtxt")), "");
    }

    void anExportCanBeFusedAgain() {
        const std::string rule = "rule silu match x * Sigmoid(x) emit acme.Silu(x)";
        const Model model = modelOf(unary("", "s = Sigmoid(x) a = Mul(x, s) t = Sigmoid(a) b = Mul(a, t) y = Neg(b)"));
        EditSession first = withRules(model, rule);
        first.perform(Step(steps::ApplyMatches{{{"silu", "a"}}}));
        EditSession second =
            withRules(checkedExportOf(first), rule + " rule outer match Neg(acme.Silu(x)) emit acme.Outer(x)");
        QCOMPARE(applyOwn(second).confirmed, 2);
        const Model written = checkedExportOf(second);
        QCOMPARE(operatorsOfMainGraph(written), "Outer Silu");
        QCOMPARE(differences(model, written), "");
        second = withRules(second.original(), rule);
        applyOwn(second);
        QCOMPARE(operatorsOfMainGraph(checkedExportOf(second)), "Neg Silu Silu_2");
        VERIFY_CONTAINS(errorOf([&] { checkedExportOf(second, false); }), "has a function “acme.Silu” of its own");
    }

    void aRuleAppliesInBodiesAndFunctions() {
        for (const char* name : {"gelu_in_if", "gelu_in_function"}) {
            EditSession session =
                withRules(readModel(caseFile(name)), "rule gate match Erf(x / ~1.41421) + 1 emit acme.Gate(x)");
            QCOMPARE(survey(session.revision(), session.registry().fusions()).front().key.fusion->name, "gate");
            QCOMPARE(applyOwn(session).confirmed, 1);
            QCOMPARE(countOf(checkedExportOf(session), "Gate"), 1);
        }
    }

    void aRecipeCarriesItsRules() {
        const Model model = modelOf(unary("float k = {0.1}", "l = Mul(k, x) y = Max(l, x)"));
        EditSession session = withRules(model, examples_);
        applyOwn(session);
        const Path path = scratchFile("recipe.json");
        session.recipe().write(path);
        QVERIFY(!session.recipe().flags(model));
        EditSession again({model});
        again.perform(Recipe::read(path));
        QCOMPARE(operatorsOfMainGraph(again.model()), "LeakyRelu");
        again.perform(steps::UseRules{"my.rule"});
        QVERIFY(ownFusions(again).empty());
    }

    void nodesBecomeARule() {
        const Model model = modelOf(unary("float k = {0.1}, float[4] bias = {1, 2, 3, 4}",
                                          "a = Add(x, bias) l = Mul(a, k) m = Max(l, a) y = Softmax<axis = 0>(m)"));
        rules::Selection selection = selectionOf(model, {"y", "a", "l", "m"});
        QCOMPARE(qt(selection.rule("acme.SoftLeak")), R"(rule my-soft-leak
  let   add = x + bias
  match Softmax<axis = 0>(Max(add * 0.1, add))
  where constant(bias)
  emit  acme.SoftLeak(x, bias)
)");
        selection.constants.at(0).role = rules::Selection::Role::Fixed;
        selection.constants.at(1).role = rules::Selection::Role::Attribute;
        VERIFY_CONTAINS(qt(selection.rule("acme.Leak")), "emit  acme.Leak<k = k>(x)");
        EditSession session = withRules(model, selection.rule("acme.Leak"));
        applyOwn(session);
        QCOMPARE(operatorsOfMainGraph(checkedExportOf(session)), "Leak");
        VERIFY_CONTAINS(errorOf([&] { selection.rule("my op"); }), "no name for an operator");
    }

    void freeAttributesMatchAnyValueAndPassItOn() {
        const Model model = modelOf(R"(g (float[1, 1, 8, 8] x) => (float[1, 1, ?, ?] y)
            <float[1, 1, 1, 1] one = {2}, float[1, 1, 2, 2] two = {1, -2, 3, 4}> {
            a = Conv(x, one)  b = Relu(a)
            c = Conv <strides = [2, 2], pads = [1, 1, 0, 0]> (b, two)  d = Relu(c)
            e = Conv <dilations = [2, 2]> (d, two)  y = Relu(e) })");
        rules::Selection selection = selectionOf(model, {"a", "b"});
        selection.constants.at(0).role = rules::Selection::Role::Input;
        QCOMPARE(joined(selection.attributes, " ", &rules::Selection::NodeAttribute::name), "dilations pads strides");
        EditSession fixed = withRules(model, selection.rule("acme.Layer"));
        QCOMPARE(applyOwn(fixed).appliedCount(), 1);

        for (rules::Selection::NodeAttribute& attribute : selection.attributes)
            attribute.isFree = true;
        EditSession session = withRules(model, selection.rule("acme.Layer"));
        QCOMPARE(applyOwn(session).appliedCount(), 3);
        QCOMPARE(*session.model()[producerOf(session.model(), "d")].find<Integers>("strides"), Integers({2, 2}));
        QCOMPARE(differences(model, checkedExportOf(session)), "");
    }

    void nodesThatCannotBeOneAreRefused() {
        const Model model = modelOf(unary("", "a = Sin(x) b = Neg(a) c = Abs(b) y = Sub(a, c)"));
        VERIFY_CONTAINS(errorOf([&] { selectionOf(model, {"a", "y"}); }), "would close a cycle: “y (Sub)” reads “c”");
        const Model two = modelOf("g (float[1] x, float[1] u) => (float[1] y, float[1] v) { y = Neg(x) v = Neg(u) }");
        VERIFY_CONTAINS(errorOf([&] { selectionOf(two, {"y", "v"}); }), "not connected");
    }

    void anySelectionMatchesItselfAndExportsRight_data() {
        QTest::addColumn<QString>("file");
        QTest::addColumn<int>("seed");
        for (int seed = 0; seed < std::max(3, qEnvironmentVariableIntValue("FUSELENS_SEEDS")); ++seed)
            for (const char* file : {"resources/samples/convnext.onnx", "resources/samples/bert-int8.onnx",
                                     "tests/models/zoo/bert-op11.onnx", "tests/models/zoo/bert-fp16-op14.onnx",
                                     "tests/models/zoo/gpt2-op14.onnx", "tests/models/zoo/llama-cache-op14.onnx"})
                QTest::addRow("%s %d", file, seed) << file << seed;
    }

    void anySelectionMatchesItselfAndExportsRight() {
        QFETCH(QString, file);
        QFETCH(int, seed);
        const Model model = readModel(projectFile(file.toStdString()));
        std::mt19937 random(seed);
        const std::vector<NodeId> all(std::from_range, model.nodes());
        std::optional<rules::Selection> selection;
        while (!selection) {
            const auto first = all.begin() + static_cast<std::ptrdiff_t>(random() % (all.size() - 16));
            errorOf([&] {
                selection.emplace(model, std::vector(first, first + 2 + static_cast<std::ptrdiff_t>(random() % 14)));
            });
        }
        for (rules::Selection::Constant& constant : selection->constants)
            if (constant.isSmall)
                constant.role = static_cast<rules::Selection::Role>(random() % 3);
        for (rules::Selection::NodeAttribute& attribute : selection->attributes)
            attribute.isFree = random() % 2 == 0;
        const std::string text = selection->rule("acme.Part");
        EditSession session = withRules(model, text);
        const Outcome outcome = applyOwn(session);
        QVERIFY2(!outcome.trail.empty() && outcome.leftOut.empty(), (text + outcome.summary()).c_str());
        QCOMPARE_GT(countOf(checkedExportOf(session), "Part"), 0);
    }

    /// `./run fuzz` does this at length.
    void aDamagedRuleGivesAnErrorAtWorst() {
        const Model model = modelOf(
            unary("float k = {0.1}",
                  "s = Mul(k, x) w = Sin(s) p = Mul(w, w) q = Div(p, k) h = Add(x, q) l = Mul(h, k) y = Max(l, h)"));
        std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): tests repeat
        int survivors = 0;
        for (int round = 0; round < 2000; ++round) {
            std::string text = examples_;
            text.replace(random() % text.size(), random() % 6, examples_.substr(random() % text.size(), random() % 6));
            survivors +=
                static_cast<int>(errorOf([&] {
                                     Revision revision{model};
                                     perform(revision, steps::UseRules{"my.rule", text}, nullptr);
                                     perform(revision, steps::ApplyAll{revision.registry->defaultFusions()}, nullptr);
                                 }) == "no error");
        }
        QVERIFY(survivors > 100 && survivors < 1900);
    }
};

const Suite<RulesTest> rulesTest;

} // namespace fuselens::tests

#include "rules_test.moc"
