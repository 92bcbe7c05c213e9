#include "core/run/samples/input_files.h"

#include "core/files/npy.h"
#include "core/model/proto/protos.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace fuselens {
namespace {

using Path = std::filesystem::path;

bool isFolder(const Path& path) {
    std::error_code ignored;
    return std::filesystem::is_directory(path, ignored);
}

bool pathExists(const Path& path) {
    std::error_code ignored;
    return std::filesystem::exists(path, ignored);
}

bool endsIn(const Path& path, std::string_view ending) {
    return absl::EndsWithIgnoreCase(path.native(), ending);
}

/// Lists a folder without hidden files, such as macOS's “._” files. Shorter names come first: set_2 before set_10.
std::vector<Path> entriesOf(const Path& folder) {
    std::vector<Path> entries;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error))
        if (!entry->path().filename().native().starts_with('.'))
            entries.push_back(entry->path());
    if (error)
        throw fileError("read", folder, error.message());
    std::ranges::sort(entries, {}, [](const Path& path) { return std::pair(path.native().size(), path); });
    return entries;
}

Path testInput(const Path& folder, std::size_t index) {
    return folder / formatted("input_{}.pb", index);
}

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

bool hasShapeOf(const Tensor& tensor, const Facts& input) {
    const auto fits = [](const Dim& wanted, std::int64_t size) { return wanted.value().value_or(size) == size; };
    // ONNX Runtime takes any shape for a scalar, and users save one as a vector.
    return input.rank().value_or(0) == 0 || std::ranges::equal(*input.shape, tensor.dims, fits);
}

TensorPtr convertedFor(const TensorPtr& tensor, const Value& input) {
    const ElementType type = input.facts.type;
    const bool isOfKind = tensor->type == type ||
                          (isNumeric(type) && isNumeric(tensor->type) && isFloating(type) == isFloating(tensor->type));
    if (!isOfKind || !hasShapeOf(*tensor, input.facts))
        throw Error("it holds {} {}, and the input {} is {}", nameOf(tensor->type),
                    shapeText(Shape(std::from_range, tensor->dims)), quote(input.name), printable(input.facts.text()));
    if (tensor->type == type)
        return tensor;
    const auto outOfRange = [&](auto number) {
        return Error("it holds {}, which does not fit the {} input {}", number, nameOf(type), quote(input.name));
    };
    return isFloating(type) ? asFloats(*tensor, type, outOfRange) : asIntegers(*tensor, type, outOfRange);
}

class InputReader {
public:
    explicit InputReader(const Model& model) {
        for (const ValueId id : model[Model::mainGraph].inputs) {
            inputs_[model[id].name] = &model[id];
            if (!model[id].stored)
                required_.push_back(model[id].name);
        }
    }

    void read(const std::string& spec) {
        // Both a name and a path may have an equals sign in them.
        std::size_t equals = spec.rfind('=');
        while (equals != std::string::npos && !inputs_.contains(spec.substr(0, equals)))
            equals = equals == 0 ? std::string::npos : spec.rfind('=', equals - 1);
        if (equals != std::string::npos)
            readNamed(spec.substr(0, equals), spec.substr(equals + 1));
        else if (spec.contains('=') && !pathExists(spec))
            throw Error("Cannot use {}: {}", printable(spec, 1000), noSuchInput(spec.substr(0, spec.find('='))).what());
        else if (isFolder(spec))
            readFolder(spec);
        else
            readArchive(spec);
    }

    std::vector<Feed> sets() const {
        std::size_t variants = 1;
        for (const auto& tensors : std::views::values(named_))
            variants = std::max(variants, tensors.size());
        std::vector<Feed> sets;
        for (const Feed& fileSet : fileSets_.empty() ? std::vector<Feed>(1) : fileSets_)
            for (std::size_t variant = 0; variant < variants; ++variant) {
                Feed& set = sets.emplace_back(fileSet);
                for (const auto& [name, tensors] : named_)
                    set[name] = tensors[std::min(variant, tensors.size() - 1)];
            }
        return sets;
    }

    /// The files read so far.
    std::vector<Path> files;

private:
    Error noSuchInput(const std::string& name) const {
        return Error("the model has no input {}. It takes {}", quote(name),
                     required_.empty() ? "none" : joined(required_ | std::views::take(20), ", ", quote));
    }

    void readNamed(const std::string& name, const Path& path) {
        files.push_back(path);
        const TensorPtr tensor = endsIn(path, ".pb")
                                     ? withFileInErrors("read", path, [&] { return readProto(path).second; })
                                     : readNpy(path);
        named_[name].push_back(withFileInErrors("use", path, [&] { return convertedFor(tensor, *inputs_.at(name)); }));
    }

    void readArchive(const Path& path) {
        files.push_back(path);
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
        Feed& set = fileSets_.emplace_back();
        withFileInErrors("use", path, [&] {
            for (const auto& [name, tensor] : arrays)
                if (inputs_.contains(name))
                    set[name] = convertedFor(tensor, *inputs_.at(name));
                else if (!isComplete)
                    throw noSuchInput(name);
            if (set.empty())
                throw Error("it holds none of the model's inputs");
        });
    }

    /// Reads an ONNX test-data set. A tensor whose name is no input's is matched by its position.
    void readTestData(const Path& folder) {
        Feed& set = fileSets_.emplace_back();
        for (std::size_t index = 0; pathExists(testInput(folder, index)); ++index)
            withFileInErrors("read", testInput(folder, index), [&] {
                auto [name, tensor] = readProto(files.emplace_back(testInput(folder, index)));
                if (!inputs_.contains(name) && index >= required_.size())
                    throw Error("the model takes only {}", counted(required_.size(), "input"));
                if (!inputs_.contains(name))
                    name = required_[index];
                if (!set.emplace(name, convertedFor(tensor, *inputs_.at(name))).second)
                    throw Error("it is the second tensor for the input {}", quote(name));
            });
    }

    void readFolder(const Path& folder) {
        const std::size_t before = fileSets_.size();
        if (pathExists(testInput(folder, 0)))
            readTestData(folder);
        for (const Path& entry : entriesOf(folder))
            if (pathExists(testInput(entry, 0)))
                readTestData(entry);
            else if (endsIn(entry, ".npz"))
                readArchive(entry);
        if (fileSets_.size() == before)
            throw fileError("use", folder, "it holds no .npz file, and no test-data set with an input_0.pb");
    }

    std::map<std::string, const Value*> inputs_;
    /// The inputs that have no default, in order.
    std::vector<std::string> required_;
    std::vector<Feed> fileSets_;
    std::map<std::string, std::vector<TensorPtr>> named_;
};

} // namespace

std::vector<Feed> readInputs(const std::vector<std::string>& specs, const Model& model) {
    if (specs.empty())
        return {};
    InputReader reader(model);
    for (const std::string& spec : specs)
        reader.read(spec);
    return reader.sets();
}

std::vector<Path> inputFiles(const std::vector<std::string>& specs, const Model& model) {
    InputReader reader(model);
    for (const std::string& spec : specs)
        try {
            reader.read(spec);
        } catch (const Error&) {
            continue; // readInputs reports this error
        }
    return reader.files;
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

bool isInputSpec(const std::string& spec) {
    return spec.contains('=') || endsIn(spec, ".npz") || isFolder(spec);
}

} // namespace fuselens
