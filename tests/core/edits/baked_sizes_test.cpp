// A size that is made dynamic gives what the model would have given had it been exported so, or the user is asked.
// FUSELENS_SEEDS=N tries more sizes.
#include "core/edits/shapes.h"
#include "core/model/transaction/assumptions.h"
#include "tests/support/editing.h"

#include <random>

namespace fuselens::tests {

class BakedSizesTest : public QObject {
    Q_OBJECT

private slots:
    void aDoubtIsNamedAndEachAnswerFollowed_data() {
        QTest::addColumn<QString>("baked");
        QTest::addColumn<QString>("answer");
        QTest::addColumn<QString>("meant");
        const auto graph = [](const char* constants, const char* nodes) {
            return QString("g (float[1,LENGTH,4] x) => (float[?,?,?] y) <int64[1] time = {1}, %1> { %2 }")
                .arg(constants, nodes);
        };
        const QString mean = graph("float six = {6}", "sum = ReduceSum(x, time) [doubtful] y = Div(sum, six)");
        QTest::newRow("a mean") << mean << "follow" << graph("float six = {6}", "y = ReduceMean <axes = [1]> (x)");
        QTest::newRow("a sixth") << mean << "keep" << mean;
        const auto slice = [&](int start, const char* end) {
            return graph(formatted("int64[1] from = {{{}}}, int64[1] to = {{{}}}", start, end).c_str(),
                         "[doubtful] y = Slice(x, from, to, time)");
        };
        QTest::newRow("the last token") << slice(5, "6") << "follow" << slice(-1, "9999");
        QTest::newRow("the sixth token") << slice(5, "6") << "keep" << slice(5, "6");
        const auto gather = [&](int index) {
            return graph(formatted("int64[1] at = {{{}}}", index).c_str(), "[doubtful] y = Gather <axis = 1> (x, at)");
        };
        QTest::newRow("the last row") << gather(5) << "follow" << gather(-1);
    }

    void aDoubtIsNamedAndEachAnswerFollowed() {
        QFETCH(QString, baked);
        QFETCH(QString, answer);
        QFETCH(QString, meant);
        const Model fixed = modelOf(baked.replace("LENGTH", "6").toStdString());
        const std::string step = R"({"edit": "shapes", "shapes": {"x": "1,seq,4"}BAKED})";
        VERIFY_CONTAINS(errorOf([&] { sessionAfter(fixed, replaced(step, "BAKED", "")); }),
                        "--baked doubtful=" + answer);
        VERIFY_CONTAINS(errorOf([&] {
                            sessionAfter(fixed,
                                         replaced(step, "BAKED", R"(, "baked": {"*": "keep", "dutiful": "follow"})"));
                        }),
                        "no node “dutiful”");
        const Model open = provenExportOf(sessionAfter(
            fixed, replaced(step, "BAKED", formatted(R"(, "baked": {{"doubtful": "{}"}})", answer.toStdString()))));
        QCOMPARE(differences(modelOf(meant.replace("LENGTH", "seq").toStdString()), open, {{"seq", 9}}), "");
    }

    void onePictureDoesNotBecomeFour() {
        const Model fixed =
            modelOf("g (float[1,2,2,2] x) => (float[1,2,4] y) <int64[3] s = {-1,2,4}> { y = Reshape(x, s) }");
        const Model open = provenExportOf(sessionAfter(fixed, R"({"edit": "shapes", "shapes": {"x": "1,2,h,w"}})"));
        QCOMPARE(differences(
                     modelOf("g (float[1,2,h,w] x) => (float[1,2,?] y) <int64[3] s = {1,2,-1}> { y = Reshape(x, s) }"),
                     open),
                 "");
    }

    void aModelThatFailsOnTheUsersInputIsRefused() {
        EditSession session = sessionAfter(
            modelOf("g (int64[1,2] ids) => (float[1,2] y) <float[3] table = {1,2,3}> { y = Gather(table, ids) }"), "");
        session.checkOn({{{"ids", Tensor::of({0, 1, 7})->reshaped({1, 3})}}});
        VERIFY_CONTAINS(errorOf([&] { session.perform(Edit(edits::SetShapes{{{"ids", "1,seq"}}})); }),
                        "fails on your inputs");
    }

    void aSizeMadeStaticAndFreedAgainGivesTheOriginal_data() {
        QTest::addColumn<QString>("file");
        QTest::addColumn<int>("seed");
        for (const char* file : {"tests/models/zoo/bert-op11.onnx", "tests/models/zoo/distilbert-op13.onnx",
                                 "tests/models/zoo/vit-op14.onnx", "tests/models/zoo/bert-dynamo-op18.onnx",
                                 "tests/models/zoo/gpt2-op14.onnx", "resources/samples/convnext.onnx"})
            for (int seed = 0; seed < std::max(2, qEnvironmentVariableIntValue("FUSELENS_SEEDS")); ++seed)
                QTest::addRow("%s %d", file, seed) << file << seed;
    }

    /// Folding writes the size into constants. Where that leaves tables of positions or masks, the edit may refuse.
    void aSizeMadeStaticAndFreedAgainGivesTheOriginal() {
        QFETCH(QString, file);
        QFETCH(int, seed);
        const Model original = readModel(projectFile(file.toStdString()));
        const std::vector<std::string> names(std::from_range, openDimensions(original));
        const std::string& name = names[seed % names.size()];
        std::mt19937 random(std::hash<std::string>()(file.toStdString()) + seed);
        const auto size = static_cast<std::int64_t>(1 + random() % 8);
        EditSession session(Revision{original, "onnx", true});
        session.perform(steps::FixDimension{name, size});
        session.perform(applyAll(random() % 2 == 0 ? "constant-fold,cleanup" : "reshape,cleanup"));

        edits::SetShapes edit;
        for (const ValueId id : original[Model::mainGraph].inputs)
            edit.shapes[original[id].name] = joined(*original[id].facts.shape, ",", &Dim::text);
        Model open = session.model();
        Claim claim;
        if (const QString refusal = errorOf([&] { claim = Edit(edit).applyTo(open); }); refusal != "no error") {
            QVERIFY2(name != "batch" && refusal.contains(" node “"), qPrintable(refusal));
            return;
        }
        if (!claim.suspicion.empty() && claim.test({}).answer != CheckResult::Answer::Same) {
            QVERIFY2(name != "batch", claim.suspicion.c_str());
            return;
        }
        for (const std::int64_t other : {size + 1, size + 4, 1Z})
            QCOMPARE(differences(original, open, {{name, other}}), "");
    }
};

const Suite<BakedSizesTest> bakedSizesTest;

} // namespace fuselens::tests

#include "baked_sizes_test.moc"
