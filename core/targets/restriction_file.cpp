#include "core/targets/restriction_file.h"

#include <algorithm>

namespace fuselens {
namespace {

using Inputs = std::vector<const Facts*>;
using Test = Restriction::Test;

/// Its one value, or the elements of its list. Empty if it is absent.
std::vector<Json> elementsOf(const Node& node, const std::string& attribute) {
    if (const auto* text = node.find<std::string>(attribute))
        return {Json(*text)};
    if (const auto* texts = node.find<std::vector<std::string>>(attribute))
        return {std::from_range, *texts};
    const auto found = std::ranges::find(node.attributes, attribute, &Attribute::name);
    const TensorPtr numbers = found == node.attributes.end() ? nullptr : found->tensor();
    return numbers && numbers->isReadable() ? std::vector<Json>(std::from_range, numbers->numbers())
                                            : std::vector<Json>();
}

Test attributeTest(const Json& row) {
    const bool allows = row.contains("one_of");
    return [allows, name = row.at("attribute").get<std::string>(), listed = listAt(row, allows ? "one_of" : "none_of"),
            isRequired = row.value("required", false)](const Node& node, const Inputs& /*inputs*/) {
        const std::vector<Json> own = elementsOf(node, name);
        return own.empty() ? !isRequired : std::ranges::all_of(own, [&](const Json& element) {
            return std::ranges::contains(listed, element) == allows;
        });
    };
}

/// An omitted input passes.
Test inputTest(const std::vector<std::size_t>& indexes, const std::function<bool(const Facts&)>& passes) {
    return [=](const Node& /*node*/, const Inputs& inputs) {
        return std::ranges::all_of(indexes, [&](std::size_t index) {
            return index >= inputs.size() || !inputs[index] || passes(*inputs[index]);
        });
    };
}

Test testIn(const Json& row) {
    const auto indexes = [&](const char* key) { return listAt(row, key).get<std::vector<std::size_t>>(); };
    if (row.contains("attribute"))
        return attributeTest(row);
    if (row.contains("omitted"))
        return inputTest(indexes("omitted"), [](const Facts& /*input*/) { return false; });
    if (row.contains("constant"))
        return inputTest(indexes("constant"), [](const Facts& input) { return input.tensor() != nullptr; });
    if (row.contains("zero"))
        return inputTest(indexes("zero"), [](const Facts& input) {
            return input.constant && input.constant->bytes().find_first_not_of('\0') == std::string::npos;
        });
    const auto input = row.value<std::size_t>("input", 0);
    if (row.contains("ranks"))
        return inputTest({input}, [ranks = indexes("ranks")](const Facts& facts) {
            return !facts.shape || std::ranges::contains(ranks, facts.shape->size());
        });
    if (row.contains("at_most"))
        return inputTest({input}, [most = row["at_most"].get<double>()](const Facts& facts) {
            return facts.number().value_or(most) <= most;
        });
    if (!row.contains("results"))
        throw Error("a restriction needs one of attribute, omitted, constant, zero, ranks, at_most and results");
    return [count = row["results"].get<std::size_t>()](const Node& node, const Inputs& /*inputs*/) {
        return std::ranges::none_of(node.outputs | std::views::drop(count), &ValueId::operator bool);
    };
}

} // namespace

Restriction restrictionIn(const Json& row) {
    allowOnly(row, {"ops", "needs", "fails", "if_set", "attribute", "one_of", "none_of", "required", "omitted",
                    "constant", "zero", "input", "ranks", "at_most", "results"});
    return {row.at("needs"), row.value("fails", false),
            [test = testIn(row), flag = row.value("if_set", "")](const Node& node, const Inputs& inputs) {
                return (!flag.empty() && node.integer(flag, 0) == 0) || test(node, inputs);
            }};
}

} // namespace fuselens
