// The programs send nothing, and load nothing from the folder that they are started in.
#include "tests/support/program.h"

namespace fuselens::tests {

class PrivacyTest : public QObject {
    Q_OBJECT

private slots:
    void theRunnerSwitchesTelemetryOffBeforeTheRuntimeStarts() {
        for (const char* setting : {"UNRELATED=1", "ORT_DISABLE_TELEMETRY=0"}) {
            const Run runner("env", {"-i", setting, "ASAN_OPTIONS=verify_asan_link_order=0",
                                     formatted("LD_PRELOAD={}/tests/libfuselens-telemetry-probe.so", buildFolder),
                                     formatted("{}/lib/fuselens/fuselens-runner", buildFolder)});
            QCOMPARE(runner.code, 41);
        }
    }

    void noLibraryIsTakenFromTheCurrentFolder() {
        const Path folder = scratchFile("libstdc++.so.6").parent_path();
        for (const char* name : {"libstdc++.so.6", "libc.so.6", "libm.so.6", "libdl.so.2", "libz.so.1"})
            writeFile(folder / name, std::string(4096, 'x'));
        const Run run("env", {"-C", folder, "ASAN_OPTIONS=detect_leaks=0", fuselensProgram, "fuse",
                              caseFile("gelu_half_first"), "-o", "out.onnx", "--json"});
        QVERIFY2(run.code == 0, qPrintable(run.error));
        QCOMPARE(run["passed_checker"], true);
        QCOMPARE(run["whole_model"]["answer"], "same");
    }
};

const Suite<PrivacyTest> privacyTest;

} // namespace fuselens::tests

#include "privacy_test.moc"
