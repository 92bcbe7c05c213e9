#include "tests/support/program.h"

namespace fuselens::tests {

class InstallTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() {
        if (!std::filesystem::exists(std::string(environmentFolder) + "/conda-meta"))
            QSKIP("Only the environment of ./run can be bundled.");
        const Path first = scratchFile("first place");
        const Run install(projectFile("packaging/scripts/bundle.sh"), {buildFolder, environmentFolder, first});
        QVERIFY2(install.code == 0, qPrintable(install.error));
        std::filesystem::rename(first, prefix_);
    }

    void aMovedInstallNeedsNothingOfTheBuild() {
        const Run libraries(
            "ldd",
            {program_, prefix_ / "lib/fuselens/fuselens-runner", prefix_ / "lib/fuselens/fuselens-checker",
             prefix_ / "lib/fuselens/fuselens-media", prefix_ / "lib/fuselens/qt6/plugins/imageformats/libqwebp.so",
             prefix_ / "lib/fuselens/qt6/plugins/platforminputcontexts/libibusplatforminputcontextplugin.so",
             prefix_ / "lib/fuselens/qt6/plugins/platforms/libqxcb.so",
             prefix_ / "lib/fuselens/qt6/plugins/platforms/libqwayland.so"});
        QCOMPARE(libraries.code, 0);
        for (const QString& foreign : {qt(environmentFolder), qt(buildFolder), qt("not found")})
            QVERIFY2(!libraries.out.contains(foreign), qPrintable(libraries.out));
        QCOMPARE(
            Run(program_, {"fuse", caseFile("ln_plain"), "-o", scratchFile("out.onnx"), "--json"})["proven"].toInt(),
            1);
        QCOMPARE(Run(program_, {"render", caseFile("ln_plain"), "-o", scratchFile("out.png")}).code, 0);
    }

    void anInstallReadsPhotographs() {
        const Path folder = scratchFile("a").parent_path();
        QImage image(8, 8, QImage::Format_RGB32);
        image.fill(Qt::red);
        for (const char* name : {"a.jpg", "a.webp"})
            QVERIFY(image.save(qt((folder / name).string())));
        const Run run(program_, {"values", projectFile("resources/samples/convnext.onnx"), "--input", folder,
                                 "--preprocess", "unit"});
        VERIFY_CONTAINS(run.out + run.error, "Inputs: 2 pictures");
    }

    void noBinaryLooksInTheBuildsFolders() {
        for (const char* binary : {"bin/fuselens", "lib/fuselens/libfuselens_core.so", "lib/fuselens/fuselens-runner"})
            QVERIFY2(!bytesOf(prefix_ / binary).contains(std::string(environmentFolder) + "/lib"), binary);
    }

    void theDebianPackageInstallsUnderUsr() {
        const Path out = scratchFile("packages");
        const Run pack("env", {"FORMAT=DEB", "STAGE=" + (prefix_ / "include").string(), "VERSION=1", "MACHINE=x86_64",
                               "cpack", "--config", projectFile("packaging/cpack.cmake"), "-B", out});
        QVERIFY2(pack.code == 0, qPrintable(pack.error));
        QCOMPARE(Run("cmake", {"-E", "chdir", out, "cmake", "-E", "tar", "xf", "fuselens_1_amd64.deb"}).code, 0);
        VERIFY_CONTAINS(Run("cmake", {"-E", "tar", "tf", out / "data.tar.gz"}).out, "./usr/fuselens/session.h");
    }

    void licencesAndAManualComeAlong() {
        const QString list = qt(bytesOf(prefix_ / "share/doc/fuselens/licences/README"));
        for (const char* package : {"qt6-main", "graphviz", "onnxruntime", "libonnx", "dejavu", "libsndfile", "soxr"})
            VERIFY_CONTAINS(list, package);
        VERIFY_CONTAINS(qt(bytesOf(prefix_ / "share/doc/fuselens/licences/GPL-3.0.txt")), "Version 3");
        VERIFY_CONTAINS(Run("zcat", {prefix_ / "share/man/man1/fuselens.1.gz"}).out, R"(\-\-recipe)");
    }

    void theDesktopKnowsEveryEnding() {
        const Run types("grep", {"-rh", "glob", prefix_ / "share/mime"});
        for (const char* ending : {"*.onnx\"", "*.onnxtxt\"", "*.onnxtext\""})
            VERIFY_CONTAINS(types.out, ending);
    }

    void theShellCompletes() {
        const auto offers = [this](std::vector<std::string> words) {
            words.insert(
                words.begin(),
                {"-c",
                 R"(source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _fuselens "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}")",
                 prefix_ / "share/bash-completion/completions/fuselens", program_});
            return Run("bash", words).out.trimmed();
        };
        QCOMPARE(offers({"ver"}), "verify");
        QCOMPARE(offers({"fuse", "--rec"}), "--recipe");
        QCOMPARE(offers({"fuse", "--only", "gelu,rms"}), "gelu,rms-norm");
        QCOMPARE(offers({"shrink", "--to", "int"}), "int8 int4");
        QCOMPARE(offers({"render", "--hide", "names,w"}), "names,weights");
    }

    void theExampleBuildsAgainstIt() {
        const Path build = scratchFile("build");
        for (const Run& step : {Run("cmake", {"-G", "Ninja", "-S", projectFile("docs/example"), "-B", build,
                                              "-DCMAKE_PREFIX_PATH=" + prefix_.string()}),
                                Run("cmake", {"--build", build})})
            QVERIFY2(step.code == 0, qPrintable(step.out + step.error));
        const Path model =
            writeFile(scratchFile("m.onnxtxt"), modelText(R"(g (float[n] x) => (float[n] y) <float one = {1}> {
        e = Exp(x) a = Add(e, one) p = Log(a) s = Sigmoid(p) y = Mul(p, s) })"));
        const Path out = scratchFile("out.onnx");
        const Run example(build / "example", {model, out});
        VERIFY_CONTAINS(example.out + example.error, "softplus at p");
        QCOMPARE(example.code, 0);
        QCOMPARE(joined(readModel(out).operatorCounts() | std::views::keys, " "), "Softplus com.microsoft.QuickGelu");
    }

private:
    const Path prefix_ = scratchFile("second place");
    const Path program_ = prefix_ / "bin/fuselens";
};

const Suite<InstallTest> installTest;

} // namespace fuselens::tests

#include "install_test.moc"
