#include "core/compare/compare_models.h"
#include "core/compare/diff/difference.h"
#include "core/compare/match_checker.h"
#include "tests/support/models.h"

#include <thread>

namespace fuselens::tests {
namespace {

const std::string chain = R"(g (float[batch, seq] x) => (float[batch, seq] y) <float k = {2}> {
    a = Sin(x)
    b = Mul(a, k)
    c = Cos(b)
    y = Neg(c) })";

CheckResult::Answer answerFor(const std::string& text, const std::string& from, const std::string& to,
                              const ComparisonOptions& options = {}) {
    return compareModels(modelOf(text), modelOf(replaced(text, from, to)), options).check.answer;
}

/// Ends the graph with so many nodes from `z` to `y` that each model gets a process of its own.
Model lengthened(std::string graph) {
    graph += " z0 = Neg(z)";
    for (int i = 1; i < 100; ++i)
        graph += std::format(" z{} = Neg(z{})", i, i - 1);
    return modelOf(graph + " y = Neg(z99) }");
}

/// It needs `megabytes` whatever its input, and for long enough to be noticed.
Model needingMemory(int megabytes) {
    return lengthened(std::format(R"(g (float[1] x) => (float[1] y) <int64[2] rest = {{{}, 125000}}> {{
        one = Shape(x) size = Concat <axis = 0> (one, rest) all = Expand(x, size)
        a = Sin(all) b = Sin(a) c = Sin(b) d = Sin(c) e = Sin(d) m = ReduceMax <keepdims = 0> (e) z = Add(x, m))",
                                  megabytes));
}

} // namespace

class ComparisonTest : public QObject {
    Q_OBJECT

private slots:
    void runsAtSeveralSetsOfSizes() {
        const Comparison comparison = compareModels(modelOf(chain), modelOf(chain), {{.dims = {{"batch", 4}}}});
        QCOMPARE(comparison.check.answer, CheckResult::Answer::Same);
        QCOMPARE_GT(comparison.rounds.size(), 2);
        QCOMPARE(comparison.rounds[1].sizes.at("batch"), 4);
        QCOMPARE_NE(comparison.rounds[0].sizes.at("seq"), comparison.rounds[1].sizes.at("seq"));
    }

    void namesTheFirstValueThatDiverges() {
        const Model second = modelOf(replaced(chain, "{2}", "{2.1}"));
        const Comparison comparison = compareModels(modelOf(chain), second);
        QCOMPARE(comparison.check.answer, CheckResult::Answer::Differs);
        QCOMPARE(second[comparison.firstDivergence].name, "b");
    }

    void aSecondModelThatPassesALimitOnALaterInputIsNotTheSame() {
        const std::string text = R"(g (float[seq] x) => (float[seq] y) <int64[1] depth = {DEPTH}> {
            n = Shape(x) cube = Concat <axis = 0> (n, n, n, depth) zeros = ConstantOfShape(cube)
            nothing = ReduceMax <keepdims = 0> (zeros) y = Add(x, nothing) })";
        const Model second = modelOf(replaced(text, "DEPTH", "64"));
        const Comparison comparison =
            compareModels(modelOf(replaced(text, "DEPTH", "1")), second, {{.runtime = {.memory = 400'000'000}}});
        QCOMPARE(comparison.check.answer, CheckResult::Answer::NotChecked);
        VERIFY_CONTAINS(qt(comparison.summary(second)), "but then ONNX Runtime needs more than 400 MB");
    }

    void eitherModelMayTakeAllOfTheMemoryLimit() {
#if __has_feature(address_sanitizer)
        QSKIP("the sanitizer's own memory would count against the limit");
#endif
        const ComparisonOptions options{.run = {.inputs = {{{"x", Tensor::of(ElementType::Float32, {1}, {1})}}},
                                                .runtime = {.memory = 300'000'000}},
                                        .searches = false};
        const Model small = needingMemory(1);
        const Model large = needingMemory(180);
        QCOMPARE(compareModels(small, large, options).check.answer, CheckResult::Answer::Same);
        QCOMPARE(compareModels(large, small, options).check.answer, CheckResult::Answer::Same);
        VERIFY_CONTAINS(errorOf([&] { compareModels(small, needingMemory(800), options); }), "more than 300 MB");
    }

    void aSecondModelThatNeverEndsCanBeCancelled() {
        const std::string text = R"(g (float[2] x) => (float[2] y) <int64 rounds = {ROUNDS}> {
            z = Loop(rounds, "", x) <body = b (int64 i, bool go, float[2] sum) => (bool on, float[2] next) {
                on = Identity(go) next = Neg(sum) }>)";
        int reports = 0;
        const Progress impatient{[&, own = std::this_thread::get_id()](std::string_view stage, auto... /*counts*/) {
            QCOMPARE(std::this_thread::get_id(), own);
            if (stage == "Running both models" && ++reports == 10)
                throw Cancelled();
        }};
        QVERIFY_THROWS_EXCEPTION(Cancelled, compareModels(lengthened(replaced(text, "ROUNDS", "2")),
                                                          lengthened(replaced(text, "ROUNDS", "1000000000000")),
                                                          {{.progress = impatient}}));
    }

    void anExportGetsSmallerPicturesOnlyIfTheyShowTheSame_data() {
        QTest::addColumn<QString>("nodes");
        QTest::addColumn<int>("height");
        QTest::newRow("in proportion") << "y = MaxPool <kernel_shape = [8, 8], strides = [8, 8]> (x)" << 24;
        QTest::newRow("down to 1") << "y = MaxPool <kernel_shape = [1, 1], strides = [1, 16]> (x)" << 48;
        QTest::newRow("cut off") << "y = Slice(x, zero, bound, two)" << 48;
        QTest::newRow("compared")
            << "h = Shape <start = 2, end = 3> (x) b = Less(h, bound) n = Neg(x) y = Where(b, x, n)" << 48;
    }

    void anExportGetsSmallerPicturesOnlyIfTheyShowTheSame() {
        QFETCH(QString, nodes);
        QFETCH(int, height);
        const Model model = modelOf(std::format(R"(g (float[1, 1, height, width] x) => (float[1, 1, ?, ?] y)
            <int64[1] zero = {{0}}, int64[1] bound = {{40}}, int64[1] two = {{2}}> {{ {} }})",
                                                nodes.toStdString()));
        const auto tallest = [&](bool searches) {
            const auto heightOf = [](const Comparison::Round& round) { return round.sizes.at("height"); };
            const Comparison comparison = compareModels(model, model, {.searches = searches});
            return std::ranges::max(comparison.rounds | std::views::transform(heightOf));
        };
        QCOMPARE(tallest(false), height);
        QCOMPARE(tallest(true), 48);
    }

    void anExportThatMixesUpOrFixesTheSidesDiffers() {
        const std::string text = R"(g (float[1, 1, height, width] x) => (float[1, 1, ?, ?] y)
            <int64[1] zero = {0}, int64[1] two = {2}, int64[1] three = {3}, int64[1] usual = {16}, int64[1] more = {40}> {
            h = Shape <start = 2, end = 3> (x) w = Shape <start = 3> (x)
            rows = Slice(x, zero, h, two) y = Slice(rows, zero, w, three) })";
        for (const auto& [from, to] : {std::pair{"h, two", "w, two"},
                                       {"w, three", "h, three"},
                                       {"w, three", "usual, three"},
                                       {"h, two", "more, two"}})
            QCOMPARE(answerFor(text, from, to, {.searches = false}), CheckResult::Answer::Differs);
    }

    void padsMasksOnEitherSide() {
        const std::string text = R"(g (int64[n, s] attention_mask) => (int64[n] y) <int64 at = {AT}> {
            edge = Gather <axis = 1> (attention_mask, at)
            full = ReduceMax <axes = [1], keepdims = 0> (attention_mask)
            y = Identity(edge) })";
        for (const char* end : {"0", "-1"})
            QCOMPARE(answerFor(replaced(text, "AT", end), "Identity(edge)", "Identity(full)"),
                     CheckResult::Answer::Differs);
    }

    void takesBothBranches() {
        const std::string text = R"(g (bool flag, float[n] x) => (float[n] y) {
            y = If (flag) <then_branch = t () => (float[n] p) { p = Sin(x) },
                           else_branch = f () => (float[n] q) { q = Cos(x) }> })";
        QCOMPARE(answerFor(text, "Sin", "Abs"), CheckResult::Answer::Differs);
        QCOMPARE(answerFor(text, "Cos", "Abs"), CheckResult::Answer::Differs);
    }

    void tokenIdsCoverTheirTable() {
        const std::string text = R"(g (int64[n, s] ids) => (float[n, s] y) <float[4] table = {1, 2, 3, 4}> {
            y = Gather(table, ids) })";
        QCOMPARE(answerFor(text, "3, 4}", "3, 5}"), CheckResult::Answer::Differs);
        const Feed missing{{"ids", Tensor::of({0, 1, 2})->reshaped({1, 3})}};
        const Feed hitting{{"ids", Tensor::of({3})->reshaped({1, 1})}};
        QCOMPARE(answerFor(text, "3, 4}", "3, 5}", {{.inputs = {missing}}}), CheckResult::Answer::NotChecked);
        QCOMPARE(answerFor(text, "3, 4}", "3, 5}", {{.inputs = {missing, hitting}}}), CheckResult::Answer::Differs);
    }

    void aToleranceReplacesTheAllowance() {
        const std::string text = "g (float[n] x) => (float[n] y) <float k = {2}> { y = Mul(x, k) }";
        QCOMPARE(answerFor(text, "{2}", "{2.01}"), CheckResult::Answer::Differs);
        QCOMPARE(answerFor(text, "{2}", "{2.01}", {.tolerance = 0.01}), CheckResult::Answer::Same);
        QCOMPARE(answerFor(text, "{2}", "{2.00001}"), CheckResult::Answer::Same);
        QCOMPARE(answerFor(text, "{2}", "{2.00001}", {.tolerance = 0}), CheckResult::Answer::Differs);
    }

    void reportsTheFiguresOfEachOutput() {
        const std::string text = R"(g (float[n] x) => (float[n] y, float[n] z) <float k = {1}> {
            y = Mul(x, k)
            z = Sin(x) })";
        const Model second = modelOf(replaced(text, "{1}", "{-1}"));
        const Comparison comparison = compareModels(modelOf(text), second);
        const CheckResult& flipped = comparison.outputs.at(0).check;
        QCOMPARE(flipped.cosine.value(), -1.0);
        QCOMPARE(flipped.relativeError.value(), 2.0);
        QVERIFY(flipped.noise > 0 && flipped.noise < 1e-4);
        QCOMPARE(comparison.outputs.at(1).check.answer, CheckResult::Answer::Same);
        VERIFY_CONTAINS(qt(comparison.summary(second)), "relative error 2, cosine -1, noise ");
    }

    void sizesObeyWhatTheGraphDemands() {
        const Model model = modelOf(R"(g (float[n, channels, h, w] x) => (float[n, 1, h, w] y)
            <float[1, 3, 1, 1] k = {1, 2, 3}, float[4] scales = {1, 1, 8, 8}> {
            c = Conv(x, k)
            small = MaxPool <kernel_shape = [8, 8], strides = [8, 8]> (c)
            large = Resize(small, , scales)
            y = Add(c, large) })");
        const Comparison comparison = compareModels(model, model);
        QCOMPARE(comparison.check.answer, CheckResult::Answer::Same);
        for (const Comparison::Round& round : comparison.rounds)
            QVERIFY(round.sizes.at("channels") == 3 && round.sizes.at("h") % 8 == 0 && round.sizes.at("n") <= 4);
    }

    void aFaultOfTheOptimiserIsNoNoise() {
        // With its optimisations on, ONNX Runtime normalises only the last axis here.
        const std::string text = R"(g (float[1, 2, 2] a, float[1, 2, 2] b) => (float[1, 2, 2] y) <float[2] w = {1, 2}> {
            x = Add(a, b) n = LayerNormalization <axis = -2> (x, w, w) y = Tanh(n) })";
        QCOMPARE(compareModels(modelOf(text), modelOf(replaced(text, "Tanh", "Erf"))).check.answer,
                 CheckResult::Answer::Differs);
    }

    void aNoisyOutputIsTheSameOnlyIfEachDifferenceIs() {
        const std::string text = R"(g (float[64] x) => (float[64] y) <float big = {1e7}, float k = {1.702}> {
            s = Sigmoid(x) a = Mul(x, s) phase = Mul(a, big) y = Sin(phase) })";
        const Model model = modelOf(text);
        QCOMPARE(differences(model, fused(model)), "");
        QCOMPARE_NE(differences(model, modelOf(replaced(text, "s = Sigmoid(x)", "t = Mul(x, k) s = Sigmoid(t)"))), "");
    }

    void aNodeBetweenTwoChangesIsNotReplacedByItself() {
        const Model model = readModel(bert);
        for (const Difference::Entry& entry : Difference(model, exported(fused(model), model)).entries)
            QVERIFY2(entry.text != "Sub → Sub" && entry.text != "Mul → Mul", entry.place.c_str());
    }

    void theRoundingOfAMaskIsNoLargestDifference() {
        MatchChecker checker;
        Revision revision{readModel(bert), "onnx"};
        const Outcome outcome = perform(revision, applyAll(), &checker);
        QCOMPARE(outcome.applied.at("scales-in-a-row"), 1);
        QCOMPARE_LT(outcome.largestError, 1e-3);
    }

    void aBranchThatWasInlinedIsNoDifference() {
        const Model model = modelOf(R"(g (float[2, n] x) => (float[2, n] y) <int64 zero = {0}, int64 one = {1}> {
            shape = Shape(x) rows = Gather(shape, zero) hasRows = Cast <to = 9> (rows)
            y = If (hasRows) <else_branch = e () => (float[2, n] b) { b = Neg(x) }, then_branch = t () => (float[2, n] a) {
                width = Gather(shape, one) empty = Less(width, zero)
                a = If (empty) <then_branch = u () => (float[2, n] c) { c = Abs(x) },
                                else_branch = v () => (float[2, n] d) { d = Tanh(x) }> }> })");
        QCOMPARE(countOf(fused(model), "If"), 1);
        QCOMPARE(differences(model, exported(fused(model), model)), "");
    }

    void knownPairs_data() {
        QTest::addColumn<QStringList>("row");
        for (const QStringList& row : tableRows(projectFile("tests/models/pairs/pairs.tsv")))
            QTest::newRow(qPrintable(row.join(' '))) << row;
    }

    void knownPairs() {
        QFETCH(QStringList, row);
        const auto side = [&](char letter) {
            Path path = projectFile(std::format("tests/models/pairs/{}.{}.onnxtxt", row[0].toStdString(), letter));
            return readModel(exists(path) ? path : path.replace_extension("onnx"));
        };
        if (row[1] == "diff") {
            QCOMPARE(Difference(side('a'), side('b')).entries.empty(), row[2] == "none");
            return;
        }
        const QString answer = qt(std::string(nameOf(compareModels(side('a'), side('b')).check.answer)));
        if (row[2].startsWith("not-"))
            QCOMPARE_NE(answer, row[2].mid(4));
        else
            QCOMPARE(answer, row[2]);
    }

    void modelsWithOtherOutputsAreRefused() {
        VERIFY_CONTAINS(errorOf([] { answerFor(replaced(chain, "y", "out"), "out", "other"); }),
                        "only the first model has the output");
    }
};

const Suite<ComparisonTest> comparisonTest;

} // namespace fuselens::tests

#include "comparison_test.moc"
