#include "core/base/json.h"
#include "core/model/targets/measures.h"
#include "core/model/targets/restriction_file.h"

#include <absl/strings/str_split.h>

namespace fuselens {
namespace {

ElementType typeNamed(std::string_view name) {
    for (int number = 1; number <= static_cast<int>(ElementType::BFloat16) || bitsOf(ElementType{number}) > 0; ++number)
        if (nameOf(ElementType{number}) == name)
            return ElementType{number};
    if (name != "other")
        throw Error("there is no type {}", quote(name));
    return ElementType::Unknown;
}

/// From "Add Mul" or "Add, Mul", or from a list of such texts.
std::vector<std::string> wordsIn(const Json& json) {
    std::vector<std::string> words;
    for (const Json& text : json.is_array() ? json : Json::array({json}))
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

} // namespace

Target Target::parse(std::string_view json, const std::function<TargetPtr(const std::string&)>& findHost) try {
    const Json file = parseShallow(json, "a target");
    allowOnly(file, {"name", "about", "runtime", "only_standard", "host", "widens_float16", "runs_definitions",
                     "opsets", "newest_ir_version", "lacks_types", "interface_types", "fused", "lost", "kernels",
                     "operators", "restrictions"});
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
