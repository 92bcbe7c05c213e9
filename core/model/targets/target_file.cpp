// Reads a Target from its JSON file. docs/targets.md has the format.
#include "core/base/json.h"
#include "core/base/text.h"
#include "core/model/targets/forms.h"

#include <absl/strings/str_split.h>

namespace fuselens {
namespace {

using Test = Restriction::Test;

ElementType typeNamed(const std::string& name) {
    static const auto types = [] {
        std::unordered_map<std::string, ElementType> all{{"other", ElementType::Unknown}};
        for (int number = 1; number <= static_cast<int>(ElementType::BFloat16) || bitsOf(ElementType{number}) > 0;
             ++number)
            all.emplace(nameOf(ElementType{number}), ElementType{number});
        return all;
    }();
    const auto found = types.find(name);
    if (found == types.end())
        throw Error("there is no type {}", quote(name));
    return found->second;
}

/// From "Add Mul" or "Add, Mul", or from a list of such texts.
std::vector<std::string> wordsIn(const Json& json) {
    std::vector<std::string> words;
    for (const Json& text : json) // a single value is a range of itself
        words.append_range(std::vector<std::string>(
            absl::StrSplit(text.get_ref<const std::string&>(), absl::ByAnyChar(" ,\t\r\n"), absl::SkipEmpty())));
    return words;
}

/// From "float32 float16", or "any".
Target::Types typesIn(const Json& json) {
    Target::Types types;
    for (const std::string& word : json == "any" ? std::vector<std::string>() : wordsIn(json))
        types.push_back(typeNamed(word));
    return types;
}

Target::Limit limitIn(const Json& json) {
    allowOnly(json, {"needs", "measure", "rank", "multiple_of", "at_most", "one_of"});
    const auto number = [&](const char* key) {
        return json.contains(key) ? std::optional(json[key].get<std::int64_t>()) : std::nullopt;
    };
    Target::Limit limit{json.at("needs"), measureNamed(json.at("measure")), number("rank"),
                        number("multiple_of").value_or(1), number("at_most")};
    for (const Json& size : json.value("one_of", Json::array()))
        limit.oneOf.push_back(size);
    return limit;
}

void addFused(Target& target, const Json& row) {
    allowOnly(row, {"op", "types", "typed_input", "limit"});
    target.fused[row.at("op")] = {typesIn(row.at("types")), static_cast<std::size_t>(row.value("typed_input", 0)),
                                  row.contains("limit") ? std::optional(limitIn(row["limit"])) : std::nullopt};
}

void addKernel(Target& target, const Json& row) {
    const std::string op = row.at(0);
    Target::Kernel& kernel = target.kernels[op].emplace_back(row.at(1), row.at(2));
    for (std::size_t input = 3; input < row.size(); ++input)
        kernel.inputs.push_back(typesIn(row[input]));
    target.newestOpset = std::max(target.newestOpset, kernel.lastOpset);
    if (const std::string domain = op.contains('.') ? op.substr(0, op.rfind('.')) : "";
        !std::ranges::contains(target.domains, domain))
        target.domains.push_back(domain);
}

void addSlowForm(Target& target, const Json& row) {
    allowOnly(row, {"form", "releases", "because"});
    Target::SlowForm& form = target.slow[row.at("form")];
    std::string where = target.runtime;
    if (row.contains("releases")) {
        const auto [first, last] = row["releases"].get<std::array<std::string, 2>>();
        form.releases = {Release::named(first).index, Release::named(last).index};
        where += formatted(" {} to {}", first, last);
    }
    form.reason = printable(formatted("in {}, {}", where, row.at("because").get<std::string>()), 1000);
}

/// The short way to list kernels.
void addOperators(Target& target, const Json& row) {
    allowOnly(row, {"ops", "types", "typed_input", "opsets"});
    const auto opsets = row.value("opsets", std::array{1, 999});
    for (const std::string& op : wordsIn(row.at("ops"))) {
        Json kernel = Json::array({op, opsets[0], opsets[1]});
        kernel.insert(kernel.end(), std::min(row.value<std::size_t>("typed_input", 0), 64UZ), "any");
        kernel.push_back(row.value("types", Json("any")));
        addKernel(target, kernel);
    }
}

/// An attribute's one value, or the elements of its list. Empty if the attribute is absent.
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
            isRequired = row.value("required", false)](const Node& node, const Target::Inputs& /*inputs*/) {
        const std::vector<Json> own = elementsOf(node, name);
        return own.empty() ? !isRequired : std::ranges::all_of(own, [&](const Json& element) {
            return (allowed.is_null() || isListed(allowed, element)) && !isListed(refused, element);
        });
    };
}

/// An omitted input passes.
Test inputTest(const std::vector<std::size_t>& indexes, const std::function<bool(const Facts&)>& passes) {
    return [=](const Node& /*node*/, const Target::Inputs& inputs) {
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
        tests.emplace_back(
            [count = row["results"].get<std::size_t>()](const Node& node, const Target::Inputs& /*inputs*/) {
                return std::ranges::none_of(node.outputs | std::views::drop(count), &ValueId::operator bool);
            });
    if (row.contains("form"))
        tests.push_back(formNamed(row["form"]));
    return tests;
}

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
                            [=](const Node& node, const Target::Inputs& inputs) {
                                const auto isSet = [](const Json& element) { return element != 0; };
                                return (!flag.empty() && std::ranges::none_of(elementsOf(node, flag), isSet)) ||
                                       std::ranges::all_of(tests, [&](const Test& test) { return test(node, inputs); });
                            }};
    for (const char* key : {"attribute", "if_set"})
        if (row.contains(key))
            restriction.attributes.push_back(row[key]);
    return restriction;
}

} // namespace

Target Target::parse(std::string_view json, const std::function<TargetPtr(const std::string&)>& findHost) try {
    const Json file = parseShallow(json, "a target");
    allowOnly(file, {"name", "about", "runtime", "only_standard", "host", "widens_float16", "runs_definitions",
                     "opsets", "newest_ir_version", "lacks_types", "interface_types", "fused", "lost", "kernels",
                     "operators", "restrictions", "slow"});
    Target target{.name = file.at("name"),
                  .about = file.value("about", ""),
                  .runtime = file.value("runtime", file.at("name").get<std::string>()),
                  .onlyStandard = file.value("only_standard", false),
                  .host = file.contains("host") ? findHost(file["host"]) : nullptr,
                  .widensFloat16 = file.value("widens_float16", false),
                  .runsDefinitions = file.value("runs_definitions", false),
                  .opsets = file.value("opsets", Target().opsets),
                  .newestIrVersion = file.value("newest_ir_version", INT64_MAX),
                  .lacksTypes = typesIn(file.value("lacks_types", Json(""))),
                  .interfaceTypes = typesIn(file.value("interface_types", Json("")))};
    const Json none = Json::array();
    const auto rows = [&](const char* key) -> const Json& { return file.contains(key) ? listAt(file, key) : none; };
    for (const Json& row : rows("fused"))
        addFused(target, row);
    for (const Json& row : rows("kernels"))
        addKernel(target, row);
    for (const Json& row : rows("operators"))
        addOperators(target, row);
    for (const Json& row : rows("restrictions"))
        for (const std::string& op : wordsIn(row.at("ops")))
            target.restrictions[op].push_back(restrictionIn(row));
    for (const Json& row : rows("lost"))
        for (const std::string& op : wordsIn(row.at("ops")))
            target.lostAt[op] = row.at("opset");
    for (const Json& row : rows("slow"))
        addSlowForm(target, row);
    return target;
} catch (const Json::exception& failure) {
    throw Error("{}", causeOfJsonFailure(failure));
}

std::vector<std::string_view> Target::builtInFiles() {
    return {
#include "built_in_targets.inc"
    };
}

} // namespace fuselens
