#include "core/run/samples/model_inputs.h"

#include "core/base/text.h"
#include "core/run/samples/random.h"

#include <algorithm>
#include <set>

namespace fuselens {
namespace {

class Generator {
public:
    Generator(const Model& model, const Sizes& sizes, const InputStyle& draw)
        : model_(model), sizes_(sizes), draw_(draw), random_(1 + draw.index) {}

    TensorPtr tensorFor(ValueId id) {
        const Value& input = model_[id];
        if (!input.facts.shape)
            throw Error("the input {} has no shape to generate it with; give it as a file", quote(input.name));
        Integers dims;
        for (const auto& [axis, dim] : std::views::enumerate(*input.facts.shape))
            dims.push_back(dim.value() ? *dim.value() : sizes_.at(dimensionName(input, axis)));
        const ElementType type = input.facts.type;
        const auto rows = rowsIndexedBy(model_, id);
        tensor_ = random_.tensor(type, dims, draw_.spread, rows.value_or(draw_.limit));
        ++turn_;

        if (draw_.settings.contains(input.name))
            return filled([&](std::int64_t) { return draw_.settings.at(input.name); });
        if (isMask(input))
            return mask();
        if (type == ElementType::Bool)
            return tensor_->count() == 1 ? filled([&](auto) { return (draw_.index >> (flags_++ % 3)) % 2 == 0; })
                                         : tensor_;
        if (!isFloating(type))
            return integers(input, rows);
        const bool isSetting = dims.size() <= 1 && input.facts.sizes() && tensor_->count() < 4;
        if (!isSetting || draw_.isWild)
            return tensor_;
        return filled([&](std::int64_t i) { return 0.8 + 0.07 * static_cast<double>((draw_.index + i + turn_) % 5); });
    }

    /// Near the default, since that tells which values make sense.
    TensorPtr insteadOf(const TensorPtr& stored) {
        tensor_ = stored;
        const std::vector<double> numbers = stored->numbers();
        return filled([&](std::int64_t i) -> double {
            if (isFloating(stored->type))
                return numbers[i] * (1.1 + 0.01 * static_cast<double>(random_.below(30))) + 0.01;
            return stored->type == ElementType::Bool ? static_cast<double>(numbers[i] == 0) : numbers[i] + 1;
        });
    }

private:
    /// A tensor like the current one, with elements by their index.
    TensorPtr filled(const std::function<double(std::int64_t)>& element) const {
        return Tensor::of(tensor_->type, tensor_->dims,
                          {std::from_range, std::views::iota(0Z, tensor_->count()) | std::views::transform(element)});
    }

    std::int64_t columns() const { return tensor_->dims.empty() ? 1 : tensor_->dims.back(); }

    TensorPtr mask() {
        if (!draw_.mayPad)
            return filled([](std::int64_t) { return 1; });
        const std::int64_t padding = draw_.index % 3 == 0 ? 0 : std::max(columns() / 2 - masks_++ % 3, 0Z);
        return filled([&](std::int64_t i) {
            const std::int64_t column = i % columns();
            if (draw_.isWild)
                return column == 0 || random_.below(3) > 0;
            const bool isLastRow = i >= tensor_->count() - columns();
            return !isLastRow || (draw_.index % 3 == 1 ? columns() - 1 - column : column) >= padding;
        });
    }

    TensorPtr integers(const Value& input, std::optional<std::int64_t> rows) {
        Integers aimed = draw_.rows;
        std::erase_if(aimed, [&](std::int64_t row) { return row >= rows; });
        if (!aimed.empty())
            return filled([&](std::int64_t i) { return aimed[i % aimed.size()]; });
        if (holdsPositions(input) && !(draw_.isWild && rows)) {
            const auto past = std::ranges::find_if(sizes_, isNameOfCacheLength, &Sizes::value_type::first);
            const std::int64_t start = past == sizes_.end() ? 0 : past->second;
            return filled(
                [&](std::int64_t i) { return std::min(start + i % columns(), rows.value_or(INT64_MAX) - 1); });
        }
        if (rows || bitsOf(tensor_->type) == 8)
            return tensor_;
        // Counts and lengths. A large one could cost any time.
        if (tensor_->dims.size() <= 1)
            return filled([&](std::int64_t i) {
                return draw_.limit > 2 ? random_.below(std::min(draw_.limit, 100Z)) : 1 + (draw_.index + turn_ + i) % 5;
            });
        if (draw_.isWild && nameOf(tensor_->type).starts_with("int"))
            return filled([&](std::int64_t) { return random_.below(2 * draw_.limit) - draw_.limit; });
        return tensor_;
    }

    const Model& model_;
    const Sizes& sizes_;
    const InputStyle& draw_;
    Random random_;
    /// Random numbers of the shape of the input at hand.
    TensorPtr tensor_;
    /// How many inputs, masks and conditions there have been.
    std::int64_t turn_ = 0;
    std::int64_t masks_ = 0;
    int flags_ = 0;
};

} // namespace

Feed generateInputs(const Model& model, const Sizes& sizes, const Feed& given, const InputStyle& draw) {
    Generator generator(model, sizes, draw);
    const std::set<std::string> overridden(std::from_range, draw.overridden);
    Feed feed = given;
    for (const ValueId id : model[Model::mainGraph].inputs)
        if (const Value& input = model[id]; given.contains(input.name))
            continue;
        else if (!input.stored)
            feed[input.name] = generator.tensorFor(id);
        else if (overridden.contains(input.name))
            feed[input.name] = generator.insteadOf(input.stored);
    return feed;
}

} // namespace fuselens
