// Targets that name a release of ONNX Runtime.
#include "core/model/targets/releases.h"
#include "tests/support/models.h"

namespace fuselens::tests {

class ReleasesTest : public QObject {
    Q_OBJECT

private slots:
    void anExportNeedsNoLaterReleaseThanItsTarget() {
        for (const std::filesystem::path& file : std::filesystem::directory_iterator(projectFile("tests/models/zoo")))
            for (const std::string version : {"1.19", "1.21", "1.23"})
                if (file.extension() == ".onnx") {
                    const Model model = readModel(file);
                    const auto needsOf = [&](const Model& one) {
                        return RuntimeNeeds::of(one, model.source().irVersion).release;
                    };
                    QCOMPARE_LE(needsOf(fused(model, "-", "ort-cpu@" + version)), std::max(version, needsOf(model)));
                }
    }

    void anOlderReleaseStillGetsItsAttention() {
        const Model model = readModel(bert);
        QCOMPARE(RuntimeNeeds::of(fused(model), 8).release, "1.22");
        const Model result = exported(fused(model, "-", "ort-cpu@1.20.1"), model);
        QCOMPARE(countOf(result, "Softmax"), 0);
        QCOMPARE(differences(model, result), "");
    }

    /// Release 1.19 refuses a bias that the heads share, even for one sample.
    void aSharedBiasNeedsALaterReleaseForOneSampleToo() {
        Revision single{readModel(bert)};
        perform(single, steps::FixDimension{"batch", 1}, nullptr);
        QCOMPARE(RuntimeNeeds::of(fused(single.model), 8).release, "1.20");
        const Model older = fused(single.model, "-", "ort-cpu@1.19");
        QCOMPARE(countOf(older, "MultiHeadAttention"), 2);
        QCOMPARE(RuntimeNeeds::of(older, 8).release, "1.17");
    }

    void aWrongNameIsRefused() {
        for (const char* name :
             {"ort-cpu@", "ort-cpu@1.", "ort-cpu@1.2", "ort-cpu@2.22", "ort-cpu@1.22x", "tensorrt@1.22", "ort@1.22"})
            QVERIFY_THROWS_EXCEPTION(Error, Registry::builtIn()->target(name));
        QCOMPARE(Registry::builtIn()->target("ort-cuda@1.22.1")->name, "ort-cuda@1.22");
    }
};

const Suite<ReleasesTest> releasesTest;

} // namespace fuselens::tests

#include "releases_test.moc"
