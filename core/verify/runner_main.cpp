// fuselens-runner: runs models for the core, on the socket that is its standard input. It is a process of its own
// because some valid models crash ONNX Runtime.
#include "core/base/error.h"
#include "core/verify/channel.h"

#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <list>
#include <ranges>

namespace fuselens {
namespace {

class Sessions {
public:
    Ort::Session& operator[](const std::string& model) {
        const auto found = std::ranges::find(recent_, model, &Entry::first);
        if (found != recent_.end()) {
            recent_.splice(recent_.begin(), recent_, found);
        } else {
            if (recent_.size() == remembered)
                recent_.pop_back();
            recent_.emplace_front(model, open(model));
        }
        return recent_.front().second;
    }

private:
    using Entry = std::pair<std::string, Ort::Session>;
    static constexpr std::size_t remembered = 64;

    Ort::Session open(const std::string& model) {
        Ort::SessionOptions options;
        // With its own fusions on, ONNX Runtime would compare its rewrite with ours.
        options.SetGraphOptimizationLevel(ORT_DISABLE_ALL);
        options.DisableCpuMemArena();
        if (model.starts_with('@'))
            return {environment_, model.substr(1).c_str(), options};
        options.SetIntraOpNumThreads(1);
        return {environment_, model.data(), model.size(), options};
    }

    Ort::Env environment_{ORT_LOGGING_LEVEL_FATAL, "fuselens"};
    std::list<Entry> recent_;
};

/// Strings, sequences and maps come back as a tensor of unknown type.
Tensor tensorOf(const Ort::Value& value) {
    if (!value || !value.IsTensor())
        return {};
    const auto info = value.GetTensorTypeAndShapeInfo();
    if (info.GetElementType() == ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING)
        return {};
    const std::size_t size = value.GetTensorSizeInBytes();
    return {static_cast<ElementType>(info.GetElementType()), info.GetShape(),
            size == 0 ? std::string() : std::string(static_cast<const char*>(value.GetTensorRawData()), size)};
}

std::vector<Tensor> run(Ort::Session& session, const std::vector<std::string>& names, std::vector<Tensor>& tensors) {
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
    const auto results = session.Run(Ort::RunOptions(), pointers(names).data(), inputs.data(), inputs.size(),
                                     pointers(outputs).data(), outputs.size());
    return results | std::views::transform(tensorOf) | std::ranges::to<std::vector>();
}

void answer(Channel& channel, Sessions& sessions) {
    const std::string model = channel.readBytes();
    std::vector<std::string> names(channel.readNumber());
    std::vector<Tensor> inputs;
    for (std::string& name : names) {
        name = channel.readBytes();
        inputs.push_back(channel.readTensor());
    }
    std::vector<Tensor> outputs;
    std::string error;
    try {
        outputs = run(sessions[model], names, inputs);
    } catch (const std::exception& failure) {
        error = failure.what();
    }
    channel.write(error);
    channel.write(std::ssize(outputs));
    for (const Tensor& output : outputs)
        channel.write(output);
}

} // namespace
} // namespace fuselens

int main() try {
    fuselens::Channel channel(0);
    fuselens::Sessions sessions;
    for (;;)
        fuselens::answer(channel, sessions);
} catch (const fuselens::Error&) {
    return 0; // the core has closed the socket
} catch (...) {
    return 1;
}
