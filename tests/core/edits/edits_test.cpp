// Edits of names, nodes, inputs and outputs, each given as a step of a recipe.
#include "core/edits/nodes.h"
#include "core/files/metadata.h"
#include "core/files/npy.h"
#include "core/fuse/match/rewrite.h"
#include "core/model/graph/source.h"
#include "tests/support/editing.h"

namespace fuselens::tests {
namespace {

constexpr auto chainGraph =
    R"(g (float[n, 4] x, float[4] shift) => (float[n, 4] y) <float[4] w = {1, 2, 3, 4}, float[n, 4] a> {
    [first] a = LeakyRelu <alpha = 0.1> (x) [second] b = Mul(w, a) [third] c = Add(b, shift) [last] y = Tanh(c) })";

constexpr auto nestedGraph = R"(g (float[n, 4] x, bool go) => (float[n, 4] y) {
    y = If(go) <then_branch = t () => (float[n, 4] part) { [inner] part = Neg(x) },
                else_branch = e () => (float[n, 4] part) { part = Abs(x) }> })";

constexpr auto callingFile = R"(<ir_version: 9, opset_import: ["" : 17, "local" : 1]>
    g (float[n, 4] x) => (float[n, 4] y) { y = local.F(x) }
    <domain: "local", opset_import: ["" : 17]> F (p) => (q) { q = Neg(p) })";

} // namespace

class EditsTest : public QObject {
    Q_OBJECT

private slots:
    void aDecoderComputesOnlyItsLastToken() {
        const Model original = readModel(projectFile("tests/models/zoo/llama-cache-op14.onnx"));
        for (const Model& start : {original, fused(original)}) {
            const EditSession session = sessionAfter(start, R"({"edit": "last_token"})");
            QCOMPARE(session.record().edits.at(0).check.value().answer, CheckResult::Answer::Same);
            const Model& model = session.model();
            const ValueId logits = model[Model::mainGraph].outputs.front();
            QCOMPARE(model[logits].facts.shape.value().at(1), 1);
            QVERIFY(!model.producerOf(logits)->is("Slice"));
        }
        provenExportOf(sessionAfter(original, R"({"edit": "last_token"})"));
    }

    void theLastTokenNeedsOneOutputOfTokens() {
        const auto refusal = [](const std::string& graph) {
            return errorOf([&] { sessionAfter(modelOf(graph), R"({"edit": "last_token"})"); });
        };
        VERIFY_CONTAINS(refusal(chainGraph), "no output of batch × tokens × width");
        VERIFY_CONTAINS(
            refusal("g (float[b, s, 2] x) => (float[b, s, 2] y, float[b, s, 2] z) { y = Neg(x) z = Abs(x) }"),
            "may be “y” or “z”");
        VERIFY_CONTAINS(refusal("g (float[b, s, 2] x) => (float[b, s, 2] y, int64[3] z) { y = Neg(x) z = Shape(y) }"),
                        "needs all tokens");
        const EditSession mixed =
            sessionAfter(modelOf("g (float[b, s, 2] x) => (float[b, s, 2] y) { y = Softmax <axis = 1> (x) }"),
                         R"({"edit": "last_token"})");
        VERIFY_CONTAINS(qt(mixed.record().edits.at(0).warnings.at(0)), "are still computed");
        QCOMPARE(provenExportOf(mixed).operatorCount(), 2);
    }

    void anEditGivesTheModelThatWasMeant_data() {
        QTest::addColumn<QString>("graph");
        QTest::addColumn<QString>("steps");
        QTest::addColumn<QString>("interface");
        QTest::addColumn<QString>("nodes");
        const QString usual = "x: float32 n×4, shift: float32 4 → y: float32 n×4";
        const auto row = [](const char* name, const char* steps, const QString& interface, const char* nodes,
                            const char* graph = chainGraph) {
            QTest::newRow(name) << graph << steps << interface << nodes;
        };
        constexpr auto same = "a = LeakyRelu <alpha = 0.1> (x) b = Mul(w, a) c = Add(b, shift) y = Tanh(c)";
        row("swap two names",
            R"({"edit": "rename", "from": "a", "to": "t"}, {"edit": "rename", "from": "w", "to": "a"}, {"edit": "rename", "from": "t", "to": "w"})",
            usual, same);
        row("dimension", R"({"edit": "rename", "from": "n", "to": "rows"})", QString(usual).replace("n×", "rows×"),
            same);
        row("cut the start", R"({"edit": "inputs", "values": ["b"]})",
            "b: float32 n×4, shift: float32 4 → y: float32 n×4", "c = Add(b, shift) y = Tanh(c)");
        row("cut the end", R"({"edit": "outputs", "values": ["a"]})", "x: float32 n×4 → a: float32 n×4",
            "a = LeakyRelu <alpha = 0.1> (x)");
        row("add and drop", R"({"edit": "add_output", "value": "b"}, {"edit": "drop_output", "value": "y"})",
            "x: float32 n×4 → b: float32 n×4", "a = LeakyRelu <alpha = 0.1> (x) b = Mul(w, a)");
        row("types",
            R"({"edit": "type", "value": "x", "type": "double"}, {"edit": "type", "value": "y", "type": "float16"})",
            "x: float64 n×4, shift: float32 4 → y: float16 n×4",
            "f = Cast <to = 1> (x) a = LeakyRelu <alpha = 0.1> (f) b = Mul(w, a) c = Add(b, shift) t = Tanh(c) y = "
            "Cast <to = 10> (t)");
        row("remove past a constant", R"({"edit": "remove", "node": "second"})", usual,
            "a = LeakyRelu <alpha = 0.1> (x) c = Add(a, shift) y = Tanh(c)");
        row("remove the last", R"({"edit": "remove", "node": "y"})", usual,
            "a = LeakyRelu <alpha = 0.1> (x) b = Mul(w, a) y = Add(b, shift)");
        row("rewire", R"({"edit": "rewire", "node": "third", "input": 0, "value": "x"})", usual,
            "c = Add(x, shift) y = Tanh(c)");
        row("insert", R"({"edit": "insert", "after": "a", "op": "Clip", "inputs": ["", 0.5]})", usual,
            R"(a = LeakyRelu <alpha = 0.1> (x) h = Constant <value = float {0.5}> () k = Clip(a, "", h) b = Mul(w, k) c = Add(b, shift) y = Tanh(c))");
        row("insert after the output",
            R"({"edit": "insert", "after": "y", "op": "Transpose", "attributes": {"perm": [1, 0]}})",
            "x: float32 n×4, shift: float32 4 → y: float32 4×n",
            "a = LeakyRelu <alpha = 0.1> (x) b = Mul(w, a) c = Add(b, shift) t = Tanh(c) y = Transpose(t)");
        row("remove an attribute", R"({"edit": "set", "node": "first", "attributes": {"alpha": ""}})", usual,
            "a = LeakyRelu(x) b = Mul(w, a) c = Add(b, shift) y = Tanh(c)");
        row("numbers", R"({"edit": "constant", "value": "w", "numbers": "-1"})", usual,
            "a = LeakyRelu <alpha = 0.1> (x) b = Neg(a) c = Add(b, shift) y = Tanh(c)");
        row("in a body",
            R"({"edit": "rename", "from": "x", "to": "image"}, {"edit": "rename", "from": {"name": "part", "which": 0}, "to": "turned"},
               {"edit": "insert", "after": "turned", "op": "Exp"}, {"edit": "remove", "node": "inner"}, {"edit": "rename", "from": "n", "to": "m"})",
            "image: float32 m×4, go: bool scalar → y: float32 m×4", "e = Exp(image) a = Abs(image) y = Where(go, e, a)",
            nestedGraph);
    }

    void anEditGivesTheModelThatWasMeant() {
        QFETCH(QString, graph);
        QFETCH(QString, steps);
        QFETCH(QString, interface);
        QFETCH(QString, nodes);
        const EditSession session = sessionAfter(modelOf(graph.toStdString()), steps.toStdString());
        const Model result = provenExportOf(session);
        QCOMPARE(declaredInterface(result.source().path), interface);

        const auto declared = [&](ValueId id) {
            const Facts& facts = result[id].facts;
            const QString type = qt(nameOf(facts.type)).replace("float32", "float").replace("float64", "double");
            return type.toStdString() + (facts.rank() == 0 ? " " : "[" + joined(*facts.shape, ",", &Dim::text) + "] ") +
                   result[id].name;
        };
        const Graph& main = result[Model::mainGraph];
        QCOMPARE(differences(modelOf(formatted("g ({}) => ({}) <float[4] w = {{1, 2, 3, 4}}> {{ {} }}",
                                               joined(main.inputs, ",", declared), joined(main.outputs, ",", declared),
                                               nodes.toStdString())),
                             result),
                 "");

        const Path recipe = scratchFile("again.json");
        session.recipe().write(recipe);
        QCOMPARE(qt(Recipe::read(recipe).text()), qt(session.recipe().text()));
    }

    void aBadEditIsRefusedWithItsReason_data() {
        QTest::addColumn<QString>("step");
        QTest::addColumn<QString>("reason");
        const auto row = [](const char* reason, const char* step) { QTest::newRow(reason) << step << reason; };
        row("would close a cycle", R"("rewire", "node": "first", "value": "c")");
        row("needs its input B", R"("rewire", "node": "second", "input": 1)");
        row("there is a value “b” already", R"("rename", "from": "a", "to": "b")");
        row("there is a node “last” already", R"("rename", "from": "first", "to": "last")");
        row("no value, node or dimension is called “z”", R"("rename", "from": "z", "to": "b")");
        row("node name: second", R"("insert", "after": "a", "op": "Cast", "attributes": {"to": "int32"})");
        row("the Mul node “second” would get a size of 4 where it needs 3",
            R"("constant", "value": "w", "numbers": [1, 2, 3])");
        row("there is no operator “Rellu”", R"("insert", "after": "a", "op": "Rellu")");
        row("has no attribute “alfa”; it has alpha", R"("set", "node": "first", "attributes": {"alfa": 1})");
        row("numbers such as 0.5, and not “0,5”", R"("set", "node": "first", "attributes": {"alpha": "0,5"})");
        row("is one of none, tanh", R"("insert", "after": "a", "op": "Gelu", "attributes": {"approximate": "erf"})");
        row("a model needs an output", R"("drop_output", "value": "y")");
        row("is no input or output", R"("type", "value": "a", "type": "int32")");
        row("“x” is no constant", R"("constant", "value": "x", "numbers": 1)");
        row("“nodes” has no meaning here", R"("remove", "nodes": "first")");
    }

    void aBadEditIsRefusedWithItsReason() {
        QFETCH(QString, step);
        QFETCH(QString, reason);
        VERIFY_CONTAINS(errorOf([&] { sessionAfter(modelOf(chainGraph), R"({"edit": )" + step.toStdString() + "}"); }),
                        reason);
    }

    void aNameInTwoBodiesIsAmbiguous() {
        VERIFY_CONTAINS(
            errorOf([] { sessionAfter(modelOf(nestedGraph), R"({"edit": "rename", "from": "part", "to": "z"})"); }),
            "2 values are called “part”");
    }

    void theValuesOfAFunctionAreRenamed() {
        const Model original = readModel(writeFile(scratchFile("calls.onnxtxt"), callingFile));
        const Model result = provenExportOf(sessionAfter(
            original, R"({"edit": "rename", "from": "p", "to": "in"}, {"edit": "rename", "from": "q", "to": "out"})"));
        QVERIFY(result[valueNamed(result, "out")].outputCount == 1 && result.isRead(valueNamed(result, "in")));
    }

    void aConstantFromAFileStaysWhatItWas() {
        const Path file = scratchFile("w.npy");
        writeNpy(*Tensor::of(ElementType::Float64, {4}, {4, 3, 2, 1}), file);
        const EditSession session = sessionAfter(
            modelOf(chainGraph), formatted(R"({{"edit": "constant", "value": "w", "file": "{}"}})", file.string()));
        std::filesystem::remove(file);
        EditSession again(Revision{session.original()});
        again.perform(session.recipe());
        const Model result = provenExportOf(again);
        QCOMPARE(result[valueNamed(result, "w")].facts.text(), "float32 4");
        QCOMPARE(result[valueNamed(result, "w")].stored->numbers(), std::vector<double>({4, 3, 2, 1}));
    }

    void metadataIsSetAndRemoved() {
        const Model result = provenExportOf(sessionAfter(
            modelOf(chainGraph),
            R"({"edit": "metadata", "entries": {"licence": "MIT", "old": "1", "doc_string": "A chain"}}, {"edit": "metadata", "entries": {"old": ""}})"));
        const std::map<std::string, std::string> properties(std::from_range, propertiesOf(result));
        QVERIFY(properties.at("licence") == "MIT" && properties.at("description") == "A chain" &&
                !properties.contains("old"));
    }

    void aWrongFusionBeforeAnEditOnPurposeIsStillFound() {
        using namespace patterns;
        const Pattern x = value("x");
        Revision start{modelOf(chainGraph)};
        start.use(registryWith({.name = "wrong", .pattern = op("Tanh", {x}), .replacement = [=](Rewrite& r) {
                                    return r.make("Sin", {x});
                                }}));
        EditSession session(start);
        session.perform(steps::ApplyAll{{"wrong"}});
        session.perform(Edit(edits::RemoveNode{{"first"}}));
        QCOMPARE(session.verify().check.answer, CheckResult::Answer::Same);
        VERIFY_CONTAINS(errorOf([&] { session.exportTo(scratchFile("out.onnx"), {}); }), "With wrong at “last”");
    }
};

const Suite<EditsTest> editsTest;

} // namespace fuselens::tests

#include "edits_test.moc"
