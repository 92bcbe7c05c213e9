// What Apply all does beyond single matches.
#include "core/compare/match_checker.h"
#include "core/files/write.h"
#include "core/model/graph/source.h"
#include "core/model/transaction/transaction.h"
#include "core/run/runtime/runnable.h"
#include "core/run/samples/size_constraints.h"
#include "tests/support/models.h"
#include "tests/support/random_graphs.h"

#include <algorithm>
#include <cmath>

namespace fuselens::tests {
namespace {

constexpr auto chainFrame =
    R"(g (float[a, 4, 4, 4] cube, float[a, 4, 4, 4] other, float[a, 4, b, c] open, float[4, 4] plane)
    => (float[] y) <float unread = {1}%1> { %2 y = Cast <to = 1> (%3) })";

constexpr auto wastefulFile = R"(<ir_version: 8, opset_import: ["" : 17, "local" : 1, "ai.onnx.ml" : 2]>
    g (float[b, 9] x, float[2] spare) => (float[b, 8] y)
    <float[9, 8] w = {NUMBERS 1}, float[9, 8] copy = {NUMBERS 1}, float[9, 8] almost = {NUMBERS 2}, float[2] unread = {1, 2},
     float[2] spare = {3, 4}>
    { a = MatMul(x, w) same = MatMul(x, copy) c = MatMul(x, almost) sum = Add(a, same) y = local.Called(sum, c) }
    <domain: "local", opset_import: ["" : 17]> Orphan (p) => (q) { q = Neg(p) }
    <domain: "local", opset_import: ["" : 17, "local" : 1]> Uncalled (p) => (q) { q = local.Orphan(p) }
    <domain: "local", opset_import: ["" : 17]> Called (p, r) => (q) { q = Mul(p, r) })";

/// A size that a patch has left, and that inference finds to be another.
std::string contradictionIn(const Model& model) {
    Transaction fresh = Transaction::trialOn(model);
    fresh.reinferAllFacts();
    fresh.settle();
    for (const ValueId id : model.values())
        for (const auto& [kept, found] :
             std::views::zip(model[id].facts.shape.value_or(Shape()), fresh.model()[id].facts.shape.value_or(Shape())))
            if (kept.value() && found.value() && kept != found)
                return model[id].name + " is not " + model[id].facts.text() + ". ";
    return "";
}

} // namespace

class SimplificationTest : public QObject {
    Q_OBJECT

    Runtime runtime_{{}};
    MatchChecker checker_;
    std::map<std::string, std::size_t> applied_;

    /// Nothing if the graph does not run, and else what is wrong.
    std::optional<std::string> faultIn(const std::string& text, const Sizes& sizes) {
        const Model original = modelOf(text);
        const Feed feed = generateInputs(original, sizes, {});
        Tensor wanted;
        try {
            wanted = runtime_.run(Runnable::inMemory(original).model, feed).outputs.front();
        } catch (const Error&) {
            return {};
        }
        try {
            Revision revision{.model = original, .target = "onnx", .keepOpset = true};
            std::string wrongFacts;
            revision.onMatch = [&](const Model& model, auto&&... /*match*/) { wrongFacts += contradictionIn(model); };
            const Outcome outcome = perform(revision, applyAll(), nullptr);
            revision.onMatch = {};
            // ONNX Runtime lets a Concat take an empty tensor of any shape, as long as it does not see that coming.
            const Model sized = withInputSizes(revision.model, [&](const Value& input, std::size_t axis) -> Dim {
                return sizes.at(dimensionName(input, axis));
            });
            const auto joinsEmpty = [&](NodeId id) {
                return sized[id].is("Concat") &&
                       std::ranges::any_of(sized.inputFacts(sized[id]),
                                           [](const Facts* part) { return !part->shape || mayBeEmpty(*part->shape); });
            };
            if (std::ranges::any_of(sized.nodes(), joinsEmpty))
                return {};
            if (wrongFacts += contradictionIn(revision.model); !wrongFacts.empty())
                return wrongFacts + outcome.summary();
            for (const auto& [fusion, count] : outcome.applied)
                applied_[fusion] += count;
            const Path file = scratchFile("simple.onnx");
            exportModel(revision.model, original, file, {.check = false});
            const Tensor got = runtime_.run(bytesOf(file), feed).outputs.front();
            const auto isClose = [](double a, double b) {
                return a == b || std::abs(a - b) <= 2e-3 * (1 + std::abs(a)) || std::isnan(a);
            };
            if (got.dims != wanted.dims || !std::ranges::equal(wanted.numbers(), got.numbers(), isClose))
                return "y changes. " + outcome.summary();
            revision.model = readModel(file);
            const Outcome again = perform(revision, applyAll(), nullptr);
            return again.changesModel() ? "a second run goes on. " + again.summary() : "";
        } catch (const Error& error) {
            return error.what();
        }
    }

private slots:
    void randomGraphsKeepTheirResultsAndEndAtAFixedPoint() {
        RandomGraphs graphs(1, {"random_chains.txt", chainFrame, 5});
        const int rounds = 25 * std::max(1, qEnvironmentVariableIntValue("FUSELENS_SEEDS"));
        int faults = 0;
        for (int round = 0; round < rounds; ++round)
            for (std::size_t production = 0; production < graphs.productionCount(); ++production) {
                const std::string text = graphs.modelEndingIn(production);
                if (const auto fault = faultIn(text, {{"a", 1 + round % 4}, {"b", 4}, {"c", round % 3 == 0 ? 5 : 4}});
                    fault && !fault->empty()) {
                    qWarning().noquote() << qt(*fault + "\n" + text);
                    ++faults;
                }
            }
        QCOMPARE(faults, 0);
        for (const char* fusion :
             {"transposes", "pad-into-window", "scale-after-layer", "scale-before-conv", "gemm", "scales-in-a-row",
              "slices-in-a-row", "slices-to-split", "nested-concats", "reductions", "sequences", "cleanup"})
            QVERIFY2(applied_[fusion] > 0, fusion);
    }

    void whatNothingNeedsIsDropped() {
        std::string numbers;
        for (int number = 0; number < 71; ++number)
            numbers += std::format("{}, ", number % 7);
        const Model original =
            readModel(writeFile(scratchFile("wasteful.onnxtxt"), replaced(wastefulFile, "NUMBERS", numbers)));
        Revision revision{original};
        QVERIFY(!perform(revision, applyAll("gelu"), &checker_).changesModel());
        const Outcome outcome = perform(revision, applyAll(), &checker_);
        QCOMPARE(
            qt(outcome.droppedText()),
            "Dropped 1 unread constant, 1 copy of a weight (296 bytes), 2 uncalled functions, 1 unused opset import");

        const Model result = exported(revision.model, original);
        QCOMPARE(countOf(result, "MatMul"), 2);
        QCOMPARE(result.graphs().size(), 2);
        QCOMPARE(result.source().imports, std::vector<std::string>{"local"});
        QCOMPARE(result[Model::mainGraph].inputs.size(), 2);
        QVERIFY(result.valuesNamed("copy").empty() && result.valuesNamed("unread").empty());
        QCOMPARE(differences(original, result), "");
    }

    void theZooEndsAtAFixedPoint_data() {
        QTest::addColumn<QString>("file");
        QTest::addColumn<QString>("target");
        for (const auto& entry : std::filesystem::directory_iterator(projectFile("tests/models/zoo")))
            for (const char* target : {"ort-cpu", "onnx"})
                QTest::addRow("%s %s", entry.path().stem().c_str(), target) << qt(entry.path().string()) << target;
    }

    void theZooEndsAtAFixedPoint() {
        QFETCH(QString, file);
        QFETCH(QString, target);
        const Model original = readModel(file.toStdString());
        Revision again{exported(fused(original, "-", target.toStdString()), original), target.toStdString()};
        const Outcome outcome = perform(again, applyAll(), nullptr);
        QVERIFY2(!outcome.changesModel(), outcome.summary().c_str());
    }
};

const Suite<SimplificationTest> simplificationTest;

} // namespace fuselens::tests

#include "simplification_test.moc"
