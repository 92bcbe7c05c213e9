#include "core/run/inputs/arrays.h"

#include "core/files/npy.h"
#include "core/model/proto/protos.h"
#include "core/run/inputs/input_files.h"
#include "core/run/inputs/reader.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace fuselens {
namespace {

using Path = std::filesystem::path;

std::pair<std::string, TensorPtr> readProto(const Path& path) {
    const InputFile file(path);
    onnx::TensorProto proto;
    if (file.size() > INT32_MAX || !proto.ParseFromString(file.read(0, file.size())) || proto.data_type() == 0 ||
        proto.has_segment())
        throw Error("it is not an ONNX tensor");
    if (proto.data_location() == onnx::TensorProto::EXTERNAL)
        throw Error("its data is in another file");
    return {proto.name(), tensorOf(proto, {})};
}

TensorPtr asFloats(const Tensor& tensor, ElementType type, const auto& outOfRange) {
    const std::vector<double> numbers = tensor.numbers();
    TensorPtr result = Tensor::of(type, tensor.dims, numbers);
    for (const auto [before, after] : std::views::zip(numbers, result->numbers()))
        if (std::isfinite(before) && !std::isfinite(after))
            throw outOfRange(before);
    return result;
}

/// Converts integers through their bytes, since a double does not hold every int64.
TensorPtr asIntegers(const Tensor& tensor, ElementType type, const auto& outOfRange) {
    const Integers integers = tensor.integers();
    const std::size_t width = bitsOf(type) / 8;
    std::string bytes(integers.size() * width, '\0');
    for (std::size_t index = 0; index < integers.size(); ++index)
        std::memcpy(&bytes[index * width], &integers[index], width);
    auto result = std::make_shared<Tensor>(type, tensor.dims, std::move(bytes));
    for (const auto [before, after] : std::views::zip(integers, result->integers())) {
        if (before < 0 && tensor.type == ElementType::UInt64)
            throw outOfRange(static_cast<std::uint64_t>(before));
        if (before != after || (before < 0 && type == ElementType::UInt64) || (before > 1 && type == ElementType::Bool))
            throw outOfRange(before);
    }
    return result;
}

bool hasShapeOf(const Integers& dims, const Facts& input) {
    const auto fits = [](const Dim& wanted, std::int64_t size) { return wanted.value().value_or(size) == size; };
    // ONNX Runtime takes any shape for a scalar, and users save one as a vector.
    return input.rank().value_or(0) == 0 || std::ranges::equal(*input.shape, dims, fits);
}

TensorPtr convertedFor(const TensorPtr& tensor, const Value& input) {
    const ElementType type = input.facts.type;
    const bool isOfKind = tensor->type == type ||
                          (isNumeric(type) && isNumeric(tensor->type) && isFloating(type) == isFloating(tensor->type));
    if (!isOfKind || !hasShapeOf(tensor->dims, input.facts))
        throw Error("it holds {} {}, and the input {} is {}", nameOf(tensor->type),
                    shapeText(Shape(std::from_range, tensor->dims)), quote(input.name), printable(input.facts.text()));
    if (tensor->type == type)
        return tensor;
    const auto outOfRange = [&](auto number) {
        return Error("it holds {}, which does not fit the {} input {}", number, nameOf(type), quote(input.name));
    };
    return isFloating(type) ? asFloats(*tensor, type, outOfRange) : asIntegers(*tensor, type, outOfRange);
}

/// The shape of one sample in an array that has a leading axis of them. Nothing if the array is one sample.
std::optional<Integers> shapeOfOneSample(const Integers& dims, const Facts& input) {
    if (dims.empty() || dims.front() == 0 || !input.shape)
        return {};
    if (input.rank() == 0)
        return dims.size() == 1 && dims.front() > 1 ? std::optional(Integers()) : std::nullopt;
    Integers one(dims.begin() + 1, dims.end());
    const std::int64_t batch = input.shape->front().value().value_or(0);
    if (std::ssize(dims) == input.rank() && dims.size() > 1 && batch > 0 && dims.front() % batch == 0)
        one.insert(one.begin(), batch);
    return hasShapeOf(one, input) && elementCount(one) > 0 ? std::optional(one) : std::nullopt;
}

/// Joins the samples of each input into sets. An input with one sample has it in every set.
std::vector<Feed> setsOfSamples(const std::map<std::string, std::vector<TensorPtr>>& samples) {
    if (samples.empty())
        throw Error("it holds none of the model's inputs");
    const auto& [longest, most] =
        *std::ranges::max_element(samples, {}, [](const auto& one) { return one.second.size(); });
    std::vector<Feed> sets(most.size());
    for (const auto& [name, own] : samples) {
        if (own.size() != 1 && own.size() != sets.size())
            throw Error("it holds {} samples for {}, and {} for {}", sets.size(), quote(longest), own.size(),
                        quote(name));
        for (const auto [index, set] : std::views::enumerate(sets))
            set[name] = own[own.size() == 1 ? 0 : index];
    }
    return sets;
}

} // namespace

ArrayReader::ArrayReader(const Model& model, Spool& spool)
    : model_(model), spool_(spool), required_(requiredInputsOf(model)) {
    for (const ValueId id : model[Model::mainGraph].inputs)
        inputs_[model[id].name] = &model[id];
}

std::vector<TensorPtr> ArrayReader::samplesIn(const TensorPtr& array, const std::string& input) {
    const Value& value = *inputs_.at(input);
    const auto dims = isNumeric(array->type) ? shapeOfOneSample(array->dims, value.facts) : std::nullopt;
    if (!dims)
        return {spooled(*convertedFor(array, value), spool_)};
    std::vector<TensorPtr> samples;
    const std::int64_t length = Tensor{array->type, *dims}.byteCount();
    for (std::int64_t offset = 0; offset < array->byteCount(); offset += length) {
        const auto sample = std::make_shared<Tensor>(array->type, *dims, array->bytes(offset, length));
        samples.push_back(spooled(*convertedFor(sample, value), spool_));
    }
    return samples;
}

std::vector<TensorPtr> ArrayReader::readArray(const Path& path, const std::string& input) {
    const TensorPtr array = absl::EndsWithIgnoreCase(path.native(), ".pb")
                                ? withFileInErrors("read", path, [&] { return readProto(path).second; })
                                : readNpy(path);
    return withFileInErrors("use", path, [&] { return samplesIn(array, input); });
}

std::vector<Feed> ArrayReader::readArchive(const Path& path) {
    Feed arrays = readNpz(path, [this](const std::string& name) {
        return inputs_.contains(name) ||
               std::ranges::any_of(std::views::iota(0UZ, required_.size()),
                                   [&](std::size_t index) { return name == formatted("arr_{}", index); });
    });
    // numpy.savez calls unnamed arrays arr_0, arr_1 and so on.
    for (const auto [index, name] : std::views::enumerate(required_))
        if (const std::string key = formatted("arr_{}", index); arrays.contains(key) && !inputs_.contains(key))
            arrays.try_emplace(name, arrays.extract(key).mapped());
    // Other arrays, such as expected results, do no harm. But where an input is missing, one may be misspelt.
    const bool isComplete = std::ranges::all_of(required_, [&](const auto& name) { return arrays.contains(name); });
    return withFileInErrors("use", path, [&] {
        std::map<std::string, std::vector<TensorPtr>> samples;
        for (const auto& [name, tensor] : arrays)
            if (inputs_.contains(name))
                samples[name] = samplesIn(tensor, name);
            else if (!isComplete)
                throw noSuchInput(model_, name);
        return setsOfSamples(samples);
    });
}

Feed ArrayReader::readTestData(const Path& folder) {
    Feed set;
    for (const Path& file : tensorFilesIn(folder))
        withFileInErrors("read", file, [&] {
            auto [name, tensor] = readProto(file);
            if (!inputs_.contains(name) && set.size() >= required_.size())
                throw Error("the model takes only {}", counted(required_.size(), "input"));
            if (!inputs_.contains(name))
                name = required_[set.size()];
            if (!set.emplace(name, spooled(*convertedFor(tensor, *inputs_.at(name)), spool_)).second)
                throw Error("it is the second tensor for the input {}", quote(name));
        });
    return set;
}

std::vector<Feed> inputsThatFit(const std::vector<Feed>& sets, const Model& model) {
    std::vector<Feed> fitting(sets.size());
    for (const ValueId id : model[Model::mainGraph].inputs)
        for (auto [given, kept] : std::views::zip(sets, fitting))
            try {
                if (given.contains(model[id].name))
                    kept[model[id].name] = convertedFor(given.at(model[id].name), model[id]);
            } catch (const Error&) {
                continue; // the tensor suits the model as it was before or after an edit
            }
    std::erase_if(fitting, [](const Feed& set) { return set.empty(); });
    return fitting;
}

} // namespace fuselens
