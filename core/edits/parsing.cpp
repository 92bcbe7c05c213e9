#include "core/edits/parsing.h"

#include "core/base/error.h"
#include "core/model/proto/schema.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace fuselens {
namespace {

std::string_view trimmedOf(std::string_view text, std::string_view marks) {
    text.remove_prefix(std::min(text.find_first_not_of(marks), text.size()));
    return text.substr(0, text.find_last_not_of(marks) + 1);
}

template <typename Number>
std::optional<Number> parseNumber(std::string_view text) {
    text.remove_prefix(text.starts_with('+') ? 1 : 0);
    Number number{};
    const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
    return failure == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

bool namesType(std::string_view attribute) {
    return attribute == "to" || attribute == "dtype" || attribute == "output_dtype" || attribute == "stash_type";
}

/// A visitor that parses `text` into the same alternative of Attribute::Value as the one it visits.
struct AttributeReader {
    const std::string& name;
    std::string_view text;

    template <typename Number>
    Number number(std::string_view item) const {
        if (const auto read = parseNumber<Number>(item))
            return *read;
        throw Error("{} takes {}, and not {}", quote(name),
                    std::integral<Number> ? "whole numbers" : "numbers such as 0.5", quote(text));
    }

    Attribute::Value operator()(std::int64_t /*kind*/) const {
        if (text == "true" || text == "false" || text == "True" || text == "False")
            return text.size() == 4 ? 1 : 0;
        return namesType(name) && !parseInteger(text) ? static_cast<std::int64_t>(parseType(text))
                                                      : number<std::int64_t>(text);
    }
    Attribute::Value operator()(float /*kind*/) const { return number<float>(text); }
    Attribute::Value operator()(const std::string& /*kind*/) const { return std::string(trimmedOf(text, "\"'")); }
    Attribute::Value operator()(const std::vector<std::string>& /*kind*/) const { return parseList(text); }
    template <typename Number>
        requires std::is_arithmetic_v<Number>
    Attribute::Value operator()(const std::vector<Number>& /*kind*/) const {
        std::vector<Number> numbers;
        for (const std::string& item : parseList(text))
            numbers.push_back(number<Number>(item));
        return numbers;
    }
    Attribute::Value operator()(const TensorPtr& old) const {
        const TensorPtr numbers = parseTensor(text, old ? old->type : ElementType::Float32);
        if (!numbers)
            throw Error("{} takes numbers, and not {}", quote(name), quote(text));
        return numbers->reshaped(old && old->count() == numbers->count() ? old->dims : Integers{numbers->count()});
    }
    Attribute::Value operator()(const auto& /*kind*/) const {
        throw Error("{} is a graph or a type, or comes from the caller of a function", quote(name));
    }
};

/// Guesses the kind of an attribute from its text, for an operator without a schema.
Attribute::Value kindOfText(std::string_view text) {
    const std::vector<std::string> items = parseList(text);
    const bool isList = items.size() > 1 || text.starts_with('[');
    if (std::ranges::all_of(items, [](const std::string& item) { return parseInteger(item).has_value(); }))
        return isList ? Attribute::Value(Integers()) : std::int64_t();
    if (std::ranges::all_of(items, [](const std::string& item) { return parseNumber<float>(item).has_value(); }))
        return isList ? Attribute::Value(std::vector<float>()) : 0.F;
    return std::string();
}

} // namespace

std::vector<std::string> parseList(std::string_view text) {
    std::vector<std::string> items;
    text = trimmedOf(text, " \t\r\n");
    // A size may be a formula with brackets and commas of its own, as in "(s0//2), Max(1, s1)".
    int depth = 0;
    const auto isOutside = [&](char c) {
        return (depth += (c == '(' || c == '[' ? 1 : 0) - (c == ')' || c == ']' ? 1 : 0)) == 0;
    };
    while (text.size() > 1 && (text.front() == '(' || text.front() == '[') &&
           std::ranges::find_if(text, isOutside) == text.end() - 1)
        text = trimmedOf(text.substr(1, text.size() - 2), " \t\r\n");
    const char separator = text.contains(',') ? ',' : ' ';
    while (!text.empty()) {
        depth = 0;
        const std::size_t end =
            std::ranges::find_if(text, [&](char c) { return isOutside(c) && c == separator; }) - text.begin();
        if (const std::string_view item = trimmedOf(text.substr(0, end), " \t\r\n\"'"); !item.empty())
            items.emplace_back(item);
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return items;
}

std::optional<std::int64_t> parseInteger(std::string_view text) {
    return parseNumber<std::int64_t>(text);
}

TensorPtr parseTensor(std::string_view text, ElementType type) {
    const std::vector<std::string> items = parseList(text);
    std::vector<double> numbers;
    Integers exact;
    for (const std::string& item : items) {
        const auto number = parseNumber<double>(item);
        if (!number)
            return nullptr;
        numbers.push_back(*number);
        if (const auto whole = parseInteger(item))
            exact.push_back(*whole);
    }
    const bool isList = items.size() > 1 || text.contains('[');
    if (items.empty() && !isList)
        return nullptr;
    if (!isNumeric(type))
        throw Error("numbers of the type {} cannot be typed", nameOf(type));
    const Integers dims = isList ? Integers{std::ssize(items)} : Integers();
    if (type == ElementType::Int64 && exact.size() == items.size())
        return Tensor::of(exact)->reshaped(dims);
    const TensorPtr tensor = Tensor::of(type, dims, numbers);
    const auto isKept = [&](double wanted, double got) {
        return isFloating(type) ? std::isinf(wanted) || !std::isinf(got) : wanted == got;
    };
    if (!std::ranges::equal(numbers, tensor->numbers(), isKept))
        throw Error("{} does not fit the type {}", quote(text), nameOf(type));
    return tensor;
}

ElementType parseType(std::string_view name) {
    static const std::map<std::string_view, std::string_view> others{
        {"float", "float32"}, {"fp32", "float32"}, {"double", "float64"}, {"fp64", "float64"},
        {"half", "float16"},  {"fp16", "float16"}, {"bf16", "bfloat16"},  {"long", "int64"}};
    std::string wanted(trimmedOf(name, " "));
    std::ranges::transform(wanted, wanted.begin(), [](unsigned char letter) { return std::tolower(letter); });
    for (const ElementType type : numericTypes)
        if (nameOf(type) == (others.contains(wanted) ? others.at(wanted) : wanted))
            return type;
    throw Error("there is no type {}; there are {}", quote(name),
                joined(numericTypes, ", ", [](ElementType type) { return nameOf(type); }));
}

Attribute::Value parseAttribute(const Node& node, const std::string& name, const std::string& text) {
    const auto specified = attributesOf(node);
    const auto present = std::ranges::find(node.attributes, name, &Attribute::name);
    if (specified && !specified->contains(name))
        throw Error("{} has no attribute {}{}", printable(node.op), quote(name),
                    specified->empty() ? "" : "; it has " + joined(*specified | std::views::keys, ", "));
    Attribute::Value kind = specified ? specified->at(name).kind : kindOfText(text);
    if (present != node.attributes.end())
        kind = present->value;
    Attribute::Value value = std::visit(AttributeReader{name, trimmedOf(text, " ")}, kind);
    if (const auto choices = choicesFor(node, name); !choices.empty() && std::holds_alternative<std::string>(value) &&
                                                     !std::ranges::contains(choices, std::get<std::string>(value)))
        throw Error("{} is one of {}, and not {}", quote(name), joined(choices, ", "), quote(text));
    return value;
}

std::string attributeToText(const Attribute& attribute) {
    const auto numberText = [](const auto& number) { return formatted("{}", number); };
    const auto form = [&]<typename Kind>(const Kind& value) -> std::string {
        if constexpr (std::same_as<Kind, std::int64_t>)
            return namesType(attribute.name) && isNumeric(ElementType(value)) ? nameOf(ElementType(value))
                                                                              : numberText(value);
        else if constexpr (std::same_as<Kind, float> || std::same_as<Kind, std::string>)
            return numberText(value);
        else if constexpr (std::same_as<Kind, TensorPtr>)
            return value && value->isReadable() && value->count() == 1 ? numberText(value->numbers().front()) : "";
        else if constexpr (std::ranges::range<Kind> && !std::same_as<Kind, std::vector<GraphId>>)
            return "[" + joined(value, ", ", numberText) + "]";
        else
            return "";
    };
    return std::visit(form, attribute.value);
}

std::vector<std::string> choicesFor(const Node& node, const std::string& attribute) {
    static const std::map<std::string, std::string_view> lists{
        {"auto_pad", "NOTSET SAME_UPPER SAME_LOWER VALID"},
        {"approximate", "none tanh"},
        {"nearest_mode", "round_prefer_floor round_prefer_ceil floor ceil"},
        {"keep_aspect_ratio_policy", "stretch not_larger not_smaller"},
        {"padding_mode", "zeros border reflection"},
        {"BitShift.direction", "LEFT RIGHT"},
        {"direction", "forward reverse bidirectional"},
        {"DepthToSpace.mode", "DCR CRD"},
        {"Pad.mode", "constant reflect edge wrap"},
        {"Resize.mode", "nearest linear cubic"},
        {"Resize.coordinate_transformation_mode", "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners "
                                                  "asymmetric tf_crop_and_resize tf_half_pixel_for_nn"},
        {"RoiAlign.mode", "avg max"},
        {"ScatterElements.reduction", "none add mul max min"},
        {"ScatterND.reduction", "none add mul max min"}};
    if (namesType(attribute))
        return {std::from_range, numericTypes | std::views::transform([](ElementType type) { return nameOf(type); })};
    for (const std::string& key : {node.op + "." + attribute, attribute})
        if (node.domain.empty() && lists.contains(key))
            return parseList(lists.at(key));
    return {};
}

} // namespace fuselens
