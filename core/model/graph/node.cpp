#include "core/model/graph/node.h"

#include "core/base/text.h"

#include <algorithm>
#include <ranges>

namespace fuselens {
namespace {

struct AttributeText {
    std::string operator()(Attribute::Opaque /*unused*/) const { return "…"; }
    std::string operator()(const Attribute::Reference& reference) const { return "@" + printable(reference.name); }
    std::string operator()(std::int64_t number) const { return std::to_string(number); }
    std::string operator()(float number) const { return formatted("{}", number); }
    std::string operator()(const std::string& text) const { return printable(text); }
    std::string operator()(const TensorPtr& tensor) const { return nameOf(tensor->type) + " " + tensor->summary(); }
    std::string operator()(const std::vector<GraphId>& graphs) const { return counted(graphs.size(), "graph"); }

    template <typename T>
    std::string operator()(const std::vector<T>& list) const {
        constexpr std::size_t shown = 16;
        const std::string rest = list.size() > shown ? formatted(", … {} in all", list.size()) : "";
        return "[" + joined(list | std::views::take(shown), ", ", *this) + rest + "]";
    }
};

} // namespace

std::string Attribute::text() const {
    return std::visit(AttributeText(), value);
}

TensorPtr Attribute::tensor() const {
    if (const auto* number = std::get_if<float>(&value))
        return Tensor::of(ElementType::Float32, {}, {*number});
    if (const auto* numbers = std::get_if<std::vector<float>>(&value))
        return Tensor::of(ElementType::Float32, {std::ssize(*numbers)}, {std::from_range, *numbers});
    if (const auto* integer = std::get_if<std::int64_t>(&value))
        return Tensor::of({*integer})->reshaped({});
    if (const auto* integers = std::get_if<Integers>(&value))
        return Tensor::of(*integers);
    return std::holds_alternative<TensorPtr>(value) ? std::get<TensorPtr>(value) : nullptr;
}

std::vector<GraphId> Node::bodies() const {
    std::vector<GraphId> result;
    for (const Attribute& attribute : attributes)
        if (const auto* graphs = std::get_if<std::vector<GraphId>>(&attribute.value))
            result.append_range(*graphs);
    return result;
}

bool Node::hasReferences() const {
    return std::ranges::any_of(attributes, [](const Attribute& attribute) {
        return std::holds_alternative<Attribute::Reference>(attribute.value);
    });
}

} // namespace fuselens
