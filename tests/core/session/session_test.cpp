// The public library, which programs rely on from one release to the next.
#include "fuselens/session.h"
#include "tests/support/models.h"

namespace fuselens::tests {
namespace {

Session sessionOf(const std::string& nodes) {
    return Session(
        writeFile(scratchFile("m.onnxtxt"), modelText("g (float[n, 3] x) => (float[n, 3] y) {" + nodes + "}")));
}

/// Takes -(-x) for this operator of x.
Rule negatedTwice(const std::string& name, const std::string& op) {
    const Pattern x = patterns::value("x");
    return {name, patterns::op("Neg", {patterns::op("Neg", {x})}), {}, [=](const Rule::Values& /*found*/) {
                return std::vector<Rule::NewNode>{{op, {x}}};
            }};
}

std::string savedOperators(const Session& session) {
    const Path path = scratchFile("out.onnx");
    session.save(path);
    return joined(readModel(path).operatorCounts() | std::views::keys, " ");
}

} // namespace

class SessionTest : public QObject {
    Q_OBJECT

private slots:
    void aCopyIsAnUndo() {
        Session session = sessionOf("[a] s = Sigmoid(x) [b] y = Mul(x, s)");
        const Session before = session;
        const Session::Match match = session.matches().at(0);
        QCOMPARE(match.fusion + " " + match.result + " " + joined(match.nodes, ","), "quick-gelu y a,b");
        QVERIFY(session.apply(match).isSame);
        QVERIFY(session.verify().isSame);
        QCOMPARE(savedOperators(session), "com.microsoft.QuickGelu");
        QCOMPARE(savedOperators(before), "Mul Sigmoid");
        VERIFY_CONTAINS(errorOf([&] { session.apply(match); }), "does not match");
    }

    void aWrongRuleIsLeftOut() {
        Session session = sessionOf("a = Neg(x) y = Neg(a)");
        session.add(negatedTwice("wrong", "Abs"));
        const Session::Report report = session.applyAll({"wrong"});
        QVERIFY(!report.isSame);
        VERIFY_CONTAINS(qt(report.text), "Left out wrong");
        QCOMPARE(savedOperators(session), "Neg");
    }

    /// Each match is run on floats of about 1, where this rule is right. The model gives it others.
    void savingLeavesOutWhatMakesTheModelWrong() {
        Session session =
            sessionOf("k = Constant <value_float = 1e-7> () m = Mul(x, k) a = Neg(m) b = Neg(a) y = Div(b, k)");
        const Pattern x = patterns::value("x");
        const auto flushing = [=](const Rule::Values& /*found*/) {
            return std::vector<Rule::NewNode>{{"Shrink", {x}, {{"lambd", 1e-6F}}}};
        };
        session.add({"flush", patterns::op("Neg", {patterns::op("Neg", {x})}), {}, flushing});
        QVERIFY(session.applyAll({"flush"}).isSame);
        const Path path = scratchFile("out.onnx");
        VERIFY_CONTAINS(qt(session.save(path)), "Left out flush");
        QCOMPARE(countOf(readModel(path), "Shrink"), 0);
    }

    void aRuleWithTooFewInputsIsRefused() {
        Session standard = sessionOf("a = Neg(x) y = Neg(a)");
        standard.add(negatedTwice("short", "LayerNormalization"));
        VERIFY_CONTAINS(errorOf([&] { standard.applyAll({"short"}); }), "gets 1 input and needs 2");
        for (const char* op : {"EmbedLayerNormalization", "GroupNorm", "BiasSplitGelu", "QOrderedGelu"}) {
            Session session = sessionOf("a = Neg(x) y = Neg(a)");
            Rule rule = negatedTwice("short", op);
            rule.replacement = [=](const Rule::Values& /*found*/) {
                return std::vector<Rule::NewNode>{{.op = op, .domain = "com.microsoft"}};
            };
            session.add(rule);
            VERIFY_CONTAINS(qt(session.matches().at(0).reason), "has no");
        }
    }

    void aRuleThatMatchesItsOwnResultIsStopped() {
        Session session = sessionOf("y = Neg(x)");
        const Pattern x = patterns::value("x");
        session.add({"again", patterns::op("Neg", {x}), {}, [=](const Rule::Values& /*found*/) {
                         return std::vector<Rule::NewNode>{{"Neg", {x}}};
                     }});
        VERIFY_CONTAINS(errorOf([&] { session.applyAll(); }), "it matches its own result");
    }

    void aRuleSeesTypesAndShapes() {
        Session session = sessionOf("a = Neg(x) y = Neg(a)");
        Rule rule = negatedTwice("picky", "Identity");
        rule.objection = [result = rule.pattern](const Rule::Values& found) {
            return std::format("{} {}", found.type(result), found.shape(result).value_or(Integers()));
        };
        session.add(rule);
        VERIFY_CONTAINS(qt(session.matches().at(0).reason), "float32 [-1, 3]");
    }

    void aRuleKeepsItsNameWhenTheCatalogueHasItToo() {
        Session session = sessionOf("a = Neg(x) b = Neg(a) s = Sigmoid(b) y = Mul(b, s)");
        session.add(negatedTwice("quick-gelu", "Identity"));
        QVERIFY(session.applyAll().isSame);
        QCOMPARE(savedOperators(session), "Mul Sigmoid");
        VERIFY_CONTAINS(errorOf([&] { session.add(negatedTwice("quick-gelu", "Abs")); }), "already");
    }
};

const Suite<SessionTest> sessionTest;

} // namespace fuselens::tests

#include "session_test.moc"
