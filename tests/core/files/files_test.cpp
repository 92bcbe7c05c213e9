#include "core/files/npy.h"
#include "core/files/write.h"
#include "tests/support/models.h"
#include "tests/support/protos.h"

#include <algorithm>
#include <fstream>

namespace fuselens::tests {
namespace {

namespace fs = std::filesystem;

} // namespace

class FilesTest : public QObject {
    Q_OBJECT

private slots:
    void anUnchangedModelLosesNothing_data() {
        QTest::addColumn<QString>("file");
        for (const char* sample : {"bert.onnx", "bert-int8.onnx", "convnext.onnx"})
            QTest::newRow(sample) << qt(projectFile(std::string("resources/samples/") + sample).string());
        for (const char* name :
             {"file_function_kept", "file_odd_names_and_types", "file_ir3_initializers_as_inputs",
              "file_duplicate_node_names", "file_branches_reuse_value_names", "gelu_half_overridable"})
            QTest::newRow(name) << qt(caseFile(name).string());
    }

    void anUnchangedModelLosesNothing() {
        QFETCH(QString, file);
        QCOMPARE(lossInExport(file.toStdString()), "");
    }

    void notesAndUnknownFieldsSurvive() {
        onnx::ModelProto proto = withLargeWeight();
        const auto annotate = [](auto& message) {
            message.set_doc_string("a note");
            message.add_metadata_props()->set_key("a key");
            message.mutable_unknown_fields()->AddVarint(999, 7);
        };
        annotate(proto);
        annotate(*proto.mutable_graph());
        annotate(*proto.mutable_graph()->mutable_node(0));
        annotate(*proto.mutable_graph()->mutable_initializer(0));
        annotate(*proto.mutable_graph()->mutable_input(0));
        QCOMPARE(lossInExport(writeFile(scratchFile("notes.onnx"), proto.SerializeAsString())), "");
    }

    void aDeclaredSizeOfMinusOneDoesNotStopTheExport() {
        const Model model =
            modelOf(R"(g (float[1, 8] x) => (float[1, -1, 4] y) <int64[1] at = {0}, int64[2] rest = {-1, 4}> {
            s = Shape(x)
            first = Gather(s, at)
            target = Concat <axis = 0> (first, rest)
            y = Reshape(x, target) })");
        QCOMPARE(exported(fused(model, "reshape"), model).operatorCount(), 1);
    }

    void textExportsComputeTheSame() {
        for (const Path& path :
             {projectFile("resources/samples/bert.onnx"), caseFile("gelu_in_if"), caseFile("ln_casts_inside"),
              caseFile("gelu_in_function"), caseFile("file_external_data")}) {
            const Model model = readModel(path);
            QCOMPARE(differences(model, exported(fused(model), model, "out.onnxtxt")), "");
        }
    }

    void textAsWindowsSavesItOpens() {
        const std::string text = "\xEF\xBB\xBF" + replaced(bytesOf(caseFile("ln_plain")), "\n", "\r\n");
        QCOMPARE(countOf(fused(readModel(writeFile(scratchFile("modèle 模型.ONNXTXT"), text))), "LayerNormalization"),
                 1);
    }

    void largeWeightsStayOnDisk() {
        const Model model = readModel(writeFile(scratchFile("m.onnx"), withLargeWeight().SerializeAsString()));
        QVERIFY(std::holds_alternative<FileSpan>(model[valueNamed(model, "w")].stored->data));
        QCOMPARE(lastWeightOf(model), 999.0);
    }

    void externalDataLandsBesideTheExport() {
        const Model model = readModel(withExternalWeight("sub/w.bin"));
        const ExportReport report = exportModel(model, model, scratchFile("out.onnx"));
        QCOMPARE(report.dataPath.parent_path(), report.path.parent_path());
        QCOMPARE(lastWeightOf(readModel(report.path)), 999.0);
        QCOMPARE(differences(model, readModel(report.path)), "");
    }

    void exportingOverTheSourceWorksTwice() {
        for (const Path& path : {withExternalWeight("model.onnx.data"),
                                 writeFile(scratchFile("m.onnx"), withLargeWeight().SerializeAsString())}) {
            const Model model = readModel(path);
            exportModel(model, model, path);
            exportModel(model, model, path);
            QCOMPARE(lastWeightOf(readModel(path)), 999.0);
        }
    }

    void aRefusedExportLeavesNothing() {
        const Model model = readModel(withExternalWeight("w.bin"));
        for (const char* name : {"out.onnx", "out.onnxtxt"}) {
            const Path out = writeFile(scratchFile(name), "what was there");
            double staged = 0;
            const auto refuse = [&](const Path& path) {
                staged = lastWeightOf(readModel(path));
                throw Cancelled();
            };
            QVERIFY_THROWS_EXCEPTION(Cancelled, exportModel(model, model, out, {.approve = refuse}));
            QCOMPARE(staged, 999.0);
            QCOMPARE(bytesOf(out), "what was there");
            QCOMPARE(std::ranges::distance(fs::directory_iterator(out.parent_path())), 1);
        }
    }

    void aSourceThatChangedIsNoticed() {
        const Path path = writeFile(scratchFile("m.onnx"), withLargeWeight().SerializeAsString());
        const Model model = readModel(path);
        std::ofstream(path, std::ios::app) << "more";
        const Path out = writeFile(scratchFile("out.onnx"), "what was there");
        VERIFY_CONTAINS(errorOf([&] { exportModel(model, model, out); }), "changed");
        QCOMPARE(bytesOf(out), "what was there");
        QCOMPARE(std::ranges::distance(fs::directory_iterator(out.parent_path())), 1);
    }

    void missingWeightsOpenButDoNotExport() {
        const Path path = withExternalWeight("w.bin");
        fs::remove(path.parent_path() / "w.bin");
        const Model model = readModel(path);
        VERIFY_CONTAINS(errorOf([&] { exportModel(model, model, scratchFile("out.onnx")); }), "w.bin");
    }

    void weightsOutsideTheFolderAreNotCarriedOff() {
        const Model model = readModel(withExternalWeight("../outside.bin"));
        VERIFY_CONTAINS(errorOf([&] { exportModel(model, model, scratchFile("out.onnx")); }),
                        "outside the model's folder");
    }

    void wrongFilesAreNamedWithTheCause_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QByteArray>("bytes");
        QTest::addColumn<QString>("cause");
        const auto row = [](const char* name, const std::string& bytes, const char* cause) {
            QTest::newRow(name) << name << QByteArray::fromStdString(bytes) << cause;
        };
        const auto graph = [](const std::string& body) { return modelText("g (float[1] x) => (float[1] y) " + body); };
        row("empty.onnx", "", "empty");
        row("cut.onnx", bytesOf(projectFile("resources/samples/bert.onnx")).substr(0, 50'000), "cut off");
        row("pointer.onnx", "version https://git-lfs.github.com/spec/v1\n", "Git LFS");
        row("page.onnx", "<!DOCTYPE html>", "web page");
        row("weights.onnx", std::string("\x40\0\0\0\0\0\0\0{\"a\":{}}", 16), "safetensors");
        row("checkpoint.onnx", "PK\3\4archive", "PyTorch");
        row("small.ort", std::string("\x14\0\0\0ORTM", 8), ".ort format");
        row("huge.onnxtxt", graph("<float[4000000000, 4000000000] w = {1}> { y = Add(x, w) }"), "shape");
        row("typo.onnxtxt", graph("{\n y = Relu(x }"), "line 3");
        row("cycle.onnxtxt", graph("{ a = Add(x, y) y = Relu(a) }"), "cycle");
        row("twice.onnxtxt", graph("{ y = Relu(x) y = Neg(x) }"), "defined twice");
        row("short.onnxtxt", graph("<float[3] w = {1, 2}> { y = Add(x, w) }"), "shape");
    }

    void wrongFilesAreNamedWithTheCause() {
        QFETCH(QString, name);
        QFETCH(QByteArray, bytes);
        QFETCH(QString, cause);
        const Path path = writeFile(scratchFile(name.toStdString()), bytes.toStdString());
        const QString message = errorOf([&] { readModel(path); });
        VERIFY_CONTAINS(message, qt(path.string()));
        VERIFY_CONTAINS(message.section(name, 1), cause);
    }

    void aFolderIsNoModel() {
        VERIFY_CONTAINS(errorOf([] { readModel(scratchFile("m").parent_path()); }), "it is a folder");
    }

    void foldingConstantsHasABudget() {
        const Model model =
            modelOf(R"(g (float[1] x) => (float[n, m] y) <int64[2] size = {1000000, 1000000}, float one = {1}> {
        a = Expand(one, size) b = Sqrt(a) y = Add(b, x) })");
        QCOMPARE_LT(exportModel(fused(model), model, scratchFile("out.onnx")).bytes, 1000U);
    }

    void aLinkOutOfTheFolderIsNotFollowed() {
        const Path path = withExternalWeight("w.bin");
        const Path secret = scratchFile("secret");
        fs::rename(path.parent_path() / "w.bin", secret);
        fs::create_symlink(secret, path.parent_path() / "w.bin");
        VERIFY_CONTAINS(qt(missingWeightsOf(readModel(path)).at(0)), "outside the model's folder");
        VERIFY_CONTAINS(qt(missingWeightsOf(readModel(withExternalWeight(secret))).at(0)),
                        "outside the model's folder");
    }

    void readsNumpyArrays() {
        const auto file = [](const std::string& header, const std::string& data) {
            return writeFile(scratchFile("a.npy"), std::string("\x93NUMPY\x01\0", 8) +
                                                       static_cast<char>(header.size()) + '\0' + header + data);
        };
        const std::string header = "{'descr': '<i8', 'fortran_order': False, 'shape': (2, 3), }\n";
        const std::string data = Tensor::of({1, 2, 3, 4, 5, 6})->bytes();
        const TensorPtr tensor = readNpy(file(header, data));
        QCOMPARE(tensor->dims, Integers({2, 3}));
        QCOMPARE(tensor->integers(), Integers({1, 2, 3, 4, 5, 6}));
        QCOMPARE(readNpy(file(replaced(header, "False", "True"), data))->integers(), Integers({1, 3, 5, 2, 4, 6}));
        VERIFY_CONTAINS(errorOf([&] { readNpy(file(header, data.substr(8))); }), "a.npy");
    }
};

const Suite<FilesTest> filesTest;

} // namespace fuselens::tests

#include "files_test.moc"
