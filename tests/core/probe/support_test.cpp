#include "core/probe/support.h"
#include "tests/support/editing.h"

namespace fuselens::tests {
namespace {

Revision revisionFor(const Model& model, const std::string& target) {
    Revision revision{model};
    perform(revision,
            target == "npu" ? Step(steps::UseTarget{readTarget(projectFile("tests/models/npu.json"))})
                            : steps::SetTarget{target},
            nullptr);
    return revision;
}

bool loadsInRuntime(const Model& model) try {
    static Runtime runtime({});
    runtime.run(bytesOf(exportModel(model, model, scratchFile("loads.onnx"), {.check = false}).path),
                {{"", Tensor::of({0})}});
    return true;
} catch (const Refusal& refusal) {
    return dynamic_cast<const LoadRefusal*>(&refusal) == nullptr;
}

} // namespace

class SupportTest : public QObject {
    Q_OBJECT

private slots:
    void eachNodeHasItsReasonAndRemedy_data() {
        QTest::addColumn<QString>("target");
        QTest::addColumn<int>("opset");
        QTest::addColumn<QString>("graph");
        QTest::addColumn<QString>("found");
        const auto row = [](const char* target, int opset, const QString& type, const char* nodes, const char* found) {
            QTest::addRow("%s %s %s", target, qPrintable(type), nodes)
                << target << opset << QString("g (%1[1,1,4,4] x) => (%1[?,?,?,?] y) { %2 }").arg(type, nodes) << found;
        };
        row("ort-cpu", 17, "float16", "y = Erf(x)", "");
        row("ort-cpu", 17, "double", "y = Erf(x)",
            "cannot, type: ort-cpu has no Erf kernel for float64. Compute y in float32");
        row("ort-cpu", 22, "float", "y = GlobalLpPool(x)",
            "cannot, opset: ort-cpu has no GlobalLpPool kernel at opset 22. Set the opset to 21");
        row("ort-cpu", 18, "float", "y = Mish(x)", "");
        row("ort-cpu", 25, "float", "y = Swish(x)",
            "cannot, opset: ort-cpu has no Swish kernel at opset 25. Set the opset to 24");
        row("ort-cpu", 20, "double", "y = Gelu(x)",
            "cannot, type: ort-cpu has no Gelu kernel for float64. Compute y in float32");
        row("ort-cpu", 17, "float", "y = com.microsoft.BiasAdd(x, x, x)",
            "cannot, operator: ort-cpu has no BiasAdd kernel. Unfuse y");
        row("onnx", 17, "float", "y = com.microsoft.Gelu(x)",
            "cannot, operator: Gelu is not a standard ONNX operator. Unfuse y");
        row("ort-cuda", 22, "float", "y = Selu(x)",
            "host, opset: ort-cuda has no Selu kernel at opset 22. Set the opset to 21");
        row("ort-cuda", 23, "float", "y = Attention(x, x, x)", "");
        row("ort-directml", 20, "float", "y = Gelu(x)", "host, operator: ort-directml has no Gelu kernel. Unfuse y");
        row("tensorrt", 25, "float", "y = Relu(x)",
            "cannot, opset: tensorrt opens opsets 9 to 24, and this is 25. Set the opset to 24");
        row("tensorrt", 17, "float", "y = MaxPool <kernel_shape = [2, 2], dilations = [1, 2]> (x)",
            "cannot, attribute: the MaxPool kernel of tensorrt needs dilations of 1.");
        row("npu", 17, "float", "y = Conv <strides = [3, 3]> (x, x)",
            "host, attribute: the Conv kernel of npu needs strides of 1 or 2.");
        row("npu", 17, "float", "y = HardSwish(x)", "host, operator: npu has no HardSwish kernel. Unfuse y");
    }

    void eachNodeHasItsReasonAndRemedy() {
        QFETCH(QString, target);
        QFETCH(int, opset);
        QFETCH(QString, graph);
        QFETCH(QString, found);
        Revision revision = revisionFor(modelOf(graph.toStdString(), opset), target.toStdString());
        Support support = Support::of(revision.model, revision.targetEntry());
        support.findRemedies(revision.model, revision.targetEntry());
        const auto text = [](const Support::Group& group) {
            return formatted("{}, {}: {}. {}", group.isOnHost ? "host" : "cannot", group.cause(), group.lack.reason,
                             group.remedy ? group.remedy->description() : "");
        };
        QCOMPARE(qt(joined(support.groups, "\n", text)).trimmed(), found);
        if (target == "ort-cpu")
            QCOMPARE(support.runs(), loadsInRuntime(revision.model));
        if (!support.groups.empty() && support.groups.front().remedy) {
            perform(revision, *support.groups.front().remedy, nullptr);
            QVERIFY(Support::of(revision.model, revision.targetEntry()).runs() && loadsInRuntime(revision.model));
        }
    }

    void fusionsHandNothingToTheHost() {
        const Model swish =
            modelOf(R"(g (float[n, 4] x) => (float[n, 4] y, float[n, 4] z) { s = Sigmoid(x) y = Mul(x, s)
            h = HardSigmoid <alpha = 0.16666667> (y) z = Mul(y, h) })");
        QCOMPARE(fused(swish).operatorCount(), 2);
        Revision revision = revisionFor(swish, "npu");
        QVERIFY(!perform(revision, applyAll(), nullptr).appliedCount());

        for (const char* target : {"ort-cuda", "ort-directml", "tensorrt"})
            for (const char* file : {"bert-sdpa-op17", "llama-cache-op14", "gpt2-op14"}) {
                revision = revisionFor(readModel(projectFile(formatted("tests/models/zoo/{}.onnx", file))), target);
                const Support before = Support::of(revision.model, revision.targetEntry());
                perform(revision, applyAll(), nullptr);
                const Support after = Support::of(revision.model, revision.targetEntry());
                QVERIFY2(after.runs() && after.count(true) <= before.count(true),
                         formatted("{} {}", file, after.groups.empty() ? "" : after.groups[0].lack.reason).c_str());
            }
    }

    void theRuntimeCorrectsTheTable() {
        const Target& cpu = *Registry::builtIn()->target("ort-cpu");
        QVERIFY(Support::canAsk({}, cpu) && !Support::canAsk({}, *Registry::builtIn()->target("ort-cuda")));
        const auto asked = [&](const Model& model, const RunSettings& settings = {}) {
            Support support = Support::of(model, cpu);
            support.ask(model, settings);
            return support;
        };
        // There is no kernel for the Erf, but the runtime drops it with its branch.
        const Model dead = modelOf(R"(g (double[2] x) => (double[2] y) <bool no = {0}> {
            y = If(no) <then_branch = t () => (double[2] a) { a = Erf(x) },
                        else_branch = e () => (double[2] b) { b = Neg(x) }> })");
        QVERIFY(!Support::of(dead, cpu).runs() && asked(dead).runs());

        const Model misfit = modelOf("g (float[2, 3] x) => (float[2, 3] y) { [square] y = MatMul(x, x) }");
        QVERIFY(Support::of(misfit, cpu).runs());
        QCOMPARE(asked(misfit).verdict(cpu), "It will not run on ort-cpu: it does not load.");
        VERIFY_CONTAINS(qt(asked(misfit).source()), "square");

        const Support unanswered = asked(misfit, {.runtime = {.runner = "/bin/false"}});
        QVERIFY(unanswered.runs() && !unanswered.placement);
        VERIFY_CONTAINS(qt(unanswered.source()), "from the target's table, as the runtime gave none");
    }

    void aRecipeHoldsItsTarget() {
        const EditSession session(revisionFor(modelOf("g (float[4] x) => (float[4] y) { y = Neg(x) }"), "npu"));
        const Path file = scratchFile("recipe.json");
        session.recipe().write(file);
        Revision again{session.original()};
        replay(again, Recipe::read(file), nullptr);
        QCOMPARE(Support::of(again.model, again.targetEntry()).verdict(again.targetEntry()),
                 "It can run on npu, but 1 node would go to the CPU.");
    }

    void aBadTargetFileIsNamed() {
        const auto errorIn = [](const char* text) {
            return errorOf([&] { readTarget(writeFile(scratchFile("chip.json"), text)); });
        };
        VERIFY_CONTAINS(errorIn(R"({"name": "chip", "operators": [{"ops": "Conv Rellu"}]})"),
                        "chip.json: ONNX has no operator “Rellu”");
        VERIFY_CONTAINS(
            errorIn(
                R"({"name": "chip", "restrictions": [{"ops": "Conv", "needs": "small strides", "attribute": "stride", "one_of": [1]}]})"),
            "an attribute “stride”");
        VERIFY_CONTAINS(
            errorIn(R"({"name": "chip", "restrictions": [{"ops": "Conv, Conw", "needs": "one axis", "ranks": [3]}]})"),
            "no operator “Conw”");
        VERIFY_CONTAINS(errorIn(R"({"name": "onnx"})"), "a name that no built-in target has");
        VERIFY_CONTAINS(errorIn(R"({"name": "chip", "restrictions": [{"ops": "Conv", "needs": "luck"}]})"),
                        "a restriction needs one of");
        QCOMPARE(
            errorIn(
                "\xEF\xBB\xBF{\"name\": \"chip\",\r\n\"operators\": [{\"ops\": [\"Conv\"], \"types\": [\"int8\"]}]}"),
            "no error");
    }
};

const Suite<SupportTest> supportTest;

} // namespace fuselens::tests

#include "support_test.moc"
