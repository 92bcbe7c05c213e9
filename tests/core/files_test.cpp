#include "core/io/npy.h"
#include "core/io/write.h"
#include "tests/support/models.h"

#include <google/protobuf/util/message_differencer.h>
#include <onnx/defs/parser.h>

#include <fstream>

namespace fuselens::tests {
namespace {

namespace fs = std::filesystem;

onnx::ModelProto protoOf(const Path& path) {
    onnx::ModelProto proto;
    const bool isRead = isTextFormat(path) ? onnx::OnnxParser::Parse(proto, bytesOf(path).c_str()).IsOK()
                                           : proto.ParseFromString(bytesOf(path));
    return isRead ? proto : throw std::logic_error("cannot parse " + path.string());
}

QString lossInExport(const Path& path) {
    const Model model = readModel(path);
    std::string report;
    google::protobuf::util::MessageDifferencer differencer;
    differencer.ReportDifferencesToString(&report);
    differencer.Compare(protoOf(path), protoOf(exportModel(model, model, scratchFile("out.onnx")).path));
    return qt(report);
}

/// A model whose one weight is large enough to be left on disk.
onnx::ModelProto withLargeWeight() {
    onnx::ModelProto proto = protoOf(
        writeFile(scratchFile("m.onnxtxt"), modelText("g (float[n, 1000] x) => (float[n, 1000] y) { y = Mul(x, w) }")));
    onnx::TensorProto& weight = *proto.mutable_graph()->add_initializer();
    weight.set_name("w");
    weight.set_data_type(onnx::TensorProto::FLOAT);
    weight.add_dims(1000);
    weight.set_raw_data(
        Tensor::of(ElementType::Float32, {1000}, {std::from_range, std::views::iota(0, 1000)})->bytes());
    return proto;
}

/// Writes that model, with its weight in `location`.
Path withExternalWeight(const std::string& location) {
    const Path path = scratchFile("model.onnx");
    onnx::ModelProto proto = withLargeWeight();
    onnx::TensorProto& weight = *proto.mutable_graph()->mutable_initializer(0);
    fs::create_directories((path.parent_path() / location).parent_path());
    writeFile(path.parent_path() / location, weight.raw_data());
    weight.clear_raw_data();
    weight.set_data_location(onnx::TensorProto::EXTERNAL);
    weight.add_external_data()->set_key("location");
    weight.mutable_external_data(0)->set_value(location);
    return writeFile(path, proto.SerializeAsString());
}

double lastWeightOf(const Model& model) {
    return model[valueNamed(model, "w")].stored->numbers().back();
}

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

const bool registered = registerSuite<FilesTest>();

} // namespace fuselens::tests

#include "files_test.moc"
