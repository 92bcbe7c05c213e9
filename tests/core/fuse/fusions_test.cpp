// What the files in tests/core/fuse/fusions cannot say about the fusions.
#include "core/files/write.h"
#include "core/fuse/fusions/parts/interleaved_rows.h"
#include "core/model/transaction/transaction.h"
#include "tests/support/fusion_cases.h"
#include "tests/support/models.h"

namespace fuselens::tests {

class FusionsTest : public QObject {
    Q_OBJECT

private slots:
    void sharingAComputationClosesNoCycle() {
        // The two ConstantOfShape nodes are equal, and the one that the file lists first depends on the other.
        const Model model = modelOf(R"(g (float[n] x) => (float[n] y) {
        late = Shape(sum) again = ConstantOfShape <value = float[1] {2}> (late) y = Mul(sum, again)
        early = Shape(x) twos = ConstantOfShape <value = float[1] {2}> (early) sum = Add(x, twos) })");
        Revision revision{model};
        for (const Finding& finding : survey(revision, fusionsNamed("cleanup"))) {
            Model changed = model;
            Transaction transaction(changed);
            transaction.apply(finding.match->patch);
            transaction.commit();
            QCOMPARE(errorOf([&] { exportModel(changed, changed, scratchFile("out.onnx"), {.check = false}); }),
                     "no error");
        }
        QCOMPARE(countOf(fused(model, "cleanup"), "ConstantOfShape"), 1);
    }

    void foldingNeitherEnlargesNorDequantizes() {
        const Model model = modelOf(R"(g (float[512, 512] x) => (float[512, 512] y)
            <int64[2] shape = {512, 512}, float one = {1.5}, int8[1] code = {3}> {
            large = Expand(one, shape) real = DequantizeLinear(code, one) sum = Add(x, large) y = Mul(sum, real) })");
        QCOMPARE(fused(model, "constant-fold").operatorCounts(), model.operatorCounts());
    }

    void foldedWeightsStayInTheRangeOfFloat16() {
        const auto normsLeft = [](const char* weight, const char* scale) {
            const Model model = modelOf(std::format(R"(g (float16[1, 1, 3] x) => (float16[1, 1, 3] y)
                <float[1, 1, 1] real = {{{}}}, float[1] scale = {{{}}}, float[1] zero = {{0}}, float[1] one = {{1}}> {{
                w = Cast <to = 10> (real) conv = Conv(x, w) y = BatchNormalization(conv, scale, zero, zero, one) }})",
                                                    weight, scale));
            return countOf(fused(model), "BatchNormalization");
        };
        QCOMPARE(normsLeft("2.0", "3.0"), 0);
        QCOMPARE(normsLeft("256.0", "1000.0"), 1);
        QCOMPARE(normsLeft("0.001", "0.00001"), 1);

        const Model squares = modelOf(R"(g (float16[2] x) => (float16[2] y) <float real = {300}> {
            large = Cast <to = 10> (real) square = Mul(large, large) y = Div(x, square) })");
        QCOMPARE(countOf(fused(squares), "Mul"), 1);
    }

    void theWeightsOfExpertsAreInterleavedInAnyChunks() {
        const TensorPtr stack = Tensor::of({std::from_range, std::views::iota(0Z, 24Z)})->reshaped({2, 6, 2});
        const TensorPtr interleaved = patterns::withInterleavedRows(stack);
        QCOMPARE(interleaved->integers(),
                 (Integers{0, 1, 6, 7, 2, 3, 8, 9, 4, 5, 10, 11, 12, 13, 18, 19, 14, 15, 20, 21, 16, 17, 22, 23}));
        const std::string whole = interleaved->bytes();
        for (std::size_t offset = 0; offset < whole.size(); offset += 7)
            for (std::size_t length = 0; offset + length <= whole.size(); length += 11)
                QCOMPARE(interleaved->bytes(offset, length), whole.substr(offset, length));
    }

    void everyFusionHasCases() {
        for (const Fusion* fusion : Registry::builtIn()->fusions())
            QVERIFY2(!FusionCases::read(fusion->name).cases.empty(), fusion->name.c_str());
    }

    void theCataloguePageIsInStep() {
        const QStringList sections = qt(bytesOf(projectFile("docs/fusions.md"))).split("\n### ").mid(1);
        const std::vector<const Fusion*> fusions = Registry::builtIn()->fusions();
        auto next = fusions.begin();
        for (const QString& section : sections) {
            next = std::ranges::find(next, fusions.end(), section.section('\n', 0, 0).toStdString(), &Fusion::name);
            QVERIFY2(next != fusions.end(), qUtf8Printable("no fusion, or out of order: " + section));
            const Fusion* fusion = *next;
            for (const std::string& part : {fusion->formula, fusion->becomes, fusion->caveat()})
                VERIFY_CONTAINS(section.simplified(), qt(part));

            const FusionCases cases = FusionCases::read(fusion->name);
            const Model example = modelOf(cases.graph);
            const auto hasCaseFor = [&](const std::string& target) {
                return std::ranges::any_of(cases.cases,
                                           [&](const auto& one) { return one.target == target && one.becomes; });
            };
            QStringList targets;
            for (const TargetPtr& target : Registry::builtIn()->targets())
                if (survey({example, target->name}, {fusion}).at(0).canBeApplied() || hasCaseFor(target->name))
                    targets.append(qt(target->name));
            VERIFY_CONTAINS(section, "Targets: " + targets.join(", ") + "\n");
        }
    }
};

const Suite<FusionsTest> fusionsTest;

} // namespace fuselens::tests

#include "fusions_test.moc"
