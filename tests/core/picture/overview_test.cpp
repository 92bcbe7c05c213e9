// The overview is true: its repeats are alike, its folds make no cycle, and every value that is read has a wire.
// FUSELENS_MODELS=A:B tries other models.
#include "core/model/proto/schema.h"
#include "core/picture/outline/outline.h"
#include "core/picture/outline/structure.h"
#include "core/picture/outline/wording.h"
#include "core/shrink/shrink_edit.h"
#include "tests/support/models.h"
#include "tests/support/overview.h"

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

/// The operator of each card, with the precision of a quantized layer, and "▸" if it is folded.
QString cardsOf(const Outline& outline) {
    QStringList cards;
    for (int item = 0; item < outline.diagram().size(); ++item)
        if (const NodeId node = outline[item].node)
            cards.append(qt((outline[item].kind == Outline::Item::Kind::Fold ? "▸" : "") +
                            outline.model()[outline.grouping().layers().mainOf(node)].op + " " +
                            outline.grouping().layers().formatOf(node))
                             .trimmed());
    return cards.join(", ");
}

/// With every node that can take the precision, or with every `step`th of those.
Model lowered(Model model, const char* name, int step = 1) {
    edits::Shrink edit{.to = name, .scales = "float16"};
    if (std::vector<KeptNode> kept; !std::ranges::contains(precisionNames, edit.to)) {
        edit.to.clear();
        for (const std::vector<Layer> layers = layersOf(model, kept);
             const Layer& layer : layers | std::views::stride(step))
            if (const Form& form = Form::named(name); !form.takes || form.takes(model, layer)) {
                edit.weights.push_back(Place::of(model, layer.weights));
                edit.forms.push_back(form.name);
            }
    }
    Edit(edit).applyTo(model);
    return model;
}

/// The sorted names of the overview's cards. A node or a quantized layer is just "node".
QStringList overviewCardsOf(const Model& model) {
    const Outline outline = overviewOf(model, Folding::Base::Repeats);
    QStringList titles;
    for (int item = 0; item < outline.diagram().size(); ++item)
        if (outline[item].node) {
            const Grouping::Group& group = outline.grouping()[outline[item].group];
            titles.append(group.isFolded && !group.layer ? qt(group.title).section(" · ", 0, 0) : "node");
        }
    titles.sort();
    return titles;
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

    void attentionToAnotherInputIsNoRepeatOfSelfAttention() {
        const auto blocksWithKeysFrom = [](const std::string& source) {
            return foldTitlesOf(overviewOf(modelOf(R"(g (float[2, 2] x, float[2, 2] memory) => (float[2, 2] y)
                <float[2, 2] w = {1, 2, 3, 4}> {
                ["/l.0/n"] n0 = Tanh(x) ["/l.0/k"] k0 = MatMul(n0, w) ["/l.0/s"] a = Mul(n0, k0)
                ["/l.1/n"] n1 = Tanh(a) ["/l.1/k"] k1 = MatMul()" +
                                                   source + R"(, w) ["/l.1/s"] y = Mul(n1, k1) })")));
        };
        QCOMPARE(blocksWithKeysFrom("n1"), QStringList{"l.* ×2"});
        QCOMPARE(blocksWithKeysFrom("memory").size(), 2);
    }

    void aNodeWithSeveralNamesLiesInTheModuleOfTheFirst() {
        QCOMPARE(foldTitlesOf(overviewOf(chainOfModules({"a/x;b Relu", "a/y;c Neg", "d/x;b Abs", "d Exp"}))).join(" "),
                 "a d");
    }

    void newNodesKeepTheMetadataOfWhatTheyReplace() {
        const Model raw = readModel(projectFile("tests/models/zoo/llama-dynamo-op18.onnx"));
        const auto countWithoutScopes = [](const Model& model) {
            return std::ranges::count_if(
                model.nodes(), [&](NodeId id) { return metadataOf(model[id], "pkg.torch.onnx.name_scopes").empty(); });
        };
        for (const Model& changed : {fused(raw), lowered(raw, "int8"), lowered(raw, "float16")}) {
            const Model written = exported(changed, raw);
            QVERIFY(written.operatorCounts() != raw.operatorCounts());
            QCOMPARE(countWithoutScopes(written), countWithoutScopes(raw));
        }
    }

    void quantizingLeavesTheOverviewAsItWas() {
        for (const Path& file : {bert, projectFile("tests/models/zoo/llama-dynamo-op18.onnx")})
            for (const Model raw = readModel(file); const Model& model : {raw, fused(raw)})
                for (const Model& shrunk : {lowered(model, "int8"), lowered(model, "int4"),
                                            lowered(model, "int8-blocks", 3), lowered(model, "int4-weights")}) {
                    QCOMPARE_LT(Parameters::of(shrunk).bytes, Parameters::of(model).bytes);
                    QCOMPARE(overviewCardsOf(shrunk), overviewCardsOf(model));
                    QCOMPARE(overviewCardsOf(exported(shrunk, raw)), overviewCardsOf(model));
                    QVERIFY(everyFoldingIsAcyclic(shrunk));
                }
    }

    void layersThatShareAQuantizerDoNotFeedEachOther() {
        const Model model = modelOf(R"(g (float[1, 2] x) => (float[1, 2] y)
            <int8[2, 2] w = {1, 2, 3, 4}, float[2] ws = {0.5, 0.25}, float[2] bias = {1, 2}> {
            codes, scale, zero = DynamicQuantizeLinear(x)
            s1 = Mul(scale, ws) p1 = MatMulInteger(codes, w, zero) f1 = Cast<to = 1>(p1) m1 = Mul(f1, s1) q = Add(bias, m1)
            s2 = Mul(scale, ws) p2 = MatMulInteger(codes, w, zero) f2 = Cast<to = 1>(p2) k = Mul(f2, s2)
            y = Add(q, k) })");
        const Outline outline(model, {});
        QCOMPARE(cardsOf(outline), "▸MatMulInteger int8, ▸MatMulInteger int8, Add");
        QCOMPARE(outline.diagram()[outline.itemOf(valueNamed(model, "x"))].outgoing.size(), 2);
        const int query = outline.itemOf(valueNamed(model, "q"));
        QCOMPARE(outline.diagram()[query].outgoing.size(), 1);
        const Parameters weights = parametersOf(model, outline.nodesOf(query), outline.grouping().layers());
        QCOMPARE(weights.count, 4 + 2);
        QCOMPARE(weights.bytes, 4 + 8 + 8);
        QCOMPARE(Outline(model, {.details = {.quantisedNodes = true}}).diagram().size(), 11 + 2);
        QCOMPARE(Outline(model, Viewpoint().toggled(*outline.handleOf(query))).diagram().size(), 6 + 2 + 2);
    }

    void eachFormOfAQuantizedLayerIsOneCard() {
        const auto cards = [](const std::string& nodes) {
            return cardsOf(Outline(modelOf(R"(g (float[1, 1, 2, 2] x, int64[1] i) => (float[a, b, c, d] y)
                <int8[1, 1, 1, 1] w = {3}, uint8[2, 2] table = {1, 2, 3, 4}, float s = {0.5}, int8 z = {0},
                 float[1] bias = {1}, int64[4] rows = {1, -1, 1, 1}> {)" +
                                           nodes + "}"),
                                   {}));
        };
        QCOMPARE(
            cards(
                "c, cs, cz = DynamicQuantizeLinear(x) b = Reshape(bias, rows) t = Mul(cs, s) p = ConvInteger(c, w, cz) "
                "f = Cast<to = 1>(p) m = Mul(f, t) a = Add(m, b) y = Relu(a)"),
            "▸ConvInteger int8, Relu");
        QCOMPARE(cards("q = QuantizeLinear(x, s, z) d = DequantizeLinear(q, s, z) k = DequantizeLinear(w, s, z) "
                       "c = Conv(d, k) q2 = QuantizeLinear(c, s, z) d2 = DequantizeLinear(q2, s, z) "
                       "g = Sigmoid(d2) q3 = QuantizeLinear(g, s, z) d3 = DequantizeLinear(q3, s, z) y = Neg(d3)"),
                 "▸Conv int8, ▸Sigmoid int8, Neg");
        QCOMPARE(
            cards("q = QuantizeLinear(x, s, z) c = QLinearConv(q, s, z, w, s, z, s, z) y = DequantizeLinear(c, s, z)"),
            "▸QLinearConv int8");
        QCOMPARE(cards("g = Gather(table, i) d = DequantizeLinear(g, s) y = Add(x, d)"), "▸Gather int8, Add");
        QCOMPARE(cards("q = QuantizeLinear(x, s, z) d = DequantizeLinear(q, s, z) y = Neg(d)"),
                 "▸QuantizeLinear int8, Neg");
        // A mask of bytes is no layer.
        QCOMPARE(cards("g = Gather(table, i) m = Cast<to = 9>(g) y = Where(m, x, s)"), "Gather, Cast, Where");
        VERIFY_CONTAINS(cardsOf(Outline(lowered(readModel(bert), "int4"), {})), "MatMulNBits int4");
    }

    void longNamesOfSizesAreShortenedUnlessThatConfusesThem() {
        const auto shortened = [](const std::string& sizes) {
            const Model model = modelOf("g (float[" + sizes + "] x) => (float[a, b] y) { y = Neg(x) }");
            return qt(SizeNames(model).abbreviate(shapeText(*model[valueNamed(model, "x")].facts.shape)));
        };
        QCOMPARE(shortened("p2o_DynamicDimension_1, p2o_DynamicDimension_12"), "d1×d12");
        QCOMPARE(shortened("batch_size, number_of_detected_boxes"), "batch×number_of_de…");
        QCOMPARE(shortened("a_long_first_name_1, a_long_other_name_1"), "a_long_first_name_1×a_long_other_name_1");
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
