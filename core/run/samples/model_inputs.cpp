#include "core/run/samples/model_inputs.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

namespace fuselens {
namespace {

class InputGenerator {
public:
    InputGenerator(const Model& model, const Sizes& sizes, const InputStyle& style)
        : model_(model), sizes_(sizes), style_(style), random_(1 + style.index) {}

    TensorPtr tensorFor(ValueId id) {
        const Value& input = model_[id];
        if (!input.facts.shape)
            throw Error("the input {} has no shape to generate it with; give it as a file", quote(input.name));
        Integers dims;
        for (const auto& [axis, dim] : std::views::enumerate(*input.facts.shape))
            dims.push_back(dim.value() ? *dim.value() : sizes_.at(dimensionName(input, axis)));
        const ElementType type = input.facts.type;
        const auto rows = rowsIndexedBy(model_, id);
        tensor_ = random_.tensor(type, dims, style_.spread, rows.value_or(style_.limit));
        ++inputCount_;

        if (style_.settings.contains(input.name))
            return filled([&](std::int64_t) { return style_.settings.at(input.name); });
        if (isMask(input))
            return mask();
        if (type == ElementType::Bool)
            return tensor_->count() == 1 ? filled([&](auto) { return (style_.index >> (flagCount_++ % 3)) % 2 == 0; })
                                         : tensor_;
        if (!isFloating(type))
            return integers(input, rows);
        const bool isSetting = dims.size() <= 1 && input.facts.sizes() && tensor_->count() < 4;
        if (!isSetting || style_.isIrregular)
            return tensor_;
        return filled(
            [&](std::int64_t i) { return 0.8 + 0.07 * static_cast<double>((style_.index + i + inputCount_) % 5); });
    }

    /// Values close to an input's default, which is the only hint at what makes sense.
    TensorPtr nearDefault(const TensorPtr& stored) {
        tensor_ = stored;
        const std::vector<double> numbers = stored->numbers();
        return filled([&](std::int64_t i) -> double {
            if (isFloating(stored->type))
                return numbers[i] * (1.1 + 0.01 * static_cast<double>(random_.below(30))) + 0.01;
            return stored->type == ElementType::Bool ? static_cast<double>(numbers[i] == 0) : numbers[i] + 1;
        });
    }

private:
    /// A tensor with the type and shape of `tensor_`, whose elements are computed from their flat index.
    TensorPtr filled(const std::function<double(std::int64_t)>& element) const {
        return Tensor::of(tensor_->type, tensor_->dims,
                          {std::from_range, std::views::iota(0Z, tensor_->count()) | std::views::transform(element)});
    }

    std::int64_t columns() const { return tensor_->dims.empty() ? 1 : tensor_->dims.back(); }

    TensorPtr mask() {
        if (!style_.mayPad)
            return filled([](std::int64_t) { return 1; });
        const std::int64_t padding = style_.index % 3 == 0 ? 0 : std::max(columns() / 2 - maskCount_++ % 3, 0Z);
        return filled([&](std::int64_t i) {
            const std::int64_t column = i % columns();
            if (style_.isIrregular)
                return column == 0 || random_.below(3) > 0;
            const bool isLastRow = i >= tensor_->count() - columns();
            return !isLastRow || (style_.index % 3 == 1 ? columns() - 1 - column : column) >= padding;
        });
    }

    TensorPtr integers(const Value& input, std::optional<std::int64_t> rows) {
        Integers wantedRows = style_.rows;
        std::erase_if(wantedRows, [&](std::int64_t row) { return row >= rows; });
        if (!wantedRows.empty())
            return filled([&](std::int64_t i) { return wantedRows[i % wantedRows.size()]; });
        if (holdsPositions(input) && !(style_.isIrregular && rows)) {
            const auto past = std::ranges::find_if(sizes_, isNameOfCacheLength, &Sizes::value_type::first);
            const std::int64_t start = past == sizes_.end() ? 0 : past->second;
            return filled(
                [&](std::int64_t i) { return std::min(start + i % columns(), rows.value_or(INT64_MAX) - 1); });
        }
        if (rows || bitsOf(tensor_->type) == 8)
            return tensor_;
        // Scalars and vectors are probably counts or lengths, and a large one could make the run take very long.
        if (tensor_->dims.size() <= 1)
            return filled([&](std::int64_t i) {
                return style_.limit > 2 ? random_.below(std::min(style_.limit, 100Z))
                                        : 1 + (style_.index + inputCount_ + i) % 5;
            });
        if (style_.isIrregular && nameOf(tensor_->type).starts_with("int"))
            return filled([&](std::int64_t) { return random_.below(2 * style_.limit) - style_.limit; });
        return tensor_;
    }

    const Model& model_;
    const Sizes& sizes_;
    const InputStyle& style_;
    Random random_;
    /// Random numbers of the shape of the input at hand.
    TensorPtr tensor_;
    /// How many inputs, masks and boolean flags have been generated.
    std::int64_t inputCount_ = 0;
    std::int64_t maskCount_ = 0;
    int flagCount_ = 0;
};

} // namespace

Feed generateInputs(const Model& model, const Sizes& sizes, const Feed& given, const InputStyle& style) {
    InputGenerator generator(model, sizes, style);
    const std::set<std::string> overridden(std::from_range, style.overridden);
    Feed feed = given;
    for (const ValueId id : model[Model::mainGraph].inputs)
        if (const Value& input = model[id]; given.contains(input.name))
            continue;
        else if (!input.stored)
            feed[input.name] = generator.tensorFor(id);
        else if (overridden.contains(input.name))
            feed[input.name] = generator.nearDefault(input.stored);
    return feed;
}

TensorPtr Random::tensor(ElementType type, const Integers& dims, double spread, std::int64_t limit) {
    constexpr std::int64_t largest = 1 << 25;
    if (!isNumeric(type))
        throw Error("an input of type {} cannot be generated", nameOf(type));
    const auto count = elementCount(dims);
    if (!count || *count > largest)
        throw Error("an input would have more than {} elements", largest);
    std::vector<double> numbers(*count);
    if (isFloating(type)) {
        // A sum of four uniform numbers is close enough to normal, and ten times as fast.
        std::ranges::generate(numbers, [&] {
            const std::uint64_t bits = engine_();
            const auto sum = (bits & 0xFFFF) + (bits >> 16 & 0xFFFF) + (bits >> 32 & 0xFFFF) + (bits >> 48);
            return (static_cast<double>(sum) - 2 * 0xFFFF + 0.37) * (spread * std::numbers::sqrt3 / 0xFFFF);
        });
    } else if (type == ElementType::Int8 || type == ElementType::UInt8) {
        std::ranges::generate(numbers, [&, code = engine_() % 256] mutable {
            return static_cast<int>((code += 73) % 256) - (type == ElementType::Int8 ? 128 : 0);
        });
    } else {
        std::ranges::generate(numbers, [&] { return below(type == ElementType::Bool ? 2 : limit); });
    }
    return Tensor::of(type, dims, numbers);
}

TensorPtr Random::perturbed(const Tensor& tensor, double amount) {
    std::vector<double> numbers = tensor.numbers();
    std::uniform_real_distribution<double> factor(1 - amount, 1 + amount);
    for (double& number : numbers)
        if (number != std::trunc(number))
            number *= factor(engine_);
    return Tensor::of(tensor.type, tensor.dims, numbers);
}

} // namespace fuselens
