#include "core/files/write.h"
#include "tests/support/program.h"
#include "tests/support/protos.h"

#include <QProcess>
#include <QThread>

#include <csignal>

namespace fuselens::tests {

namespace {

namespace fs = std::filesystem;

/// A model with 64 MB of external weights that all have this value.
Path modelWith(float weight) {
    constexpr std::int64_t count = 16 << 20;
    const Path path = withExternalWeight("w.bin");
    onnx::ModelProto proto = protoOf(path);
    proto.mutable_graph()->mutable_initializer(0)->set_dims(0, count);
    proto.set_doc_string(std::to_string(weight));
    const std::vector<float> weights(count, weight);
    writeFile(path.parent_path() / "w.bin",
              {reinterpret_cast<const char*>(weights.data()), weights.size() * sizeof(float)});
    return writeFile(path, proto.SerializeAsString());
}

/// The weight of a model that has its own data, and else -1.
float weightOf(const Path& path) {
    const Model model = readModel(path);
    const Tensor& tensor = *model[valueNamed(model, "w")].stored;
    const auto weight =
        static_cast<float>(Tensor{tensor.type, {1}, tensor.bytes(tensor.byteCount() - 4, 4)}.numbers().front());
    return protoOf(path).doc_string() == std::to_string(weight) ? weight : -1;
}

std::ptrdiff_t filesBeside(const Path& path) {
    return std::ranges::distance(fs::directory_iterator(path.parent_path()));
}

} // namespace

class InterruptionTest : public QObject {
    Q_OBJECT

private slots:
    void init() {
        out_ = scratchFile("out.onnx");
        QCOMPARE((Run{"fuse", old_, "-o", out_, "--no-verify"}.code), 0);
    }

    void aFullDiskLeavesTheOldModel() {
        const Run full("sh", {"-c", R"(ulimit -f 1000; exec "$@")", "sh", fuselensProgram, "fuse", new_, "-o", out_,
                              "--no-verify"});
        QCOMPARE(full.code, 1);
        VERIFY_CONTAINS(full.error, "out.onnx: File too large");
        QCOMPARE(weightOf(out_), 1.0F);
        QCOMPARE(filesBeside(out_), 2);
    }

    void aCancelLeavesTheOldModel() {
        const Model model = readModel(new_);
        const Progress halfway{[](std::string_view /*stage*/, std::uint64_t done, std::uint64_t total) {
            if (done > total / 2)
                throw Cancelled();
        }};
        QVERIFY_THROWS_EXCEPTION(Cancelled, exportModel(model, model, out_, {false, halfway}));
        QCOMPARE(weightOf(out_), 1.0F);
        QCOMPARE(filesBeside(out_), 2);
    }

    void aSignalAtAnyMomentLeavesOneWholeModel() {
        for (const int number : {SIGTERM, SIGHUP, SIGKILL})
            for (const int delay : {0, 5, 20, 50, 100, 200}) {
                QProcess fuse;
                const float old = weightOf(out_);
                const std::ptrdiff_t before = filesBeside(out_);
                Run::start(fuse, fuselensProgram, {"fuse", old == 1 ? new_ : old_, "-o", out_, "--no-verify"});
                while (filesBeside(out_) == before && !fuse.waitForFinished(1)) {
                }
                QThread::msleep(delay);
                if (fuse.state() == QProcess::Running)
                    ::kill(static_cast<pid_t>(fuse.processId()), number);
                fuse.waitForFinished(-1);
                QCOMPARE_GT(weightOf(out_), 0);
                QVERIFY(number == SIGKILL || filesBeside(out_) == before + (weightOf(out_) == old ? 0 : 1));
            }
    }

private:
    const Path old_ = modelWith(1);
    const Path new_ = modelWith(2);
    Path out_;
};

const Suite<InterruptionTest> interruptionTest;

} // namespace fuselens::tests

#include "interruption_test.moc"
