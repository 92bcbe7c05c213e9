#include "core/probe/kernel_map.h"
#include "core/probe/profile.h"
#include "core/run/runtime/node_marks.h"
#include "tests/support/models.h"

namespace fuselens::tests {

class ProfileTest : public QObject {
    Q_OBJECT

    static std::string nameOf(const Model& model, NodeId id) {
        return model[id].name.empty() ? model[model[id].output(0)].name : model[id].name;
    }

    /// The timed nodes with those fused into them, sorted. It throws unless their times add up to the model's.
    static QStringList timedNodes(const Model& model, const RunSettings& settings = {}) {
        const Profile profile = Profile::of({model}, settings);
        QStringList rows;
        double sum = 0;
        for (const Profile::NodeTime& time : profile.nodes) {
            sum += time.seconds;
            rows.append(qt(nameOf(model, time.node) +
                           joined(time.fused, "", [&](NodeId id) { return "+" + nameOf(model, id); })));
        }
        if (std::abs(sum / profile.latencies.back().median - 1) > 1e-6)
            throw Error("the nodes take {} s, and the model {} s", sum, profile.latencies.back().median);
        rows.sort();
        return rows;
    }

private slots:
    void fusedNodesShareATimeAndFoldedOnesHaveNone() {
        QCOMPARE(timedNodes(modelOf(R"(g (float[2, 2] x) => (float[2, 2] y)
                <float[2, 2] w = {1, 2, 3, 4}, float[2] b = {1, 2}> {
            folded = Neg(w) product = MatMul(x, folded) sum = Add(product, b) r = Relu(sum) y = Sin(r) })")),
                 QStringList({"product+sum+r", "y"}));
    }

    void theShapesOfARunIncludeThoseThatDependOnData() {
        const Model model = modelOf(R"(g (float[n, 2] x) => (int64[2, m] y) {
            r = Relu(x) places = NonZero(r) y = Neg(places) })");
        const RunSettings settings{.inputs = {{{"x", Tensor::of(ElementType::Float32, {3, 2}, {1, -1, 2, 3, -4, 5})}}}};
        const auto shapes = Profile::of({model}, settings).shapesIn(model, settings);
        QCOMPARE(shapes.at(valueNamed(model, "r")), Integers({3, 2}));
        QCOMPARE(shapes.at(valueNamed(model, "places")), Integers({2, 4}));
        QCOMPARE(shapes.at(valueNamed(model, "y")), Integers({2, 4}));
    }

    void aBodyCountsOnceAndOnlyIfItRuns() {
        const Model model = modelOf(R"(g (float[4] x, bool c) => (float[4] y) <int64 rounds = {3}> {
            i = If(c) <then_branch = t () => (float[4] o) { [taken] m = Mish(x) [sine] o = Sin(m) },
                       else_branch = e () => (float[4] o) { [other] m = Mish(x) [tangent] o = Tan(m) }>
            y = Loop(rounds, "", i) <body = b (int64 n, bool go, float[4] v) => (bool go, float[4] next) {
                next = Cos(v) }> })",
                                    18);
        const auto given = [](double condition) {
            return RunSettings{.inputs = {Feed{{"c", Tensor::of(ElementType::Bool, {}, {condition})}}}};
        };
        QCOMPARE(timedNodes(model, given(1)), QStringList({"next", "sine", "taken"}));
        QCOMPARE(timedNodes(model, given(0)), QStringList({"next", "other", "tangent"}));
    }

    void anInlinedBranchKeepsItsNodes() {
        QCOMPARE(timedNodes(modelOf(R"(g (float[4] x) => (float[4] y) <bool yes = {1}> {
            y = If(yes) <then_branch = t () => (float[4] b) { a = Sin(x) b = Cos(a) },
                         else_branch = e () => (float[4] c) { c = Neg(x) }> })")),
                 QStringList({"a", "b"}));
    }

    /// These are the kernels that ONNX Runtime makes on a CPU with wide vectors.
    void aBlockedLayoutIsMappedBackWithoutItsValues() {
        const Model model = modelOf(R"(g (float[1, 16, 8, 8] x, float[16, 16, 1, 1] w) => (float[1, 16, 8, 8] y) {
            c1 = Conv(x, w) r1 = Relu(c1) c2 = Conv(r1, w) sum = Add(c2, r1) r2 = Relu(sum) y = Conv(r2, w) })");
        const auto result = [&](const char* name) { return NodeMark{producerOf(model, name), 0}.text(); };
        const KernelMap map = KernelMap::of(model, {{"ReorderInput", "ReorderInput", {"x"}, {"t0"}},
                                                    {result("r1") + "_nchwc", "Conv", {"t0", "w"}, {"t1"}},
                                                    {result("c2") + "_nchwc", "Conv", {"t1", "w", "", "t1"}, {"t2"}},
                                                    {result("y") + "_nchwc", "Conv", {"t2", "w"}, {"t3"}},
                                                    {"ReorderOutput", "ReorderOutput", {"t3"}, {result("y")}}});
        QStringList nodes;
        for (const auto group : map.groupOfKernel)
            nodes.append(qt(joined(map.groups.at(group.value_or(SIZE_MAX)).nodes, "+",
                                   [&](NodeId id) { return nameOf(model, id); })));
        QCOMPARE(nodes, QStringList({"c1+r1", "c1+r1", "c2+sum+r2", "y", "y"}));
    }
};

const Suite<ProfileTest> profileTest;

} // namespace fuselens::tests

#include "profile_test.moc"
