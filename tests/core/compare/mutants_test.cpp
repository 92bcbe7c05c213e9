// Breaks small real models in one place at a time. ONNX Runtime, asked directly, tells which faults are real.
#include "core/compare/compare_models.h"
#include "core/compare/diff/difference.h"
#include "tests/support/mutation.h"

#include <algorithm>

namespace fuselens::tests {
namespace {

bool areFarApart(const Tensor& want, const Tensor& got) {
    if (want.dims != got.dims)
        return true;
    const double allowed = want.type == ElementType::Float16 ? 0.1 : 1e-3;
    return std::ranges::any_of(std::views::zip(want.numbers(), got.numbers()), [&](const auto& numbers) {
        const auto [a, b] = numbers;
        return std::isfinite(a) && !(std::abs(a - b) <= allowed * (1 + std::abs(a)));
    });
}

/// It knows where the fault is, and tries other numbers and sizes than the comparison does.
bool someInputShows(const Model& model, const Mutant& mutant) {
    using enum AxisRole;
    Runtime runtime({});
    const Dimensions dimensions(model, {});
    for (const std::int64_t length : {1, 5, 12, 31, 64})
        for (const int index : {21, 22, 23}) {
            const Sizes sizes =
                dimensions.with(dimensions.with(dimensions.candidates(0).front(), Length, length), Batch, index % 20);
            const Feed feed = generateInputs(model, sizes, {}, {.index = index, .rows = mutant.rows});
            Outputs want;
            try {
                want = runtime.run("@" + model.source().path.string(), feed).outputs;
                const Outputs got = runtime.run("@" + mutant.path.string(), feed).outputs;
                if (!std::ranges::equal(want, got, std::not_fn(areFarApart)))
                    return true;
            } catch (const Error&) {
                if (!want.empty())
                    return true;
            }
        }
    return false;
}

} // namespace

class MutantsTest : public QObject {
    Q_OBJECT

private slots:
    void noFaultPassesAsTheSame_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<bool>("isExport");
        for (const char* name : {"bert-op11", "bert-fp16-op14", "bert-dynamo-op18", "clip-text-op14", "gpt2-op14",
                                 "llama-cache-op14", "t5-encoder-op13", "vit-op14"})
            QTest::newRow(name) << name << false;
        QTest::newRow("vit-op14 as an export") << "vit-op14" << true;
    }

    /// FUSELENS_MUTANTS sets how many there are of each model.
    void noFaultPassesAsTheSame() {
        QFETCH(QString, name);
        QFETCH(bool, isExport);
        const Model model = readModel(projectFile("tests/models/zoo/" + name.toStdString() + ".onnx"));
        const int count = std::max(qEnvironmentVariableIntValue("FUSELENS_MUTANTS"), 10);
        std::mt19937 random(model.operatorCount());
        int real = 0;
        for (int number = 0; number < count; ++number) {
            const Mutant mutant = broken(model, random);
            const Model second = readModel(mutant.path);
            const Comparison comparison =
                compareModels(model, second, {.searches = !isExport, .alsoDeployed = isExport});
            const bool shows = someInputShows(model, mutant);
            const std::string account =
                std::format("mutant {}, in {}: {}", number, mutant.change, comparison.summary(second));
            QVERIFY2(!shows || comparison.check.answer != CheckResult::Answer::Same, account.c_str());
            QVERIFY2(comparison.check.answer == CheckResult::Answer::Same || !Difference(model, second).entries.empty(),
                     account.c_str());
            real += shows ? 1 : 0;
        }
        QCOMPARE_GE(real, count / 4);
    }
};

const Suite<MutantsTest> mutantsTest;

} // namespace fuselens::tests

#include "mutants_test.moc"
