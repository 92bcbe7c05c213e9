// fuselens-runner runs models for the core, over the socket that is its standard input. It is a separate process
// because some valid models crash ONNX Runtime. Its argument is the number of threads.
#include "core/base/error.h"
#include "core/base/process.h"
#include "core/run/runtime/protocol.h"

#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <list>
#include <ranges>

namespace fuselens {
namespace {

bool givesOutputs(RunMode mode) {
    return mode == RunMode::Plain || mode == RunMode::Once || mode == RunMode::Deployed;
}

class Sessions {
public:
    explicit Sessions(int threads) : threads_(threads) {}

    Ort::Session& get(RunMode mode, std::string model, bool anew) {
        Key key{mode, std::move(model)};
        if (anew)
            recent_.remove_if([&](const Entry& entry) { return entry.first == key; });
        const auto found = std::ranges::find(recent_, key, &Entry::first);
        if (found != recent_.end()) {
            recent_.splice(recent_.begin(), recent_, found);
        } else {
            if (recent_.size() == remembered)
                recent_.pop_back();
            recent_.emplace_front(key, open(mode, key.second));
        }
        return recent_.front().second;
    }

    /// Ends the session that was used last.
    void close() { recent_.pop_front(); }

private:
    using Key = std::pair<RunMode, std::string>;
    using Entry = std::pair<Key, Ort::Session>;
    static constexpr std::size_t remembered = 64;

    Ort::Session open(RunMode mode, const std::string& model) {
        Ort::SessionOptions options;
        const bool optimises = mode != RunMode::Plain && mode != RunMode::Once && mode != RunMode::Traced;
        options.SetGraphOptimizationLevel(optimises ? ORT_ENABLE_ALL : ORT_DISABLE_ALL);
        options.AddConfigEntry("session.intra_op.allow_spinning", "0"); // sessions take turns
        if (givesOutputs(mode))
            options.DisableCpuMemArena();
        if (mode == RunMode::Traced || mode == RunMode::Profiled)
            options.EnableProfiling((model.substr(1) + ".trace").c_str());
        if (mode == RunMode::Profiled) {
            options.SetOptimizedModelFilePath((model.substr(1) + ".optimised").c_str());
            options.AddConfigEntry("session.optimized_model_external_initializers_file_name", "optimised.data");
        }
        options.SetIntraOpNumThreads(threads_);
        if (model.starts_with('@'))
            return {environment_, model.substr(1).c_str(), options};
        options.SetIntraOpNumThreads(1);
        return {environment_, model.data(), model.size(), options};
    }

    int threads_;
    Ort::Env environment_{ORT_LOGGING_LEVEL_FATAL, "fuselens"};
    std::list<Entry> recent_;
};

/// Sequences and maps come back as a tensor of unknown type.
Tensor tensorOf(const Ort::Value& value) {
    if (!value || !value.IsTensor())
        return {};
    const auto info = value.GetTensorTypeAndShapeInfo();
    if (info.GetElementType() == ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING) {
        std::string strings;
        for (std::size_t i = 0; i < info.GetElementCount(); ++i)
            strings += std::string(i == 0 ? 0 : 1, '\0') + value.GetStringTensorElement(i);
        return {ElementType::String, info.GetShape(), strings};
    }
    const std::size_t size = value.GetTensorSizeInBytes();
    return {static_cast<ElementType>(info.GetElementType()), info.GetShape(),
            size == 0 ? std::string() : std::string(static_cast<const char*>(value.GetTensorRawData()), size)};
}

std::vector<Ort::Value> run(Ort::Session& session, const std::vector<std::string>& names,
                            std::vector<Tensor>& tensors) {
    const auto memory = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
    std::vector<Ort::Value> inputs;
    for (Tensor& tensor : tensors) {
        auto& bytes = std::get<std::string>(tensor.data);
        inputs.push_back(Ort::Value::CreateTensor(memory, bytes.data(), bytes.size(), tensor.dims.data(),
                                                  tensor.dims.size(),
                                                  static_cast<ONNXTensorElementDataType>(tensor.type)));
    }
    const auto pointers = [](const std::vector<std::string>& strings) {
        return strings | std::views::transform(&std::string::c_str) | std::ranges::to<std::vector>();
    };
    const std::vector<std::string> outputs = session.GetOutputNames();
    return session.Run(Ort::RunOptions(), pointers(names).data(), inputs.data(), inputs.size(),
                       pointers(outputs).data(), outputs.size());
}

void writeAnswer(Channel& channel, const std::string& error, Loading loading, std::chrono::nanoseconds elapsed,
                 const std::vector<Tensor>& outputs) {
    channel.write(error);
    channel.write(static_cast<std::int64_t>(loading));
    channel.write(elapsed.count());
    channel.write(std::ssize(outputs));
    for (const Tensor& output : outputs)
        writeTensor(channel, output);
}

void answer(Channel& channel, Sessions& sessions) {
    const auto mode = static_cast<RunMode>(channel.readNumber());
    const bool anew = channel.readNumber() != 0;
    std::string model = channel.readBytes();
    std::vector<std::string> names(channel.readNumber());
    std::vector<Tensor> inputs;
    for (std::string& name : names) {
        name = channel.readBytes();
        inputs.push_back(readTensor(channel));
    }
    std::vector<Tensor> outputs;
    if (mode == RunMode::Describe) {
        for (const std::string& word : {std::string("ONNX Runtime"), Ort::GetVersionString(), std::string("CPU")})
            outputs.push_back({ElementType::String, {}, word});
        writeAnswer(channel, "", Loading::Done, {}, outputs);
        return;
    }
    std::string error;
    Loading loading = Loading::Failed;
    std::chrono::nanoseconds elapsed{};
    try {
        Ort::Session& session = sessions.get(mode, std::move(model), anew);
        loading = Loading::Done;
        for (int extra = 0; mode == RunMode::Profiled && extra < 5; ++extra)
            run(session, names, inputs);
        const auto start = std::chrono::steady_clock::now();
        const auto results = mode == RunMode::Placed ? std::vector<Ort::Value>() : run(session, names, inputs);
        elapsed = std::chrono::steady_clock::now() - start;
        if (givesOutputs(mode))
            outputs.append_range(results | std::views::transform(tensorOf));
        if (mode != RunMode::Plain && mode != RunMode::Deployed && mode != RunMode::Timed)
            sessions.close();
    } catch (const std::exception& failure) {
        error = failure.what();
        if (const auto* own = dynamic_cast<const Ort::Exception*>(&failure);
            own && own->GetOrtErrorCode() == ORT_NOT_IMPLEMENTED && loading == Loading::Failed)
            loading = Loading::LacksKernel;
    }
    writeAnswer(channel, error, loading, elapsed, outputs);
}

} // namespace
} // namespace fuselens

int main(int argc, char** argv) try {
    // Without this, ONNX Runtime sends telemetry as soon as it starts. Its API for turning that off comes too late.
    ::setenv("ORT_DISABLE_TELEMETRY", "1", 1);
    fuselens::exitWithParent();
    fuselens::keepFreedMemory();
    fuselens::Channel channel(0, "Fuselens");
    fuselens::Sessions sessions(argc > 1 ? std::stoi(argv[1]) : 0);
    for (;;)
        fuselens::answer(channel, sessions);
} catch (const fuselens::Error&) {
    return 0; // the core has closed the socket
} catch (...) {
    return 1;
}
