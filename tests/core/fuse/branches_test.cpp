// Bodies have names of their own, and the live branch of an If may take its place.
#include "core/files/submodel.h"
#include "core/files/write.h"
#include "tests/support/lines.h"
#include "tests/support/models.h"

#include <set>

namespace fuselens::tests {
namespace {

/// `$` stands for the type of every value, and `known` is true without being a constant.
std::string textOf(std::string nodes, const std::string& functions = "") {
    return replaced(R"(<ir_version: 8, opset_import: ["" : 17, "local" : 1]>
        g ($ x, bool open) => ($ y, $ z) <bool yes = {1}, bool no = {0}, int64 one = {1}, int64 two = {2},
                                          float[2] w = {3, 4}> {
        shape = Shape(x) width = Gather(shape, one) known = Equal(width, two) )" +
                        std::move(nodes) + "}" + functions,
                    "$", "float[n, 2]");
}

std::string ifOf(const std::string& condition, const std::string& then,
                 const std::string& otherwise = "($ e) { e = Tanh(x) }") {
    return std::format(" If ({}) <then_branch = t () => {}, else_branch = f () => {}> ", condition, then, otherwise);
}

} // namespace

class BranchesTest : public QObject {
    Q_OBJECT

private slots:
    void theExportComputesTheSame_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<int>("ifsLeft");
        const auto row = [](const char* name, int ifsLeft, const std::string& nodes, const std::string& more = "") {
            QTest::newRow(name) << qt(textOf(nodes, more)) << ifsLeft;
        };
        const std::string relu = "($ r) { r = Relu(x) }";
        const std::string rest = "z = Neg(y)";
        row("then", 0, "y =" + ifOf("yes", relu) + rest);
        row("else", 0, "y =" + ifOf("no", relu) + rest);
        row("a known size", 0, "y =" + ifOf("known", relu) + rest);
        row("an open condition", 1, "y =" + ifOf("open", relu) + rest);
        row("an unread result", 0,
            "u, y =" + ifOf("no", "($ r, $ s) { r = Relu(x) s = Abs(x) }", "($ e, $ d) { e = Tanh(x) d = Neg(x) }") +
                rest);
        row("a constant result", 0,
            "c =" +
                ifOf("yes", "(float[2] r) { r = Constant <value = float[2] {5, 6}> () }",
                     "(float[2] e) { e = Neg(w) }") +
                "y = Add(x, c)" + rest);
        row("the same names in two Ifs", 0,
            "y =" + ifOf("yes", "($ r) { [n] a = Relu(x) [m] r = Exp(a) }") +
                "z =" + ifOf("yes", "($ r) { [n] a = Neg(y) [m] r = Sin(a) }"));
        row("initializers that hide others", 0,
            "o = Mul(x, w) y =" +
                ifOf("yes", "($ r) <float[2] w = {7, 8}, float[1, 2] x = {1, 2}> { a = Add(o, w) r = Mul(a, x) }",
                     "($ e) { e = Tanh(o) }") +
                "z = Add(y, w)");
        row("a name that a later branch has", 1,
            "y =" + ifOf("yes", "($ r) { a = Relu(x) r = Exp(a) }") +
                "z =" + ifOf("open", "($ r) { a = Neg(y) r = Sin(a) }"));
        row("a known If in an open one", 1,
            "y =" + ifOf("open", "($ p) { p =" + ifOf("yes", "($ r) <float[2] k = {7, 8}> { r = Add(x, k) }") + "}") +
                rest);
        row("an open If in a known one", 1,
            "y =" +
                ifOf("yes",
                     "($ p) <float[2] k = {7, 8}> { a = Neg(x) p =" + ifOf("open", "($ r) { r = Add(a, k) }") + "}") +
                rest);
        row("a condition that only the live branch settles", 0,
            "c =" + ifOf("known", "(bool r) { r = Constant <value = bool {1}> () }", "(bool e) { e = Not(open) }") +
                "d = Not(c) y =" + ifOf("d", relu) + rest);
        row("in a function", 0, "y = local.F(x)" + rest,
            R"(<domain: "local", opset_import: ["" : 17]> F (x) => (v) { c = Constant <value = bool {1}> () v =)" +
                ifOf("c", "($ r) <float[2] k = {7, 8}> { r = Add(x, k) }") + "}");
        row("a name that is hidden two graphs further in", 1,
            R"(outer = Identity(x) y = Loop (two, "", x) <body = b (int64 i, bool more, $ x) => (bool again, $ next) {
               again = Identity(more) middle = Identity(x) next =)" +
                ifOf("open", "($ r) <float[1, 2] x = {7, 8}> { a = Add(outer, x) r = Mul(a, middle) }",
                     "($ e) { e = Tanh(middle) }") +
                "}>" + rest);
    }

    void theExportComputesTheSame() {
        QFETCH(QString, text);
        QFETCH(int, ifsLeft);
        const Model original = modelOf(text.toStdString());
        const ExportReport report = exportModel(fused(original), original, scratchFile("out.onnx"));
        QVERIFY2(report.passedChecker, report.summary().c_str());
        const Model result = readModel(report.path);
        QCOMPARE(countOf(result, "If"), ifsLeft);
        QCOMPARE(differences(original, result), "");
        QCOMPARE(fused(result).operatorCounts(), result.operatorCounts());
        std::set<std::pair<GraphId, std::string>> names;
        for (const NodeId id : result.nodes())
            QVERIFY(result[id].name.empty() || names.emplace(result[id].graph, result[id].name).second);
    }

    void foldingAloneLeavesNoIfThatTheRuntimeFailsOn() {
        const auto ifsLeftWith = [](int count) {
            const std::string branch = std::format("($ r) <float[{}] k = {{{}}}> {{ top = ReduceMax <keepdims = 0> (x) "
                                                   "p = Mul(k, top) m = ReduceMax(p) r = Add(x, m) }}",
                                                   count, joined(std::views::repeat("1", count), ","));
            const Model original = modelOf(textOf("y =" + ifOf("known", branch) + "z = Neg(y)"));
            return countOf(exported(fused(original, "constant-fold"), original), "If");
        };
        QCOMPARE(ifsLeftWith(31), 1);
        QCOMPARE(ifsLeftWith(32), 0);
    }

    void aRecipeTellsInlinedValuesOfOneNameApart() {
        const auto branch = [](const char* x) {
            return ifOf("yes", std::format("($ r) {{ s = Sigmoid({0}) a = Mul({0}, s) r = Exp(a) }}", x));
        };
        Revision revision{fused(modelOf(textOf("y =" + branch("x") + "z =" + branch("y"))), "constant-if")};
        const auto matches = matchesOf(revision, *fusionNamed("quick-gelu"));
        QCOMPARE(matches.size(), 2U);
        const Outcome outcome =
            perform(revision, steps::ApplyMatches::of(revision.model, {matches.back()->key}), nullptr);
        QCOMPARE(outcome.appliedCount(), 1);
        QCOMPARE(outcome.trail.front().result, matches.back()->key.result);
    }

    void aLongBranchKeepsItsOrder() {
        const auto link = [](int i) {
            return std::format("a{} = Sigmoid(b{}) b{} = Mul(b{}, a{}) ", i, i, i + 1, i, i);
        };
        const Model model = modelOf(textOf("z = Neg(x) y =" + ifOf("yes", "($ r) { b0 = Relu(x) " + linesOf(100, link) +
                                                                              "u = Sin(x) r = Add(u, b100) }")));
        const Model result = exported(fused(fused(model, "constant-if"), "quick-gelu"), model);
        auto ops = result.nodes() | std::views::transform([&](NodeId id) { return result[id].op; });
        QCOMPARE(qt(joined(std::vector(std::from_range, ops), " ")),
                 "Shape Gather Equal Neg Relu " + QString("QuickGelu ").repeated(100) + "Sin Add");
    }

    void aChainOfConditionsIsSettled() {
        const auto link = [](int i) {
            return std::format("c{} = Not(d{}) d{} =", i, i, i + 1) +
                   ifOf(std::format("c{}", i), "(bool r) { r = Identity(no) }", "(bool e) { e = Identity(yes) }");
        };
        const Model model = modelOf(textOf("d0 = Not(no)" + linesOf(50, link) + "y = Where(d50, x, w) z = Neg(y)"));
        QCOMPARE(countOf(fused(model, "constant-if,constant-fold"), "If"), 0);
    }

    void aSubmodelTellsValuesOfOneNameApart() {
        const Model model = modelOf(
            textOf("outer = Identity(w) y =" +
                   ifOf("open", "($ r) <float[2] w = {7, 8}> { a = Add(x, w) r = Mul(a, outer) }") + "z = Neg(y)"));
        const Model part = submodel(model, {producerOf(model, "a"), producerOf(model, "r")});
        QVERIFY(exportModel(part, part, scratchFile("part.onnx")).passedChecker);
    }
};

const Suite<BranchesTest> branchesTest;

} // namespace fuselens::tests

#include "branches_test.moc"
