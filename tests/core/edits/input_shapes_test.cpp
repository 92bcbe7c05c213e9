#include "core/compare/match_checker.h"
#include "core/edits/shapes.h"
#include "core/model/graph/source.h"
#include "tests/support/editing.h"

namespace fuselens::tests {

class InputShapesTest : public QObject {
    Q_OBJECT

private slots:
    void bakedSizesAreRepaired_data() {
        QTest::addColumn<QString>("graph");
        QTest::addColumn<QString>("shape");
        QTest::addColumn<QString>("result");
        const auto row = [](const char* name, const char* graph, const char* shape, const char* result) {
            QTest::newRow(name) << graph << shape << result;
        };
        row("flatten", "g (float[1,2,3] x) => (float[1,6] y) <int64[2] s = {1,-1}> { y = Reshape(x, s) }", "n,2,3",
            "y: float32 n×6");
        row("another number", "g (float[1,2,3] x) => (float[1,6] y) <int64[2] s = {1,6}> { y = Reshape(x, s) }",
            "8x2x3", "y: float32 8×6");
        row("a sequence", "g (float[1,5,6] x) => (float[1,5,2,3] y) <int64[4] s = {1,5,2,3}> { y = Reshape(x, s) }",
            "batch,seq,6", "y: float32 batch×seq×2×3");
        row("folded class token",
            "g (float[2,3,2] x) => (float[2,4,2] y) <float[2,1,2] token = {1,2,1,2}> { y = Concat <axis = 1> (token, "
            "x) }",
            "[?, 3, 2]", "y: float32 batch×4×2");
        row("resize",
            R"(g (float[1,1,2,2] x) => (float[1,1,4,4] y) <int64[4] s = {1,1,4,4}> { y = Resize(x, "", "", s) })",
            "n,1,2,2", "y: float32 n×1×4×4");
        row("resize to a size or by a factor",
            R"(g (float[1,1,2,2] x) => (float[1,1,4,4] y) <int64[4] s = {1,1,4,4}> { y = Resize(x, "", "", s) })",
            "n,1,h,2", "--baked y=scale");
        row("slice and squeeze", R"(g (float[2,3,1] x) => (float[2,2] y) <int64[2] from = {0,1}, int64[2] to = {2,3}>
            { part = Slice(x, from, to) y = Squeeze(part) })",
            "n,3,1", "y: float32 n×2");
        row("sequence first",
            R"(g (float[1,3,4] x) => (float[1,3,4] y) <int64[3] heads = {3,2,2}, int64[2] rows = {3,4}, int64[3] back = {3,1,4}> {
            t = Transpose <perm = [1,0,2]> (x) h = Reshape(t, heads) s = Softmax(h) r = Reshape(s, rows) b = Reshape(r, back)
            y = Transpose <perm = [1,0,2]> (b) })",
            "n,3,4", "y: float32 n×3×4");
        row("a batch left anywhere", R"(g (float[1,3,4] x) => (float[2,2,3] y) <int64[3] s = {2,2,3}>
            { t = Transpose <perm = [2,1,0]> (x) r = Reshape(t, s) y = Softmax(r) })",
            "n,3,4", "y: float32 2·n×2×3");
        row("a zero state", R"(g (float[1,3,1] x) => (float[1,1,1] y) <float[1,1,1] w = {0.5}, float[1,1,1] h = {0.1}> {
            t = Transpose <perm = [1,0,2]> (x) all, last = RNN <hidden_size = 1> (t, w, w, "", "", h) y = Transpose <perm = [1,0,2]> (last) })",
            "n,3,1", "y: float32 n×1×1");
        row("in a body", R"(g (float[1,2,3] x, bool go) => (float[1,6] y) <int64[2] s = {1,6}> {
            y = If(go) <then_branch = t () => (float[1,6] a) { a = Reshape(x, s) }, else_branch = e () => (float[1,6] b) { m = Neg(x) b = Flatten(m) }> })",
            "n,2,3", "y: float32 n×6");
        row("fixing follows the name", "g (float[n,?] x, float[n,1] z) => (float[n,?] y) { y = Add(x, z) }", "3,5",
            "z: float32 3×1 → y: float32 3×5");
        row("a different row", "g (float[2,2] x) => (float[2,2] y) <float[2,2] w = {1,2,3,4}> { [rows] y = Add(x, w) }",
            "n,2", "the Add node “rows” works only at the old size");
        row("a mean over the batch",
            "g (float[1,2] x) => (float[1,2] y) { [mean] m = ReduceMean <axes = [0]> (x) y = Add(x, m) }", "n,2",
            "the ReduceMean node “mean” mixes the samples");
        row("a dense layer", "g (float[1,2] x) => (float[1,1] y) <float[2,1] w = {1,2}> { [dense] y = MatMul(x, w) }",
            "1,3", "the MatMul node “dense”");
        row("a causal mask",
            R"(g (float[1,2,2] x) => (float[1,2,2] y) <bool[2,2] later = {0,1,0,0}, float low = {-1e9}> { [hide] y = Where(later, low, x) })",
            "1,seq,seq", "the Where node “hide” works only at the old size");
        row("padding to a window",
            R"(g (float[1,1,8] x) => (float[1,1,10] y) <int64[6] p = {0,0,0,0,0,2}> { y = Pad(x, p, "") })", "1,1,w",
            "--baked y=keep");
        row("the same in a convolution",
            "g (float[1,1,8] x) => (float[1,1,10] y) <float[1,1,1] k = {2}> { y = Conv <pads = [0,2]> (x, k) }",
            "1,1,w", "--baked y=keep");
        row("the better half", "g (float[1,6] x) => (float[1,3] y) <int64[1] k = {3}> { y, places = TopK(x, k) }",
            "1,seq", "--baked y=scale");
        row("a rank", "g (float[1,2] x) => (float[1,2] y) { y = Neg(x) }", "2", "it takes 2 sizes and not 1");
    }

    void bakedSizesAreRepaired() {
        QFETCH(QString, graph);
        QFETCH(QString, shape);
        QFETCH(QString, result);
        QString found;
        const QString error = errorOf([&] {
            const std::string step = formatted(R"({{"edit": "shapes", "shapes": {{"x": "{}"}}}})", shape.toStdString());
            found = declaredInterface(provenExportOf(sessionAfter(modelOf(graph.toStdString()), step)).source().path);
        });
        VERIFY_CONTAINS(found + error, result);
    }

    void aModelFusedForOneBatchTakesAnyAgain_data() {
        QTest::addColumn<QString>("file");
        QTest::addColumn<int>("batch");
        for (const char* file : {"vit-op14", "gpt2-op14", "llama-cache-op14"})
            for (const int batch : {1, 2})
                QTest::addRow("%s %d", file, batch) << file << batch;
    }

    void aModelFusedForOneBatchTakesAnyAgain() {
        QFETCH(QString, file);
        QFETCH(int, batch);
        const Model original = readModel(projectFile("tests/models/zoo/" + file.toStdString() + ".onnx"));
        EditSession session(Revision{original, batch == 1 ? "onnx" : "ort-cpu", true},
                            std::make_shared<MatchChecker>());
        session.perform(steps::FixDimension{"batch", batch});
        session.perform(applyAll());
        edits::SetShapes open;
        for (const ValueId id : original[Model::mainGraph].inputs)
            open.shapes[original[id].name] = joined(*original[id].facts.shape, ",", &Dim::text);
        session.perform(Edit(open));
        QCOMPARE(differences(original, exported(session.model(), original), {{"batch", 3}}), "");
    }
};

const Suite<InputShapesTest> inputShapesTest;

} // namespace fuselens::tests

#include "input_shapes_test.moc"
