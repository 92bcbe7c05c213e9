#include "core/model/targets/restriction_file.h"

#include "core/model/targets/forms.h"

#include <algorithm>

namespace fuselens {
namespace {

using InputFacts = std::vector<const Facts*>;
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

/// A float attribute has fewer digits than the same number in a file.
bool isListed(const Json& list, const Json& element) {
    return std::ranges::any_of(list, [&](const Json& entry) {
        return entry == element || (entry.is_number_float() && element == Json(entry.get<float>()));
    });
}

Test attributeTest(const Json& row) {
    if (!row.contains("one_of") && !row.contains("none_of") && !row.contains("required"))
        throw Error("a restriction on an attribute needs one_of, none_of or required");
    const auto list = [&](const char* key) { return row.contains(key) ? listAt(row, key) : Json(); };
    return [name = row.at("attribute").get<std::string>(), allowed = list("one_of"), refused = list("none_of"),
            isRequired = row.value("required", false)](const Node& node, const InputFacts& /*inputs*/) {
        const std::vector<Json> own = elementsOf(node, name);
        return own.empty() ? !isRequired : std::ranges::all_of(own, [&](const Json& element) {
            return (allowed.is_null() || isListed(allowed, element)) && !isListed(refused, element);
        });
    };
}

/// An omitted input passes.
Test inputTest(const std::vector<std::size_t>& indexes, const std::function<bool(const Facts&)>& passes) {
    return [=](const Node& /*node*/, const InputFacts& inputs) {
        return std::ranges::all_of(indexes, [&](std::size_t index) {
            return index >= inputs.size() || !inputs[index] || passes(*inputs[index]);
        });
    };
}

std::vector<Test> testsIn(const Json& row) {
    const auto indexes = [&](const char* key) { return listAt(row, key).get<std::vector<std::size_t>>(); };
    const auto input = row.value<std::size_t>("input", 0);
    std::vector<Test> tests;
    if (row.contains("attribute"))
        tests.push_back(attributeTest(row));
    if (row.contains("omitted"))
        tests.push_back(inputTest(indexes("omitted"), [](const Facts& /*input*/) { return false; }));
    if (row.contains("constant"))
        tests.push_back(inputTest(indexes("constant"), [](const Facts& facts) { return facts.tensor() != nullptr; }));
    if (row.contains("zero"))
        tests.push_back(inputTest(indexes("zero"), [](const Facts& facts) {
            return facts.constant && facts.constant->bytes().find_first_not_of('\0') == std::string::npos;
        }));
    if (row.contains("ranks"))
        tests.push_back(inputTest({input}, [ranks = indexes("ranks")](const Facts& facts) {
            return !facts.shape || std::ranges::contains(ranks, facts.shape->size());
        }));
    if (row.contains("at_most"))
        tests.push_back(inputTest({input}, [most = row["at_most"].get<double>()](const Facts& facts) {
            const TensorPtr numbers = facts.tensor();
            return !numbers || !numbers->isReadable() ||
                   std::ranges::all_of(numbers->numbers(), [&](double number) { return number <= most; });
        }));
    if (row.contains("results"))
        tests.emplace_back([count = row["results"].get<std::size_t>()](const Node& node, const InputFacts& /*inputs*/) {
            return std::ranges::none_of(node.outputs | std::views::drop(count), &ValueId::operator bool);
        });
    if (row.contains("form"))
        tests.push_back(formNamed(row["form"]));
    return tests;
}

} // namespace

Restriction restrictionIn(const Json& row) {
    allowOnly(row, {"ops", "needs", "fails", "if_set", "attribute", "one_of", "none_of", "required", "omitted",
                    "constant", "zero", "input", "ranks", "at_most", "results", "form"});
    for (const char* key : {"one_of", "none_of", "required"})
        if (row.contains(key) && !row.contains("attribute"))
            throw Error("{} has no meaning in a restriction without {}", quote(key), quote("attribute"));
    if (row.contains("input") && !row.contains("ranks") && !row.contains("at_most"))
        throw Error("{} has no meaning in a restriction without ranks or at_most", quote("input"));
    const std::vector<Test> tests = testsIn(row);
    if (tests.empty())
        throw Error("a restriction needs one of attribute, omitted, constant, zero, ranks, at_most, results and form");
    const std::string flag = row.value("if_set", "");
    Restriction restriction{row.at("needs"), row.value("fails", false),
                            [=](const Node& node, const InputFacts& inputs) {
                                const auto isSet = [](const Json& element) { return element != 0; };
                                return (!flag.empty() && std::ranges::none_of(elementsOf(node, flag), isSet)) ||
                                       std::ranges::all_of(tests, [&](const Test& test) { return test(node, inputs); });
                            }};
    for (const char* key : {"attribute", "if_set"})
        if (row.contains(key))
            restriction.attributes.push_back(row[key]);
    return restriction;
}

} // namespace fuselens
