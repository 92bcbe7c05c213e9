// What `optimize` writes. Which candidate it chooses depends on real time, so these tests hold for any.
#include "tests/support/program.h"
#include "tests/support/shrinking.h"

#include <QJsonArray>

#include <algorithm>

namespace fuselens::tests {

class OptimizeCommandTest : public QObject {
    Q_OBJECT

    const Path traced_ = projectFile("tests/models/zoo/bert-dynamo-op18.onnx");

private slots:
    void theResultIsTheSameAndHoldsNoTraces() {
        const Path out = scratchFile("fast.onnx");
        const Path page = scratchFile("report.html");
        const int traces = Run{"info", traced_, "--json"}["traces"].toInt();
        QCOMPARE_GT(traces, 50);
        const Run run{"optimize", traced_, "-o", out, "--time-limit", "0", "--report", page, "--json"};
        QCOMPARE(run["whole_model"]["answer"].toString(), "same");
        QCOMPARE(run["traces"].toInt(), traces);
        QCOMPARE(run["bytes"]["after"].toInteger(), std::filesystem::file_size(out));
        QCOMPARE(declaredInterface(out), declaredInterface(traced_));
        const QJsonArray candidates = run["candidates"].toArray();
        QCOMPARE(std::ranges::count_if(candidates, [](const QJsonValue& one) { return one["chosen"].toBool(); }), 1);
        QVERIFY(bytesOf(out).contains("name_scopes") && !bytesOf(out).contains("fx_node"));
        QVERIFY(!Run({"info", out}).out.contains("traces"));
        for (const char* part :
             {"The trade-off", "alt='The candidates'", "ONNX Runtime 1.32", " of memory", "To repeat it"})
            VERIFY_CONTAINS(qt(bytesOf(page)), part);
        QVERIFY(!bytesOf(page).contains("call_function"));
    }

    void aRecipeGivesTheSameFileWithoutMeasuring() {
        const Path out = scratchFile("small.onnx");
        const Path again = scratchFile("small.onnx");
        const Path recipe = scratchFile("steps.json");
        const Run run{"optimize",      bert,   "-o",    out, "--for", "size", "--min-cosine", "0.99",
                      "--save-recipe", recipe, "--json"};
        QCOMPARE_LT(run["bytes"]["after"].toDouble(), 0.9 * run["bytes"]["before"].toDouble());
        QVERIFY(run["weak"].toBool() && !run["measures"].toArray().empty());
        QCOMPARE((Run{"edit", bert, "-o", again, "--recipe", recipe}.code), 0);
        QVERIFY(bytesOf(out) == bytesOf(again));
    }

    void nothingIsWrittenIfNoModelMeetsTheBudgets() {
        const Path out = writeFile(scratchFile("kept.onnx"), bytesOf(bert));
        const Run run{"optimize", bert, "-o", out, "--max-size", "2kB", "--json"};
        QCOMPARE(run.code, 3);
        QVERIFY(run["output"].isNull() && bytesOf(out) == bytesOf(bert));
        VERIFY_CONTAINS(run["summary"].toString(), "No model has a size of at most 2 kB.");
    }

    void wrongNamesAreRefusedBeforeTheSearch() {
        const Path out = scratchFile("fast.onnx");
        for (const char* option : {"--report", "--plot", "--save-recipe"}) {
            const Run run{"optimize", bert, "-o", out, option, bert};
            QCOMPARE(run.code, 2);
            VERIFY_CONTAINS(run.error, " ends in .");
        }
        const Run lost{"optimize", bert, "-o", scratchFile("none") / "fast.onnx"};
        QVERIFY(lost.code == 1 && lost.error.contains("Cannot write"));
        QVERIFY(!std::filesystem::exists(out));
    }
};

const Suite<OptimizeCommandTest> optimizeCommandTest;

} // namespace fuselens::tests

#include "optimize_command_test.moc"
