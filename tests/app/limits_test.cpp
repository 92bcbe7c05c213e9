// Small files that ask for much. The program gets a cap on memory and processor time, and dies past either.
#include "core/base/channel.h"
#include "core/base/process.h"
#include "core/model/graph/source.h"
#include "tests/support/lines.h"
#include "tests/support/program.h"
#include "tests/support/protos.h"

#include <sys/socket.h>

namespace fuselens::tests {
namespace {

Run fuseUnderCap(const Path& model, const Path& out) {
#if __has_feature(address_sanitizer)
    const std::string cap = "ulimit -t 60"; // the sanitizer reserves terabytes of addresses
#else
    const std::string cap = "ulimit -t 20 -v 3000000";
#endif
    return {"bash", {"-c", cap + R"(; exec "$@")", "bash", fuselensProgram, "fuse", model, "-o", out}};
}

std::string doublingFunctions() {
    const auto function = [](int i) {
        return std::format(R"(<domain: "own", opset_import: ["" : 18, "own" : 1]>
            f{0} (a) => (c) {{ b = own.f{1}(a) c = own.f{1}(b) }})",
                           i, i + 1);
    };
    return linesOf(60, function) + R"(<domain: "own", opset_import: ["" : 18]> f60 (a) => (b) { b = Neg(a) })";
}

std::string tooManyNodes() {
    std::string nodes;
    for (std::size_t node = 0; node <= partLimit; ++node)
        nodes.append("\x0a\0", 2);
    onnx::ModelProto wide;
    wide.mutable_unknown_fields()->AddLengthDelimited(onnx::ModelProto::kGraphFieldNumber, nodes);
    return wide.SerializeAsString();
}

std::string tooDeepGraphs() {
    onnx::ModelProto deep = withLargeWeight();
    onnx::GraphProto* graph = deep.mutable_graph();
    for (int depth = 0; depth < 200; ++depth)
        graph = graph->add_node()->add_attribute()->mutable_g();
    return deep.SerializeAsString();
}

std::string withWeightOf(std::int64_t count) {
    onnx::ModelProto proto = withLargeWeight();
    proto.mutable_graph()->mutable_initializer(0)->set_dims(0, count);
    return proto.SerializeAsString();
}

} // namespace

class LimitsTest : public QObject {
    Q_OBJECT

private slots:
    void whatIsPastALimitIsRefused_data() {
        QTest::addColumn<QString>("model");
        QTest::addColumn<QString>("cause");
        const auto row = [](const char* name, const std::string& bytes, const char* cause) {
            const Path path = writeFile(scratchFile(name), bytes);
            QTest::newRow(name) << qt(path.string()) << cause;
            return path;
        };
        row("wide.onnx", tooManyNodes(), "more than 2000000 nodes");
        row("deep.onnx", tooDeepGraphs(), "nested");
        row("declared.onnx", withWeightOf(1'000'000'000'000), "its shape needs");
        row("overflow.onnx", withWeightOf(INT64_MAX), "impossible shape");
        row("deep.onnxtxt", modelText(std::string(100'000, '{')), "nested more than 64");
        std::filesystem::resize_file(row("long.onnx", "\x08", "larger than 2 GB"), 5'000'000'000);
        std::filesystem::resize_file(row("long.onnxtxt", "<", "limit for ONNX text"), 5'000'000'000);
    }

    void whatIsPastALimitIsRefused() {
        QFETCH(QString, model);
        QFETCH(QString, cause);
        const Path out = scratchFile("out.onnx");
        const Run run = fuseUnderCap(model.toStdString(), out);
        QCOMPARE(run.code, 1);
        VERIFY_CONTAINS(run.error, model);
        VERIFY_CONTAINS(run.error, cause);
        QCOMPARE(run.error.count('\n'), 1);
        QCOMPARE(run.out, "");
        QVERIFY(std::filesystem::is_empty(out.parent_path()));
    }

    void whatWouldExplodeIsLeftAsItIs_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("report");
        const auto row = [](const char* name, const std::string& nodes, const char* report,
                            const std::string& functions = "") {
            QTest::newRow(name) << qt(R"(<ir_version: 10, opset_import: ["" : 18, "own" : 1]>
                g (float[n] x, int64[2000000000] long) => (float[n] y, float[m] z) <float[2] v0 = {1, 2}> {
                s = Sigmoid(x) y = Mul(x, s) )" +
                                      nodes + "}" + functions)
                                << report;
        };
        row("a huge constant", "n = Constant <value_ints = [900000000000]> () e = Tile(v0, n) z = Sqrt(e)", "passes");
        row("a constant that doubles",
            linesOf(200, [](int i) { return std::format("v{0} = Concat <axis = 0> (v{1}, v{1})", i + 1, i); }) +
                " z = Neg(v200)",
            "passes");
        row("a huge rank", "e = Expand(x, long) z = Reshape(e, long)", "Applied 1 quick-gelu");
        row("calls that double", "z = own.f0(x)", "did not finish within its limit of 5 s", doublingFunctions());
    }

    void whatWouldExplodeIsLeftAsItIs() {
        QFETCH(QString, text);
        QFETCH(QString, report);
        const Path out = scratchFile("out.onnx");
        const Run run = fuseUnderCap(writeFile(scratchFile("m.onnxtxt"), text.toStdString()), out);
        VERIFY_CONTAINS(run.out + run.error, report);
        QCOMPARE(countOf(readModel(out), "QuickGelu"), 1);
        QCOMPARE_LT(std::filesystem::file_size(out), 100'000U);
    }

    void runningOutOfMemoryIsAMessage() {
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
        QSKIP("the sanitizers reserve more than any cap");
#endif
        const auto link = [](int i) { return std::format("s{0} = Sigmoid(v{0}) v{1} = Mul(v{0}, s{0})", i, i + 1); };
        const Path model = writeFile(scratchFile("m.onnxtxt"),
                                     modelText("g (float[n] v0) => (float[n] v5000) {" + linesOf(5000, link) + "}"));
        const Path out = scratchFile("out.onnx");
        int refusals = 0;
        for (int kilobytes = 24'000; !std::filesystem::exists(out); kilobytes += kilobytes / 4) {
            const Run run("bash", {"-c", std::format(R"(ulimit -d {}; exec "$@")", kilobytes), "bash", fuselensProgram,
                                   "fuse", model, "-o", out, "--no-verify"});
            QCOMPARE(run.code, std::filesystem::exists(out) ? 0 : 1);
            if (run.code != 0)
                VERIFY_CONTAINS(run.error, "there is not enough memory");
            refusals += run.code;
        }
        QCOMPARE_GT(refusals, 0);
    }

    void anEndlessCheckEndsWithItsParent() {
        const Path model = writeFile(scratchFile("m.onnxtxt"), R"(<ir_version: 10, opset_import: ["" : 18, "own" : 1]>
            g (float[1] x) => (float[1] y) { y = own.f0(x) })" + doublingFunctions());
        const ChildProcess checker({libraryFolder() / "fuselens-checker"});
        Channel channel(checker.socket(), "it", [&] {
            if (checker.processorTime().count() >= 1)
                ::shutdown(checker.socket(), SHUT_WR); // what the child sees of a killed parent
        });
        channel.write(protoOf(model).SerializeAsString());
        QCOMPARE(errorOf([&] { channel.readBytes(); }), "it crashed");
    }
};

const Suite<LimitsTest> limitsTest;

} // namespace fuselens::tests

#include "limits_test.moc"
