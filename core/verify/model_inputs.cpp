#include "core/verify/model_inputs.h"

#include "core/base/text.h"
#include "core/shapes/assumptions.h"
#include "core/verify/random.h"

#include <algorithm>
#include <charconv>
#include <set>

namespace fuselens {
namespace {

bool mentions(std::string name, std::initializer_list<std::string_view> words) {
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
    return std::ranges::any_of(words, [&](std::string_view word) { return name.contains(word); });
}

std::int64_t sizeCalled(const Sizes& sizes, bool (*test)(const std::string&)) {
    const auto found = std::ranges::find_if(sizes, test, &Sizes::value_type::first);
    return found == sizes.end() ? 0 : found->second;
}

bool isTotal(const std::string& name) {
    return mentions(name, {"total", "+"});
}

bool isPast(const std::string& name) {
    return mentions(name, {"past"}) && !isTotal(name);
}

bool isSequence(const std::string& name) {
    return mentions(name, {"seq"}) && !isPast(name) && !isTotal(name);
}

/// A tensor whose elements depend on their row and column, where the last axis is the columns.
TensorPtr byPosition(const Tensor& like, const std::function<double(bool isLastRow, std::int64_t column)>& element) {
    const std::int64_t columns = like.dims.empty() ? 1 : like.dims.back();
    std::vector<double> numbers;
    numbers.reserve(like.count());
    for (std::int64_t i = 0; i < like.count(); ++i)
        numbers.push_back(element(i >= like.count() - columns, i % columns));
    return Tensor::of(like.type, like.dims, numbers);
}

/// The length of a decoder's mask is that of its cache and its new tokens together.
void addUpTotals(Sizes& sizes, const Sizes& fixed) {
    const std::int64_t total = sizeCalled(sizes, isPast) + sizeCalled(sizes, isSequence);
    for (auto& [name, size] : sizes)
        if (isTotal(name) && total > 0 && !fixed.contains(name))
            size = total;
}

} // namespace

std::optional<std::int64_t> rowsIndexedBy(const Model& model, ValueId input) {
    static const std::set<std::string_view> passing{"Cast",  "Expand",  "Flatten",   "Identity", "Reshape",
                                                    "Slice", "Squeeze", "Transpose", "Unsqueeze"};
    std::optional<std::int64_t> rows;
    for (std::vector<ValueId> open{input}; !open.empty();) {
        const ValueId value = open.back();
        open.pop_back();
        for (const Use use : model[value].uses) {
            const Node& node = model[use.node];
            ValueId table;
            if (node.is("Gather") && use.input == 1 && node.integer("axis", 0) == 0)
                table = node.input(0);
            else if (node.op == "EmbedLayerNormalization" && use.input < 2)
                table = node.input(use.input == 0 ? 2 : 4);
            else if (use.input == 0 && passing.contains(node.op) && !node.outputs.empty() && node.outputs[0])
                open.push_back(node.outputs[0]);
            if (const auto sizes = table ? model[table].facts.sizes() : std::nullopt; sizes && !sizes->empty())
                rows = std::min(rows.value_or(INT64_MAX), sizes->front());
        }
    }
    return rows;
}

std::vector<Sizes> sizeCandidates(const Model& model, int round, const Sizes& fixed) {
    std::vector<std::string> names = openDimensions(model);
    names.emplace_back();
    // Distinct sizes show the most. Some models need multiples, sizes that agree, or a batch of one.
    enum class Scheme { Distinct, Multiples, Equal, OneBatch };
    std::vector<Sizes> candidates;
    for (const Scheme scheme : {Scheme::Distinct, Scheme::Multiples, Scheme::Equal, Scheme::OneBatch}) {
        Sizes sizes;
        std::int64_t next = 5 + round;
        for (const std::string& name : names)
            if (fixed.contains(name))
                sizes[name] = fixed.at(name);
            else if (mentions(name, {"batch"}) || name == "N" || name == "B")
                sizes[name] = scheme == Scheme::OneBatch ? 1 : 2 + round;
            else if (scheme == Scheme::Multiples || mentions(name, {"height", "width"}))
                sizes[name] = (scheme == Scheme::Distinct ? 16Z : 64Z) * (1 + (next++ + round) % 2 + round);
            else
                sizes[name] = scheme == Scheme::Distinct ? (next += 2) : 4 + 4 * round;
        addUpTotals(sizes, fixed);
        if (!std::ranges::contains(candidates, sizes))
            candidates.push_back(std::move(sizes));
    }
    return candidates;
}

Feed generateInputs(const Model& model, const Sizes& sizes, const Feed& given, int variant, int draw) {
    Random random(1 + variant + 3 * draw);
    Feed feed = given;
    for (const ValueId id : model[Model::mainGraph].inputs) {
        const Value& input = model[id];
        if (input.stored || given.contains(input.name))
            continue;
        if (!input.facts.shape)
            throw Error("the input {} has no shape to generate it with; give it as a .npy file", quote(input.name));
        Integers dims;
        for (const Dim& dim : *input.facts.shape)
            dims.push_back(dim.value() ? *dim.value() : sizes.at(dim.name()));
        const auto rows = rowsIndexedBy(model, id);
        const bool isInteger = !isFloating(input.facts.type);
        TensorPtr& tensor = feed[input.name] = random.tensor(input.facts.type, dims, 1, rows.value_or(2));
        const std::int64_t columns = dims.empty() ? 1 : dims.back();
        if (mentions(input.name, {"mask"}) && (isInteger || dims.size() == 2))
            tensor = byPosition(*tensor, [&](bool isLastRow, std::int64_t column) {
                const std::int64_t fromPaddedEnd = variant == 1 ? columns - 1 - column : column;
                return variant == 0 || !isLastRow || fromPaddedEnd >= columns / 2;
            });
        else if (input.facts.type == ElementType::Bool && tensor->count() == 1)
            tensor = byPosition(*tensor, [&](bool, std::int64_t) { return variant % 2 == 0; });
        else if (isInteger && mentions(input.name, {"position"}))
            tensor = byPosition(*tensor, [&](bool, std::int64_t column) {
                return std::min(column + sizeCalled(sizes, isPast), rows.value_or(INT64_MAX) - 1);
            });
        else if (isInteger && !rows && dims.size() <= 1) // counts and lengths
            tensor = byPosition(*tensor, [&](bool, std::int64_t) { return 1 + variant; });
        else if (!isInteger && dims.size() <= 1 && input.facts.sizes() && columns < 4) // settings, such as a speed
            tensor = byPosition(*tensor, [&](bool, std::int64_t column) {
                return 0.9 + 0.1 * static_cast<double>((variant + draw + column) % 3);
            });
    }
    return feed;
}

std::string sizesText(const Sizes& sizes) {
    const auto named = sizes | std::views::drop(1) | std::ranges::to<std::vector>();
    if (named.empty())
        return "the declared sizes";
    return joined(named, ", ",
                  [](const auto& size) { return std::format("{}={}", printable(size.first), size.second); });
}

Sizes fixedSizes(const Model& first, const Model& second, const Sizes& dims, const Feed& inputs) {
    Sizes fixed = dims;
    Model check = first;
    for (const auto& [name, size] : fixed)
        fixDimension(check, name, size);

    std::map<std::string, const Facts*> own;
    for (const ValueId id : first[Model::mainGraph].inputs)
        own[first[id].name] = &first[id].facts;
    const auto take = [&](const std::string& input, const Shape& shape) {
        for (const auto& [size, given] : std::views::zip(own.at(input)->shape.value_or(Shape()), shape))
            if (!size.name().empty() && given.value())
                fixed[size.name()] = *given.value();
    };
    for (const ValueId id : second[Model::mainGraph].inputs)
        if (own.contains(second[id].name))
            take(second[id].name, second[id].facts.shape.value_or(Shape()));
    for (const auto& [name, tensor] : inputs) {
        if (!own.contains(name))
            throw Error("there is no input {}; there are {}", quote(name), joined(own | std::views::keys, ", ", quote));
        if (own[name]->type != tensor->type)
            throw Error("the input {} is {}, and its file holds {}", quote(name), own[name]->text(),
                        nameOf(tensor->type));
        take(name, Shape(std::from_range, tensor->dims));
    }
    return fixed;
}

Sizes firstThatRuns(const std::vector<Sizes>& candidates, std::string_view subject,
                    const std::function<void(const Sizes&)>& run) {
    std::string firstRefusal;
    for (const Sizes& sizes : candidates)
        try {
            run(sizes);
            return sizes;
        } catch (const Refusal& refusal) {
            firstRefusal = firstRefusal.empty() ? refusal.what() : firstRefusal;
        }
    throw Error("{} does not run with {}; it may need other sizes or real inputs. {}", subject,
                sizesText(candidates.front()), firstRefusal);
}

} // namespace fuselens
