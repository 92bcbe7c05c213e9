// Each edit by hand, and the support layer, with real clicks.
#include "core/files/npy.h"
#include "tests/support/driver.h"
#include "tests/support/editing.h"

#include <QCheckBox>
#include <QComboBox>
#include <QPushButton>

namespace fuselens::tests {

constexpr auto editedGraph = R"(g (int64[1, 4] ids) => (float[1, 2] y) <int64[3] pairs = {1, 2, 2}, float gain = {2}> {
    [cast] x = Cast <to = 1> (ids) [scale] a = Mul(x, gain) [act] b = com.microsoft.QuickGelu(a) [view] c = Reshape(b, pairs)
    [mean] y = ReduceMean <axes = [2], keepdims = 0> (c) })";

class Editor : public Driver {
public:
    explicit Editor(const std::string& graph = editedGraph) {
        open(writeFile(scratchFile("model.onnxtxt"), modelText(graph)));
    }

    const Model& model() { return document().model(); }
    QString typeOf(const std::string& value) { return qt(model()[valueNamed(model(), value)].facts.text()); }
    void pickNodeOf(const std::string& result) { clickNode(producerOf(model(), result)); }

    void fill(const QString& field, const QString& text) {
        auto& editor = widget<QWidget>(field);
        QTest::keySequence(&editor, QKeySequence::SelectAll);
        QTest::keyClicks(&editor, text);
        settle();
    }

    /// Gives what the preview said.
    QString apply() {
        QString verdict = text("verdict");
        clickButton("Apply", QApplication::activeModalWidget());
        return verdict;
    }
};

class EditingTest : public QObject {
    Q_OBJECT

private slots:
    void aConstantThatMayBeTheOldSizeIsMarkedAndAskedAbout() {
        Editor user(R"(g (float[1,6] x) => (float[1,1] y) <int64[1] time = {1}, float six = {6}> {
            sum = ReduceSum(x, time) [mean] y = Div(sum, six) })");
        user.pickEdit("Input shapes");
        user.fill("x", "1, seq");
        QCOMPARE(user.cards("Before the edit", ui::theme::doubt), QStringList{"Div"});
        QVERIFY(!QApplication::activeModalWidget()->findChild<QPushButton*>("primary")->isEnabled());
        QTest::keyClicks(&user.widget<QComboBox>("Answer for mean"), "f");
        TRY_CONTAINS(user.text("verdict"), "it takes your word");
        user.apply();
        QCOMPARE(differences(modelOf("g (float[1,seq] x) => (float[1,1] y) { y = ReduceMean <axes = [1]> (x) }"),
                             user.model()),
                 "");
        VERIFY_CONTAINS(qt(user.document().session().recipe().text()), R"("baked":{"mean":"follow"})");
    }

    void aDecoderKeepsOnlyItsLastToken() {
        Editor user(R"(g (float[b, s, 2] x) => (float[b, s, 2] hidden, float[b, s, 3] logits)
            <float[2, 3] w = {1, 2, 3, 4, 5, 6}> { hidden = Relu(x) logits = MatMul(hidden, w) })");
        user.pickEdit("Last token only");
        VERIFY_CONTAINS(user.apply(), "Output logits is float32 b×1×3");
        QCOMPARE(user.model()[producerOf(user.model(), "logits")].op, "MatMul");
        QCOMPARE(user.typeOf("hidden"), "float32 b×s×2");
        user.press(QKeySequence::Undo);
        QCOMPARE(user.typeOf("logits"), "float32 b×s×3");
    }

    void theBatchBecomesDynamicAndUndoLeadsBack() {
        Editor user;
        user.pickEdit("Input shapes");
        user.clickButton("Dynamic batch");
        QCOMPARE(user.cards("After the edit", ui::theme::doubt), QStringList{"Reshape"});
        QCOMPARE(user.typeOf("y"), "float32 1×2");
        VERIFY_CONTAINS(user.apply(), "Output y is float32 batch×2");
        QCOMPARE(user.typeOf("c"), "float32 batch×2×2");

        user.pick("md");
        user.fill("Name", "rows");
        user.apply();
        user.clickOn("ids");
        user.pickEdit("Type");
        VERIFY_CONTAINS(user.apply(), "for numbers that both int64 and int32 hold");
        const Path out = scratchFile("out.onnx");
        user.press(QKeySequence::Save);
        user.chooseFile(out);
        VERIFY_CONTAINS(user.summary(), "Each row of a batch gives what it gave alone");
        QCOMPARE(declaredInterface(out), "ids: int32 rows×4 → y: float32 rows×2");

        for (int step = 0; step < 3; ++step)
            user.press(QKeySequence::Undo);
        QVERIFY(user.model().changesSince(user.document().session().original()).empty());
    }

    void aClashIsRefusedWhileTyping() {
        Editor user;
        user.clickOn("ids");
        user.press(Qt::Key_F2);
        user.fill("Name", "a");
        VERIFY_CONTAINS(user.text("verdict"), "there is a value “a” already");
        QVERIFY(!user.widget<QPushButton>("primary").isEnabled());
        user.fill("Name", "<b>tokens");
        VERIFY_CONTAINS(user.apply(), "Input <b>tokens is int64 1×4");

        user.pickNodeOf("a");
        user.press(Qt::Key_F2);
        user.fill("Name", "double");
        user.apply();
        QCOMPARE(user.model().label(producerOf(user.model(), "a")), "double");
    }

    void theModelIsCutAtBothEnds() {
        Editor user;
        user.pickNodeOf("b");
        user.pickEdit("Make an output");
        user.apply();
        user.pickNodeOf("y");
        user.pickEdit("Drop from outputs");
        VERIFY_CONTAINS(user.apply(), "5 → 3 nodes");
        user.pickNodeOf("x");
        user.pick("mb");
        user.apply();
        user.pickNodeOf("a");
        user.pick("me");
        user.apply();
        QCOMPARE(user.titles().size(), 3);
        QCOMPARE(user.model().operatorCounts().begin()->first, "Mul");
    }

    void nodesAreRemovedInsertedAndSet() {
        Editor user;
        user.pickNodeOf("b");
        user.press(Qt::Key_Delete);
        VERIFY_CONTAINS(user.apply(), "changes the results on purpose");
        user.pickNodeOf("a");
        user.press(Qt::Key_Insert);
        user.fill("Attributes", "alpha = 0.5");
        user.fill("Operator", "Elu");
        user.apply();
        QCOMPARE(user.rowsOf("Elu"), QStringList{"alpha = 0.5"});

        user.pickNodeOf("y");
        user.pickEdit("Attributes");
        QTest::keyClick(&user.widget<QCheckBox>("keepdims"), Qt::Key_Space);
        user.fill("axes", "1");
        user.apply();
        QCOMPARE(user.typeOf("y"), "float32 1×1×2");
        user.pickNodeOf("a");
        user.pickEdit("Compute in");
        QTest::keyClicks(&user.widget<QComboBox>("Type"), "float64");
        user.settle();
        user.apply();
        QCOMPARE(countOf(user.model(), "Cast"), 3);

        user.press(QKeySequence("Ctrl+R"));
        user.clickButton("Run", QApplication::activeModalWidget());
        VERIFY_CONTAINS(user.text("Verification"), "Both models give the same results");
    }

    void aWireIsDraggedToAnotherValue() {
        Editor user;
        const auto drag = [&](const std::string& reader, const std::string& value) {
            user.pickNodeOf(reader);
            ui::Canvas& graph = user.canvas();
            const ui::Scene::Spot spot = graph.scene().spotOf(producerOf(user.model(), reader));
            const auto wire =
                std::ranges::find(spot.band->wires, user.model()[spot.card->item.node].input(0), &ui::Wire::value);
            const QPointF end = graph.toView(graph.scene().spotOf(producerOf(user.model(), value)).rect.center());
            QTest::mousePress(&graph, Qt::LeftButton, {}, graph.toView(wire->arrow.boundingRect().center()).toPoint());
            QTest::mouseMove(&graph, end.toPoint());
            QTest::mouseRelease(&graph, Qt::LeftButton, {}, end.toPoint());
            user.settle();
        };
        drag("b", "c");
        VERIFY_CONTAINS(user.text("verdict"), "would close a cycle");
        user.clickButton("Cancel", QApplication::activeModalWidget());
        drag("b", "x");
        user.apply();
        QCOMPARE(countOf(user.model(), "Mul"), 0);
    }

    void aConstantAndTheMetadataAreReplaced() {
        Editor user;
        const Path file = scratchFile("gain.npy");
        writeNpy(*Tensor::of(ElementType::Float32, {4}, {1, 2, 3, 4}), file);
        user.pickNodeOf("a");
        user.clickLink("gain");
        user.pickEdit("Replace data");
        user.fill("File", qt(file.string()));
        user.apply();
        QCOMPARE(user.typeOf("gain"), "float32 4");

        user.pick("mm");
        user.fill("New key", "licence");
        user.fill("Its text", "MIT");
        user.apply();
        user.press(Qt::Key_Escape);
        VERIFY_CONTAINS(user.text("Properties"), "licence\nMIT");
    }

    void aNodeIsUnfusedAndTheOpsetSet() {
        Editor user;
        user.pickNodeOf("b");
        user.pickEdit("Unfuse");
        QCOMPARE(user.cards("After the edit", ui::theme::added), QStringList({"Mul", "Mul", "Sigmoid"}));
        user.apply();
        QCOMPARE(user.finding("quick-gelu").kind, Finding::Kind::Applicable);
        user.pick("mo");
        QTest::keyClick(&user.widget<QComboBox>("Opset"), Qt::Key_Down);
        user.settle();
        user.apply();
        QCOMPARE(user.model().requiredOpset(), 18);
    }

    void whatCannotRunIsMarkedAndRemediedByAClick() {
        Editor user;
        user.pick("cw");
        VERIFY_CONTAINS(user.text("Support"), "All of it can run on ort-cpu");
        QTest::keyClicks(&user.widget<QComboBox>("Target"), "t");
        TRY_CONTAINS(user.text("Support"), "It will not run on tensorrt: 1 node cannot");
        QTRY_COMPARE(user.cards("Graph", ui::theme::removed), QStringList{"QuickGelu"});
        VERIFY_CONTAINS(user.text("Support"), "read from the table of its ONNX parser, and not run");
        user.clickLink("Unfuse act", "Support");
        TRY_CONTAINS(user.text("Support"), "All of it can run on tensorrt");

        user.pick("utf");
        user.chooseFile(projectFile("tests/models/npu.json"));
        QCOMPARE(user.widget<QComboBox>("Target").currentText(), "npu");
        QTRY_COMPARE(user.cards("Graph", ui::theme::doubt), QStringList({"Cast", "ReduceMean"}));
    }
};

const Suite<EditingTest> editingTest;

} // namespace fuselens::tests

#include "editing_test.moc"
