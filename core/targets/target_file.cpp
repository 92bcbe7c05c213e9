#include "core/base/json.h"
#include "core/targets/measures.h"

#include <ranges>

namespace fuselens {
namespace {

ElementType typeNamed(std::string_view name) {
    for (int number = 1; number <= static_cast<int>(ElementType::BFloat16); ++number)
        if (nameOf(ElementType{number}) == name)
            return ElementType{number};
    if (name != "other")
        throw Error("there is no type {}", quote(name));
    return ElementType::Unknown;
}

/// From "float32 float16", or "any".
Target::Types typesIn(const Json& json) {
    Target::Types types;
    if (const auto& text = json.get_ref<const std::string&>(); text != "any")
        for (const auto word : text | std::views::split(' '))
            types.push_back(typeNamed(std::string_view(word)));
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

} // namespace

Target Target::parse(std::string_view json, const std::function<TargetPtr(const std::string&)>& findHost) try {
    const Json file = Json::parse(json.data(), json.data() + json.size());
    allowOnly(file,
              {"name", "about", "runtime", "only_standard", "host", "widens_float16", "fused", "lost", "kernels"});
    Target target{.name = file.at("name"),
                  .runtime = file.value("runtime", file.at("name").get<std::string>()),
                  .onlyStandard = file.value("only_standard", false),
                  .host = file.contains("host") ? findHost(file["host"]) : nullptr,
                  .widensFloat16 = file.value("widens_float16", false)};
    const Json none = Json::array();
    const auto rows = [&](const char* key) -> const Json& { return file.contains(key) ? listAt(file, key) : none; };
    for (const Json& row : rows("fused"))
        addFused(target, row);
    for (const Json& row : rows("kernels"))
        addKernel(target, row);
    for (const Json& row : rows("lost"))
        for (const Json& op : listAt(row, "ops"))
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
