// The overview is true: its repeats are alike, its folds make no cycle, and every value that is read has a wire.
// FUSELENS_MODELS=A:B tries other models.
#include "core/picture/outline/outline.h"
#include "tests/support/models.h"

#include <QDir>

#include <random>

namespace fuselens::tests {
namespace {

/// A chain of nodes. Each step gives a module, an operator and perhaps a weight, as in "m.1 MatMul square".
Model chainOfModules(const QStringList& steps) {
    QString nodes;
    for (int index = 0; index < steps.size(); ++index) {
        const QStringList words = steps[index].split(' ');
        nodes += QString("[\"%1\"] v%2 = %3(v%4%5)\n")
                     .arg((words[0].isEmpty() ? "n" : "/" + words[0] + "/n") + QString::number(index))
                     .arg(index + 1)
                     .arg(words[1])
                     .arg(index)
                     .arg(words.size() > 2 ? ", " + words[2] : "");
    }
    return modelOf(QString("g (float[1, 2] v0) => (float[1, n] v%1) <float[2, 2] square = {1, 2, 3, 4}, "
                           "float[2, 1] narrow = {1, 2}> { %2 }")
                       .arg(steps.size())
                       .arg(nodes)
                       .toStdString());
}

Outline overviewOf(const Model& model, Folding::Base base = Folding::Base::Everything) {
    Viewpoint viewpoint = Viewpoint::on(model);
    viewpoint.folding.base = base;
    return {model, viewpoint};
}

QStringList foldTitlesOf(const Outline& outline) {
    QStringList titles;
    for (int item = 0; item < outline.diagram().size(); ++item)
        if (outline[item].kind == Outline::Item::Kind::Fold)
            titles.append(qt(outline.grouping()[outline[item].group].title));
    return titles;
}

bool isAcyclic(const layout::Diagram& diagram) {
    std::vector<std::size_t> arrived(diagram.size());
    std::vector<int> reached;
    for (int box = 0; box < diagram.size(); ++box)
        if (diagram[box].incoming.empty())
            reached.push_back(box);
    for (std::size_t next = 0; next < reached.size(); ++next)
        for (const layout::Link link : diagram[reached[next]].outgoing)
            if (++arrived[link.to] == diagram[link.to].incoming.size())
                reached.push_back(link.to);
    return std::ssize(reached) == diagram.size();
}

/// Starts from both overviews, and opens the folds one level at a time.
bool everyFoldingIsAcyclic(const Model& model) {
    for (const Folding::Base base : {Folding::Base::Repeats, Folding::Base::Everything})
        for (Outline outline = overviewOf(model, base); !foldTitlesOf(outline).empty();) {
            if (!isAcyclic(outline.diagram()))
                return false;
            Viewpoint opened = outline.viewpoint();
            for (int item = 0; item < outline.diagram().size(); ++item)
                if (const auto handle = outline.handleOf(item))
                    opened.folding.chosen[handle->group] = false;
            outline = Outline(model, opened);
        }
    return true;
}

/// The path of a repeat that has another number of Conv, Gemm or MatMul nodes than the first of its series, or "".
QString unlikeRepeatIn(const Model& model) {
    const std::vector<NodeId> nodes = Order(model).nodesOf(Model::mainGraph);
    const Modules modules(model, nodes);
    const std::vector<Modules::Module>& all = modules.all();
    std::vector<int> products(all.size());
    for (const NodeId id : nodes)
        if (model[id].is("Conv") || model[id].is("Gemm") || model[id].is("MatMul"))
            for (int module = modules.of(id); module != 0; module = all[module].parent)
                ++products[module];
    for (std::size_t index = 1; index < all.size(); ++index)
        if (const int series = all[index].parent; all[series].repeats > 0 && products[index] != products[series + 1])
            return qt(all[index].path);
    return "";
}

} // namespace

class OverviewTest : public QObject {
    Q_OBJECT

private slots:
    void onlyLikeNeighboursAreRepeats() {
        const Model model = chainOfModules(
            {"m.0 Softmax", "m.0 Relu", "m.1 MatMul square", "m.1 Relu", "m.2 MatMul square", "m.2 Relu", "m.3 Neg",
             "m.3 Tanh", "m.4 Neg", "m.4 Tanh", "m.5 MatMul square", "m.5 Relu", "m.6 MatMul narrow", "m.6 Relu"});
        const Outline outline = overviewOf(model);
        QCOMPARE(foldTitlesOf(outline).join("; "), "m.0 · Softmax; m.* ×2; m.* ×2; m.5 · MatMul; m.6 · MatMul");
        const Handle firstSeries = *outline.handleOf(outline.itemOf(producerOf(model, "v3")));
        QCOMPARE(foldTitlesOf({model, outline.viewpoint().toggled(firstSeries)}).mid(1, 3).join("; "),
                 "m.1; m.2; m.* ×2");
    }

    void aHeadThatDwarfsTheOtherModulesStartsOpen() {
        QStringList steps;
        for (int index = 0; index < 10; ++index)
            steps += QStringList(2, QString("m.%1 %2").arg(index).arg(index % 2 == 0 ? "Relu" : "Tanh"));
        for (const char* branch : {"m.10/box Neg", "m.10/class Abs", "m.10/mask Exp"})
            steps += QStringList(4, branch);
        QCOMPARE(foldTitlesOf(overviewOf(chainOfModules(steps), Folding::Base::Repeats)).mid(9).join(" "),
                 "m.9 box class mask");
        QCOMPARE(foldTitlesOf(overviewOf(chainOfModules(steps))).mid(9).join(" "), "m.9 m.10");
    }

    void aNodeBetweenTwoOfAModuleJoinsIt() {
        QCOMPARE(
            foldTitlesOf(overviewOf(chainOfModules({"a/in Relu", " Neg", " Tanh", "a/out Relu", "b Abs", "b Exp"})))
                .join(" "),
            "a b");
    }

    void aModuleThatIsCalledTwiceHasTwoCards() {
        QCOMPARE(foldTitlesOf(overviewOf(chainOfModules({"a Relu", "a Neg", "b Abs", "b Exp", "a Relu", "a Neg"})))
                     .join("; "),
                 "a; b; a (2)");
    }

    void interleavedListsAreNoSeries() {
        QCOMPARE(foldTitlesOf(overviewOf(chainOfModules({"a.0 Relu", "a.0 Neg", "b.0 Abs", "b.0 Exp", "a.1 Relu",
                                                         "a.1 Neg", "b.1 Abs", "b.1 Exp"})))
                     .join(" "),
                 "a.0 b.0 a.1 b.1");
    }

    void foldsOfRandomGraphsMakeNoCycle() {
        const std::array modules{"", "", "", "/a/", "/b/", "/a/x/", "/a/y/", "/l.0/", "/l.1/", "/l.2/", "/l.1/x/"};
        for (unsigned seed = 0; seed < 200; ++seed) {
            std::mt19937 random(seed);
            std::string nodes;
            const char* module = "";
            for (unsigned index = 1; index <= 60; ++index) {
                if (seed % 10 != 0 && random() % 3 == 0)
                    module = modules.at(random() % modules.size());
                const auto earlier = [&] { return index - 1 - random() % std::min(index, 2 + seed % 12); };
                nodes += std::format("[\"{0}n{1}\"] v{1} = Add(v{2}, v{3})\n", module, index, earlier(), earlier());
            }
            QVERIFY2(everyFoldingIsAcyclic(modelOf("g (float[2] v0) => (float[2] v60) {" + nodes + "}")),
                     nodes.c_str());
        }
    }

    void aGraphWithoutNamesIsCutBeforeItsLayers() {
        // Twenty layers of five nodes each, no two of them equal.
        QStringList steps;
        for (const char* activation : {" Relu", " Tanh", " Elu", " Sigmoid", " Softplus"})
            for (const char* last : {" Neg", " Abs", " Exp", " Sin"})
                steps += {" MatMul square", activation, activation, activation, last};
        const Outline outline = overviewOf(chainOfModules(steps));
        QCOMPARE(foldTitlesOf(outline).size(), 5);
        for (int item = 0; item < outline.diagram().size(); ++item)
            if (outline[item].node) {
                QCOMPARE(outline.nodesOf(item).size(), 20);
                QVERIFY(outline.model()[outline[item].node].is("MatMul"));
            }
        QVERIFY(foldTitlesOf(overviewOf(chainOfModules(steps.first(10)))).empty());
    }

    void repeatsWithoutNamesStartAtTheirLayer() {
        QStringList steps{" Abs"};
        for (int layer = 0; layer < 6; ++layer)
            steps += {" MatMul square", " Relu", " Neg"};
        const Outline outline = overviewOf(chainOfModules(steps));
        QCOMPARE(foldTitlesOf(outline), QStringList{"block.* ×6"});
        QCOMPARE(outline.nodesOf(outline.itemOf(producerOf(outline.model(), "v2"))).size(), 18);
    }

    void aValueReadOnlyInNestedBodiesHasItsWire() {
        const Model model = modelOf(R"(g (bool c, float[2] x, float[2] state) => (float[2] y) {
            y = If(c) <then_branch = outer () => (float[2] a) {
                    a = If(c) <then_branch = one () => (float[2] p) { p = Add(x, state) },
                               else_branch = two () => (float[2] q) { q = Sub(x, state) }> },
                else_branch = other () => (float[2] b) { b = Neg(x) }> })");
        const NodeId inner = producerOf(model, "a");
        for (const Viewpoint& viewpoint :
             {Viewpoint{.openBodies = {model[inner].graph}}, Viewpoint{model[inner].graph}}) {
            const Outline outline(model, viewpoint);
            const int state = outline.itemOf(valueNamed(model, "state"));
            QCOMPARE_GE(state, 0);
            QCOMPARE(outline.diagram()[state].outgoing.size(), 1);
            QCOMPARE(outline.diagram()[state].outgoing.front().to, outline.itemOf(inner));
        }
    }

    void realModelsHaveNoCyclesAndNoUnlikeRepeats() {
        QStringList files = qEnvironmentVariable("FUSELENS_MODELS").split(':', Qt::SkipEmptyParts);
        if (files.empty())
            for (const char* folder : {"tests/models/zoo", "resources/samples"})
                for (const QFileInfo& file : QDir(projectFile(folder)).entryInfoList({"*.onnx"}))
                    files.append(file.filePath());
        for (const QString& file : files) {
            const Model raw = readModel(file.toStdString());
            QCOMPARE(unlikeRepeatIn(raw), "");
            QVERIFY2(everyFoldingIsAcyclic(raw) && everyFoldingIsAcyclic(fused(raw)), qPrintable(file));
        }
    }
};

const Suite<OverviewTest> overviewTest;

} // namespace fuselens::tests

#include "overview_test.moc"
