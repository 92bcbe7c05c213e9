#include "core/files/npy.h"
#include "core/run/inputs/input_files.h"
#include "core/run/inputs/inputs.h"
#include "tests/support/models.h"

#include <onnx/onnx_pb.h>

namespace fuselens::tests {

namespace {

Model takingIds(const std::string& type = "int32") {
    return modelOf("g (" + type + "[b, s] ids, float16[2] x) => (float16[2] y) { y = Relu(x) }");
}

std::vector<Feed> readInputs(const std::vector<std::string>& specs, const Model& model) {
    return Inputs::read({specs}, model)->sets;
}

/// NumPy wrote these. Each has `ids` and `x`: as int64 and float64, deflated beside a `y`, and without names.
std::string archive(const std::string& name) {
    return projectFile("tests/models/inputs/" + name + ".npz");
}

TensorPtr idTensor(const Integers& ids) {
    return Tensor::of(ids)->reshaped({1, std::ssize(ids)});
}

std::string array(const TensorPtr& tensor) {
    const Path path = scratchFile("a=b.npy");
    writeNpy(*tensor, path);
    return path;
}

Path writeProto(const Path& path, const std::string& name, const Tensor& tensor) {
    onnx::TensorProto proto;
    proto.set_name(name);
    proto.set_data_type(static_cast<int>(tensor.type));
    proto.mutable_dims()->Assign(tensor.dims.begin(), tensor.dims.end());
    proto.set_raw_data(tensor.bytes());
    std::filesystem::create_directories(path.parent_path());
    return writeFile(path, proto.SerializeAsString());
}

} // namespace

class InputFilesTest : public QObject {
    Q_OBJECT

private slots:
    void eachArchiveOfAFolderIsASet() {
        const std::vector<Feed> sets = readInputs({projectFile("tests/models/inputs")}, takingIds());
        QCOMPARE(sets.size(), 3);
        for (const Feed& set : sets) {
            QCOMPARE(set.size(), 2);
            QCOMPARE(set.at("ids")->type, ElementType::Int32);
            QCOMPARE(set.at("x")->type, ElementType::Float16);
        }
        QCOMPARE(sets[0].at("x")->numbers(), std::vector({0.5, -2.0}));
        QCOMPARE(sets[1].at("ids")->integers(), Integers{4});
        QCOMPARE(sets[2].at("ids")->dims, Integers({2, 500}));
        QCOMPARE(sets[2].at("ids")->integers().back(), 999 % 7);
    }

    /// NumPy wrote this one with an array of text and one of objects beside the inputs.
    void whatIsNoInputDoesNoHarm() {
        const Path upper = scratchFile("1.NPZ");
        std::filesystem::copy_file(projectFile("tests/models/labelled.npz"), upper);
        writeFile(upper.parent_path() / "._0.npz", "what macOS leaves on a stick");
        QVERIFY(isInputSpec(upper));
        const std::vector<Feed> sets = readInputs({upper.parent_path()}, takingIds());
        QCOMPARE(sets.size(), 1);
        QCOMPARE(sets[0].at("ids")->integers(), Integers{4});
    }

    void namedTensorsJoinEverySet() {
        const std::string x = "x=" + array(Tensor::of(ElementType::Float32, {2}, {7, 8}));
        const auto sets = readInputs({archive("plain"), x, archive("unnamed")}, takingIds());
        QCOMPARE(sets.size(), 2);
        QCOMPARE(sets[0].at("x")->numbers(), std::vector({7.0, 8.0}));
        QCOMPARE(sets[1].at("x"), sets[0].at("x"));

        const Path proto = writeProto(scratchFile("t.pb"), "other", *idTensor({6}));
        const auto turns = readInputs({"ids=" + array(idTensor({5})), x, "ids=" + proto.string()}, takingIds());
        QCOMPARE(turns.size(), 2);
        QCOMPARE(turns[0].at("ids")->integers(), Integers{5});
        QCOMPARE(turns[1].at("ids")->integers(), Integers{6});
        QVERIFY(turns[1].contains("x"));
    }

    void testDataGoesByNameOrElseByNumber() {
        const Path folder = scratchFile("lr=1");
        const TensorPtr x = Tensor::of(ElementType::Float16, {2}, {1, 2});
        writeProto(folder / "test_data_set_2/input_0.pb", "", *idTensor({2}));
        writeProto(folder / "test_data_set_2/output_0.pb", "y", *x);
        writeProto(folder / "test_data_set_10/input_0.pb", "x", *x);
        writeProto(folder / "test_data_set_10/input_1.pb", "ids", *idTensor({10}));
        const auto sets = readInputs({folder, folder / "test_data_set_2"}, takingIds());
        QCOMPARE(sets.size(), 3);
        for (const auto [set, id] : std::views::zip(sets, Integers{2, 10, 2}))
            QCOMPARE(set.at("ids")->integers(), Integers{id});
    }

    void aLeadingAxisHoldsSamples() {
        const auto xs = [](const Integers& dims) {
            return array(Tensor::of(ElementType::Float32, dims, {1, 2, 3, 4, 5, 6}));
        };
        const auto taking = [](const std::string& shape) {
            return modelOf("g (float" + shape + " x) => (float" + shape + " y) { y = Relu(x) }");
        };
        for (const auto& [shape, dims] :
             {std::pair{"[2]", Integers{3, 2}}, {"[1, 2]", {3, 2}}, {"[n, 2]", {3, 1, 2}}}) {
            const auto sets = readInputs({xs(dims)}, taking(shape));
            QCOMPARE(sets.size(), 3);
            QCOMPARE(sets[2].at("x")->numbers(), std::vector({5.0, 6.0}));
        }
        QCOMPARE(readInputs({xs({3, 2})}, taking("[n, 2]")).size(), 1);
        QCOMPARE(readInputs({xs({6})}, taking("")).size(), 6);
        VERIFY_CONTAINS(errorOf([&] { readInputs({xs({3, 2})}, taking("[2, 2]")); }), "it holds float32 3×2");
    }

    void aValueThatDoesNotFitIsNamed() {
        const auto read = [](const std::string& type, const std::string& name, const TensorPtr& tensor) {
            return errorOf([&] { readInputs({name + "=" + array(tensor)}, takingIds(type)); });
        };
        VERIFY_CONTAINS(read("int32", "ids", idTensor({1, 1LL << 31})),
                        "it holds 2147483648, which does not fit the int32 input “ids”");
        VERIFY_CONTAINS(read("uint64", "ids", idTensor({-1})), "it holds -1,");
        VERIFY_CONTAINS(read("bool", "ids", idTensor({0, 1, 2})), "it holds 2,");
        VERIFY_CONTAINS(read("int64", "ids", Tensor::of(ElementType::UInt64, {1, 1}, {1e19})), "10000000000000000000");
        VERIFY_CONTAINS(read("int32", "x", Tensor::of(ElementType::Float32, {2}, {INFINITY, 7e4})), "it holds 70000,");
        const Integers large{(1LL << 62) + 1};
        QCOMPARE(readInputs({"ids=" + array(idTensor(large))}, takingIds("uint64"))[0]["ids"]->integers(), large);
    }

    void mistakesAreNamed() {
        const auto read = [](const std::string& spec, const Model& model = takingIds()) {
            return errorOf([&] { readInputs({spec}, model); });
        };
        VERIFY_CONTAINS(read("id=a.npy"), "no input “id”. It takes “ids”, “x”");
        VERIFY_CONTAINS(read(archive("plain"), modelOf("g (float[2] x, bool m) => (float[2] y) { y = Relu(x) }")),
                        "plain.npz: the model has no input “ids”");
        VERIFY_CONTAINS(read("ids=" + array(Tensor::of({1}))), "it holds int64 1, and the input “ids” is int32 b×s");
        VERIFY_CONTAINS(read("x=" + array(Tensor::of({1, 2}))), "the input “x” is float16 2");
        VERIFY_CONTAINS(read(scratchFile("a").parent_path()), "holds no .npz file");
        VERIFY_CONTAINS(read("x=" + writeFile(scratchFile("a.pb"), "text").string()), "not an ONNX tensor");
    }

    void aDamagedArchiveNeverGivesOtherNumbers() {
        const std::string whole = bytesOf(archive("compressed"));
        const Feed right = readNpz(archive("compressed"));
        const Path path = scratchFile("a.npz");
        for (std::size_t at = 0; at < whole.size(); ++at) {
            std::string bytes = whole;
            bytes[at] = static_cast<char>(~bytes[at]);
            Feed arrays;
            errorOf([&] { arrays = readNpz(writeFile(path, bytes)); });
            for (const auto& [name, tensor] : arrays)
                QVERIFY(!right.contains(name) || tensor->bytes() == right.at(name)->bytes());
            writeFile(path, whole.substr(0, std::min(at, whole.size() - 5)));
            VERIFY_CONTAINS(errorOf([&] { readNpz(path); }), "cut off");
        }
    }
};

const Suite<InputFilesTest> inputFilesTest;

} // namespace fuselens::tests

#include "input_files_test.moc"
