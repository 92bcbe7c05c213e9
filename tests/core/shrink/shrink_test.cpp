// The search for the form of each layer, and its budgets.
#include "core/run/samples/samples.h"
#include "core/shrink/search/budgets.h"
#include "tests/support/shrinking.h"

#include <QRegularExpression>

#include <algorithm>
#include <cmath>
#include <utility>

namespace fuselens::tests {
namespace {

/// Its output counts as class scores.
Model sixProducts() {
    std::string weights;
    std::string nodes = "h0 = Neg(x) ";
    for (int layer = 0; layer < 6; ++layer) {
        weights += weightsText(formatted("w{}", layer), {64, 64}, [](std::size_t) { return 0.8; }) + ", ";
        nodes += formatted("h{} = MatMul(h{}, w{}) ", layer + 1, layer, layer);
    }
    return modelOf(
        formatted("g (float[64, 64] x) => (float[64, 64] logits) <{}float unused = {{0}}> {{ {} logits = Neg(h6) }}",
                  weights, nodes));
}

} // namespace

class ShrinkTest : public QObject {
    Q_OBJECT

private slots:
    void whatLiesBehindAMuteOutputIsMeasured_data() {
        QTest::addColumn<QString>("output");
        QTest::addColumn<QString>("nodes");
        QTest::newRow("masked logits") << "float[16, 32] y"
                                       << "k = Constant <value_float = -100.0> () low = Less(x, x) odd = Trilu(low) "
                                          "all = Not(odd) shown = Trilu(all) y = Where(shown, h, k)";
        QTest::newRow("a sequence") << "seq(float[16, 32]) y" << "y = SequenceConstruct(h)";
        QTest::newRow("a label that never changes")
            << "bool[16, 32] y" << "k = Constant <value_float = 1e3> () y = Less(h, k)";
        QTest::newRow("no detection")
            << "float[?] y"
            << "k = Constant <value_float = 1e3> () found = Greater(h, k) at = NonZero(found) "
               "rows = Transpose(at) y = GatherND(h, rows)";
    }

    void whatLiesBehindAMuteOutputIsMeasured() {
        QFETCH(QString, output);
        QFETCH(QString, nodes);
        const auto endingIn = [](const QString& declared, const QString& last) {
            return modelOf(QString("g (float[16, 32] x) => (%1) <%2> { h = MatMul(x, w) %3 }")
                               .arg(declared, qt(weightsText("w", {32, 32})), last)
                               .toStdString());
        };
        const auto lossOf = [](const Model& model) {
            return 1 - searched(model, within("int4", 0.9)).cosine().value();
        };
        const Model model = endingIn(output, nodes);
        const double share = lossOf(model) / lossOf(endingIn("float[16, 32] y", "y = Neg(h)"));
        QVERIFY2(share > 0.7 && share < 1.4, qPrintable(QString::number(share)));
        QVERIFY(!searched(model, within("int4", 0.9999)).edit);
    }

    void laterChecksSayWhatShrinkingHasCost() {
        const EditSession session = sessionAfter(
            layersWith(1, 0), R"({"edit": "shrink", "to": "int4"}, {"edit": "rename", "from": "y", "to": "z"})");
        QVERIFY(session.verify().check.cosine < 0.9999);
        QString stages;
        const Progress progress{[&](std::string_view stage, auto... /*counts*/) { stages += qt(std::string(stage)); }};
        const CheckedExport result = session.exportTo(scratchFile("out.onnx"), {.file = {.progress = progress}});
        VERIFY_CONTAINS(stages, "Running both models (2 of ");
        QVERIFY(result.wholeModel.cosine < 0.9999 && result.wholeModel.cosine > 0.9);
        QCOMPARE(result.wholeModel.answer, CheckResult::Answer::Differs);
        QCOMPARE(result.asShrunk.value().answer, CheckResult::Answer::Same);
    }

    void aThinMatrixDoesNotGrow() {
        const Model thin = modelOf(formatted("g (float[4, 1] x) => (float[4, 512] y) <{}> {{ y = MatMul(x, w) }}",
                                             weightsText("w", {1, 512})));
        for (const char* precision : {"int8", "int4"}) {
            const Shrinking found = searched(thin, within(precision, 0.5));
            QCOMPARE(formsIn(found), "float16-weights");
            QCOMPARE_LT(found.fileBytes, std::filesystem::file_size(exported(thin, thin).source().path));
        }
    }

    void anOutputOfOneNumberHasABudgetToo() {
        const Model model = modelOf(formatted("g (float[1, 256] x) => (float[1, 1] y) <{}> {{ y = MatMul(x, w) }}",
                                              weightsText("w", {256, 1})));
        QVERIFY(!searched(model, within("int4", 0.99999)).edit);
    }

    void whatStaysIsListedWithItsReason_data() {
        QTest::addColumn<QString>("graph");
        QTest::addColumn<QString>("reason");
        const std::string square = weightsText("w", {32, 32});
        const auto row = [](const char* reason, const std::string& graph) {
            QTest::newRow(reason) << qt(graph) << reason;
        };
        row("“other” reads its weights",
            formatted(
                "g (float[16, 32] x) => (float[16, 32] y, float[32, 32] z) <{}> {{ y = MatMul(x, w) m = ReduceMax(x) "
                "[other] z = Mul(w, m) }}",
                square));
        row("also an input",
            formatted("g (float[16, 32] x, float[32, 32] w) => (float[16, 32] y) <{}> {{ y = MatMul(x, w) }}", square));
        row("fewer than 256",
            formatted("g (float[4, 8] x) => (float[4, 8] y) <{}> {{ y = MatMul(x, w) }}", weightsText("w", {8, 8})));
        row("are float64", formatted("g (double[16, 32] x) => (double[16, 32] y) <{}> {{ y = MatMul(x, w) }}",
                                     replaced(square, "float", "double")));
        row("anything to compute",
            formatted(
                "g (float[16, 32] x) => (float[16, 32] y) <{}> {{ s = ReduceSum <keepdims = 0> (x) c = Less(s, s) y = "
                "If(c) <then_branch = t () => (float[16, 32] a) {{ a = MatMul(x, w) }}, else_branch = e () => "
                "(float[16, 32] b) {{ b = Neg(x) }}> }}",
                square));
    }

    void whatStaysIsListedWithItsReason() {
        QFETCH(QString, graph);
        QFETCH(QString, reason);
        const Shrinking found = searched(modelOf(graph.toStdString()), within("int8", 0.5));
        QVERIFY(!found.isMet && !found.edit);
        VERIFY_CONTAINS(qt(found.kept().at(0).reason), reason);
    }

    void theSensitiveLayerTakesTheNextForm() {
        const Model model = layersWith(1000, 1);
        const Shrinking found = searched(model, within("int8", 0.998));
        QVERIFY2(formsIn(found).startsWith("int8 int8 ") && formsIn(found).endsWith(" int8"),
                 qPrintable(formsIn(found)));
        VERIFY_CONTAINS(qt(found.parts.at(2).reason), "in int8 it would cause");
        QVERIFY(found.parts.at(2).isLowered);
        QCOMPARE_GT(cosineBetween(model, shrunk(model, found)), 0.997);
    }

    /// 60 layers are too many for a run each. Their results are added up with known factors.
    void sharesOfTheErrorAreFoundInFewRuns() {
        constexpr int layers = 60;
        const auto factorOf = [](int layer) { return layer % 20 == 7 ? 6.0 : 1.0; };
        std::string weights;
        std::string nodes;
        std::string terms;
        for (int layer = 0; layer < layers; ++layer) {
            weights += formatted("{}, float f{} = {{{}}}, ", weightsText(formatted("w{}", layer), {32, 64}), layer,
                                 factorOf(layer));
            nodes += formatted("p{0} = MatMul(x, w{0}) t{0} = Mul(p{0}, f{0}) ", layer);
            terms += formatted("{}t{}", layer > 0 ? ", " : "", layer);
        }
        const Model model =
            modelOf(formatted("g (float[64, 32] x) => (float[64, 64] y) <{}float unused = {{0}}> {{ {} y = Sum({}) }}",
                              weights, nodes, terms));
        const Shrinking found = searched(model, within("int4", 0.9));
        for (const auto [layer, part] : std::views::enumerate(found.parts)) {
            const double expected = std::pow(factorOf(static_cast<int>(layer)), 2) / (57 + 3 * 36);
            QVERIFY2(part.share < 3 * expected && part.share > (expected > 0.1 ? 0.7 * expected : 0),
                     formatted("layer {} has {}", layer, *part.share).c_str());
        }
        QCOMPARE(found.parts.size(), layers);
    }

    void aSizeIsFilledAndNeverPassed() {
        const Model model = sixProducts();
        double lastCosine = 0;
        for (const std::uint64_t limit : {17'000, 23'000, 32'000, 60'000}) {
            const Shrinking found = searched(model, {.maxBytes = limit, .fileName = "out.onnx"});
            const std::uint64_t size = std::filesystem::file_size(shrunk(model, found).source().path);
            QVERIFY2(size <= limit && size > limit - 8500, std::to_string(size).c_str());
            QCOMPARE_GT(*found.cosine(), std::exchange(lastCosine, *found.cosine()));
        }
        const Shrinking tooSmall = searched(model, {.maxBytes = 5000});
        QVERIFY(!tooSmall.isMet);
        VERIFY_CONTAINS(qt(tooSmall.summary()), "which is more than 5 kB");
        const Shrinking roomy = searched(model, {.maxBytes = 1'000'000});
        QVERIFY(roomy.isMet && !roomy.edit);
        QVERIFY(!searched(model, {.budgets = {{Measure::Snr, 50}}, .maxBytes = 20'000}).isMet);
    }

    void sizesAreReadAsUsersTypeThem() {
        for (const char* text : {"105MB", "105 mb", " 0.105GB ", "105e6", "105000k"})
            QCOMPARE(parseByteSize(text), 105'000'000);
        QCOMPARE(parseByteSize("2MiB"), 2 << 20);
        for (const char* text : {"", "MB", "-1MB", "1,5MB", "5 apples", "nan", "1e30"})
            QVERIFY2(!parseByteSize(text), text);
    }

    void eachBudgetHoldsOnUnseenInputs_data() {
        QTest::addColumn<int>("measure");
        QTest::addColumn<double>("limit");
        QTest::newRow("first choices") << static_cast<int>(Measure::Top1) << 0.93;
        QTest::newRow("divergence") << static_cast<int>(Measure::Kl) << 0.02;
        QTest::newRow("cosine") << static_cast<int>(Measure::Cosine) << 0.995;
        QTest::newRow("noise") << static_cast<int>(Measure::Snr) << 20.0;
    }

    void eachBudgetHoldsOnUnseenInputs() {
        QFETCH(int, measure);
        QFETCH(double, limit);
        const Model model = sixProducts();
        const Budgets budgets{{static_cast<Measure>(measure), limit}};
        const std::vector<Feed> sets = setsOf({64, 64}, 64);
        const Shrinking found = searched(model, {.budgets = budgets, .run = {.inputs = sets}});
        QVERIFY2(formsIn(found).contains("int8") && !formsIn(found).contains("float"), qPrintable(formsIn(found)));
        const Quality unseen =
            Quality::of(model, shrunk(model, found, sets), {.inputs = setsOf({64, 64}, 16, 100)}, budgets);
        QVERIFY2(excessOf(unseen, budgets, false) <= 1, unseen.figuresText().c_str());
    }

    void aCacheIsListedBesideTheScoresOnlyWhereItMissesABudget() {
        Quality quality{.figures = {{"logits", Measure::Top1, 1}}, .budgets = {{Measure::Cosine, 0.99}}};
        for (int layer = 0; layer < 6; ++layer)
            quality.figures.emplace_back(formatted("present.{}", layer), Measure::Cosine, layer == 3 ? 0.9 : 1);
        const QStringList lines = qt(quality.figuresText()).split('\n');
        QCOMPARE(lines.filter(QRegularExpression("^  \\S")),
                 (QStringList{"  logits", "  present.3", "  … and 5 outputs more"}));
    }

    void classScoresGetALimitOnTheirDivergence() {
        const Shrinking found = searched(sixProducts(), {.run = {.inputs = setsOf({64, 64}, 4)}});
        QCOMPARE(found.budgets, (Budgets{{Measure::Kl, 0.01}, {Measure::Cosine, 0.99}}));
        QCOMPARE(searched(layersWith(1, 0), {}).budgets, (Budgets{{Measure::Cosine, 0.99}}));
    }

    void keepingAllFirstChoicesLeavesRoomForACheaperMix() {
        const auto excessAt = [](double share) {
            return excessOf({.figures = {{"logits", Measure::Top1, share, {}, 25}}}, {{Measure::Top1, 0.9}}, true);
        };
        QCOMPARE(excessAt(1), 0);
        QCOMPARE_GT(excessAt(0.96), 1);
    }

    void tooFewSamplesSayHowManyAreNeeded() {
        const Shrinking found =
            searched(sixProducts(), {.budgets = {{Measure::Top1, 0.99}}, .run = {.inputs = setsOf({64, 64}, 4)}});
        QCOMPARE(qt(found.weakness()),
                 "it takes 1072 samples, with 268 of them held out, to show 99% of first choices kept");
    }

    void nothingFitsAnImpossibleBudget() {
        const Model model = layersWith(1, 0);
        QVERIFY(!searched(model, within("int4", 0.9999999)).edit);
        ShrinkOptions options = within("int4", 0.9);
        options.nodes = {producerOf(model, "c")};
        QCOMPARE(searched(model, options).lowered(), options.nodes);
    }

    void aPinnedLayerKeepsItsFormAndTheOthersAdapt() {
        const Model model = sixProducts();
        Shrinker shrinker(model, *Registry::builtIn()->target(Target::cpu), within("int4", 0.99));
        const Shrinking free = shrinker.find();
        const auto low = std::ranges::find(free.parts, "int4", &Shrinking::Part::form);
        const Shrinking pinned = shrinker.find({{low->nodes.front(), "float32"}}, {});
        const Shrinking::Part& part = pinned.parts.at(low - free.parts.begin());
        QVERIFY(part.reason == "it is pinned" && part.form == "float32" && part.share == 0);
        QVERIFY(pinned.fileBytes > free.fileBytes && pinned.cosine() >= 0.99);
        VERIFY_CONTAINS(errorOf([&] { shrinker.find({{low->nodes.front(), "int3"}}, {}); }), "can be pinned to int4, ");
    }

    void aRecipeGivesTheSameFileFromTheSameSamples() {
        const Model model = fused(readModel(bert));
        const std::vector<Feed> sets = samplesFor(model, {}, 6);
        const Shrinking found = searched(model, within("", 0.9999, sets));
        EditSession session(Revision{model});
        session.perform(*found.edit);
        const std::string first = bytesOf(provenExportOf(session).source().path);
        QVERIFY(first == bytesOf(shrunk(model, found, sets).source().path));
        VERIFY_CONTAINS(errorOf([&] { shrunk(model, found); }), "so give those again");
    }

    void theBarOnlyMovesOnAndCancelWorksThroughout() {
        const Model model = layersWith(1000, 1);
        ShrinkOptions options = within("", 0.9999, setsOf({16, 32}, 4));
        std::vector<double> shares;
        options.run.progress = {[&](std::string_view /*stage*/, std::uint64_t done, std::uint64_t total) {
            shares.push_back(static_cast<double>(done) / static_cast<double>(total));
        }};
        searched(model, options);
        QVERIFY(std::ranges::is_sorted(shares) && shares.back() > 0.9);
        for (const double stop : {0.05, 0.3, 0.6, 0.8}) {
            options.run.progress = {[stop](std::string_view /*stage*/, std::uint64_t done, std::uint64_t total) {
                if (static_cast<double>(done) > stop * static_cast<double>(total))
                    throw Cancelled();
            }};
            QVERIFY_THROWS_EXCEPTION(Cancelled, searched(model, options));
        }
    }

    /// The inputs of so many layers are too many for one stage, and the first result is read in all of them.
    void aModelOfSeveralStagesIsCalibrated() {
        std::string weights = "float unused = {0}";
        std::string nodes = "h0 = Neg(x) ";
        for (int layer = 0; layer < 60; ++layer) {
            weights += ", " + weightsText(formatted("w{}", layer), {32, 32, 1, 1}, [](std::size_t) { return 0.5; });
            nodes += formatted("c{0} = Conv(h{0}, w{0}) t{0} = Tanh(c{0}) h{1} = Add(t{0}, h0) ", layer, layer + 1);
        }
        const Model model = modelOf(
            formatted("g (float[1, 32, 4, 4] x) => (float[1, 32, 4, 4] y) <{}> {{ {} y = Neg(h60) }}", weights, nodes));
        const std::vector<Feed> sets = setsOf({1, 32, 4, 4}, 8);
        const Model result = shrunk(model, searched(model, within("int8", 0.99, sets)), sets);
        QCOMPARE(countOf(result, "QuantizeLinear"), 120);
        QCOMPARE_GT(cosineBetween(model, result, setsOf({1, 32, 4, 4}, 1, 50).front()), 0.995);
    }

    /// As in a speech synthesiser, one layer predicts how long the output is.
    void aLayerThatDecidesASizeDoesNotHideTheOthers() {
        const Model model = modelOf(formatted(
            R"(g (float[16, 64] x) => (float[?, 64] y) <{}, {}, {}, float many = {{300}}, int64[1] zero = {{0}}, int64[1] one = {{1}}> {{
            [length] d = MatMul(x, u) a = Abs(d) s = ReduceMax <keepdims = 0> (a) f = Mul(s, many) n = Cast <to = 7> (f)
            end = Reshape(n, one) h = MatMul(x, v) p = MatMul(h, w) r = Tile(p, repeats) y = Slice(r, zero, end) }})",
            weightsText("u", {64, 64}), weightsText("v", {64, 64}),
            weightsText("w", {64, 64}) + ", int64[2] repeats = {200, 1}"));
        const Shrinking found = searched(model, within("int4", 0.95, setsOf({16, 64}, 8)));
        QVERIFY2(formsIn(found).startsWith("float") && formsIn(found).endsWith(" int4 int4"),
                 qPrintable(formsIn(found)));
    }

    void layersInFunctionsAreFoundOnceThoseAreInlined() {
        const Model model = readModel(
            writeFile(scratchFile("calls.onnxtxt"), formatted(R"(<ir_version: 9, opset_import: ["": 17, "own": 1]>
                g (float[4, 32] x) => (float[4, 32] y) <{}> {{ y = own.Dense(x, w) }}
                <domain: "own", opset_import: ["": 17]> Dense (a, m) => (b) {{ p = MatMul(a, m) b = Tanh(p) }})",
                                                              weightsText("w", {32, 32}))));
        Model inlined = model;
        for (const Edit& edit : editsBeforeShrinking(model))
            edit.applyTo(inlined);
        QCOMPARE(formsIn(searched(inlined, within("int8"))), "int8");
    }

    void aTableThatIsAlsoStoredTransposedBecomesOneLayer() {
        const std::vector<double> numbers = normalNumbers(40 * 32UZ, 1, 1);
        std::vector<double> transposed;
        for (std::size_t index = 0; index < numbers.size(); ++index)
            transposed.push_back(numbers[index % 40 * 32 + index / 40]);
        const auto decoderWith = [&](const std::vector<double>& scorer) {
            const auto text = [](double number) { return formatted("{:.3f}", number); };
            return modelOf(formatted(
                "g (int64[8] ids) => (float[8, 40] y) <float[40, 32] table = {{{}}}, float[32, 40] w = {{{}}}> "
                "{{ e = Gather(table, ids) t = Tanh(e) y = MatMul(t, w) }}",
                joined(numbers, ",", text), joined(scorer, ",", text)));
        };
        EditSession session(Revision{decoderWith(transposed)});
        session.perform(editsBeforeShrinking(session.model()).at(0));
        QCOMPARE(Parameters::of(provenExportOf(session)).count, 40 * 32);
        QCOMPARE(searched(fused(session.model()), within("int8", 0.9)).parts.size(), 1);
        transposed.back() += 0.01;
        QVERIFY(editsBeforeShrinking(decoderWith(transposed)).empty());
    }

    void stackTracesAreDroppedFirstAndModulesStay() {
        const Model original = fused(readModel(projectFile("tests/models/zoo/llama-dynamo-op18.onnx")));
        Model model = original;
        editsBeforeShrinking(original).at(0).applyTo(model);
        const std::string bytes = bytesOf(exported(model, original).source().path);
        QVERIFY(!bytes.contains("pkg.torch.onnx.fx_node") && !bytes.contains("stack_trace") &&
                bytes.contains("name_scopes"));
    }
};

const Suite<ShrinkTest> shrinkTest;

} // namespace fuselens::tests

#include "shrink_test.moc"
