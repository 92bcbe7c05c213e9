#include "core/session/steps/recipe.h"

#include "core/base/json.h"
#include "core/edits/edit_json.h"
#include "core/edits/nodes.h"

#include <algorithm>
#include <span>

namespace fuselens {
namespace {

using namespace steps;

constexpr std::uint64_t largestFile = 50'000'000;

Json jsonOf(const MatchPlace& place) {
    Json json{{"fusion", place.fusion}, {"at", place.value}};
    if (place.graph != Model::mainGraph)
        json["graph"] = place.graph.index;
    if (!place.madeFor.empty())
        json["made_for"] = place.madeFor;
    return json;
}

struct ToJson {
    Json operator()(const SetTarget& step) const { return {{"target", step.target}}; }
    Json operator()(const UseTarget& step) const { return {{"target_file", step.text}}; }
    Json operator()(const Edit& step) const { return editToJson(step); }
    Json operator()(const KeepOpset& step) const { return {{"keep_opset", step.keep}}; }
    Json operator()(const FreezeInitializers& /*step*/) const { return {{"freeze_initializers", true}}; }
    Json operator()(const FixDimension& step) const { return {{"dimension", step.name}, {"size", step.size}}; }
    Json operator()(const ApplyAll& step) const {
        Json json{{"apply_all", step.fusions}};
        if (step.evenIfSlower)
            json["even_if_slower"] = *step.evenIfSlower;
        return json;
    }
    Json operator()(const ApplyMatches& step) const {
        return {{"apply", step.places | std::views::transform(jsonOf) | std::ranges::to<std::vector>()}};
    }
    Json operator()(const UseRules& step) const { return {{"rules", step.text}, {"source", step.source}}; }
    Json operator()(const Except& step) const { return {{"except", jsonOf(step.place)}}; }
    Json operator()(const Allow& step) const { return {{"allow", jsonOf(step.place)}}; }
};

MatchPlace placeOf(const Json& json, const Registry& registry) {
    if (!json.is_object())
        throw Error("a match is an object with {} and {}", quote("fusion"), quote("at"));
    allowOnly(json, {"fusion", "at", "graph", "made_for"});
    return {registry.fusion(json.at("fusion").get<std::string>()).name, json.at("at"), GraphId{json.value("graph", 0U)},
            json.value("made_for", "")};
}

ApplyAll applyAllOf(const Json& json, const Registry& registry) {
    allowOnly(json, {"apply_all", "even_if_slower"});
    const auto fusionsAt = [&](const char* key) {
        std::vector<std::string> names;
        for (const Json& name : listAt(json, key))
            names.push_back(registry.fusion(name.get<std::string>()).name);
        return names;
    };
    return {fusionsAt("apply_all"),
            json.contains("even_if_slower") ? std::optional(fusionsAt("even_if_slower")) : std::nullopt};
}

/// Parses one step. Rules and targets that it defines are added to `registry`, so that later steps can name them.
Step stepOf(const Json& json, Registry& registry) {
    if (json.contains("rules")) {
        allowOnly(json, {"rules", "source"});
        UseRules step{json.value("source", "the recipe"), json.at("rules")};
        if (step.source.empty())
            throw Error("the source of rules needs a name");
        registry.addRules(step.source, step.text);
        return step;
    }
    if (json.contains("edit"))
        return editFromJson(json);
    if (json.contains("dimension")) {
        allowOnly(json, {"dimension", "size"});
        if (!json.at("size").is_number_integer())
            throw Error("the size must be a whole number");
        return FixDimension{json.at("dimension"), json.at("size")};
    }
    if (json.contains("apply_all"))
        return applyAllOf(json, registry);
    if (!json.is_object() || json.size() != 1)
        throw Error("a step is an object with one key");
    const std::string& key = json.begin().key();
    if (key == "target")
        return SetTarget{registry.target(json[key].get<std::string>())->name};
    if (key == "target_file") {
        registry.addOwnTarget(json[key].get<std::string>());
        return UseTarget{json[key]};
    }
    if (key == "keep_opset")
        return KeepOpset{json[key]};
    if (key == "freeze_initializers" && json[key] == true)
        return FreezeInitializers{};
    if (key == "except")
        return Except{placeOf(json[key], registry)};
    if (key == "allow")
        return Allow{placeOf(json[key], registry)};
    allowOnly(json, {"apply"});
    ApplyMatches matches;
    for (const Json& place : listAt(json, "apply"))
        matches.places.push_back(placeOf(place, registry));
    return matches;
}

Recipe parse(const std::string& text, Registry registry) {
    const Json json = parseShallow(text, "a recipe");
    if (!json.contains("fuselens_recipe"))
        throw Error("it is not a Fuselens recipe");
    if (json["fuselens_recipe"] != Recipe::formatVersion)
        throw Error("it has format version {}, and this Fuselens reads version {}", json["fuselens_recipe"].dump(),
                    Recipe::formatVersion);
    allowOnly(json, {"fuselens_recipe", "steps"});
    Recipe recipe;
    for (const Json& step : listAt(json, "steps"))
        try {
            recipe.steps.push_back(stepOf(step, registry));
        } catch (const std::exception& failure) {
            throw Error("step {}: {}", recipe.steps.size() + 1, causeOfJsonFailure(failure));
        }
    return recipe;
}

/// The migration of recipes from releases 0.1 and 0.2, which did not say what a generated value was made for. Their
/// names show it: "y_3_1" was made for "y_3", and that for the model's own "y".
void addMadeFor(ApplyMatches& step, const Model& model) {
    for (MatchPlace& place : step.places) {
        std::string stem = place.value;
        while (!stem.empty() && model.valuesNamed(stem).empty()) {
            const std::size_t last = stem.find_last_not_of("0123456789");
            stem.resize(last != std::string::npos && last + 1 < stem.size() && stem[last] == '_' ? last : 0);
        }
        if (place.madeFor.empty() && stem != place.value)
            place.madeFor = stem;
    }
}

/// `--except` cannot tell graphs apart.
bool isNamedElsewhere(const Model& model, const MatchPlace& place) {
    return std::ranges::any_of(model.valuesNamed(place.value),
                               [&](ValueId id) { return model[id].graph != place.graph; });
}

bool isInFile(const std::string& source, const std::string& text) try {
    return readRules(source) == text;
} catch (const Error&) {
    return false;
}

} // namespace

Recipe Recipe::read(const std::filesystem::path& path, const Revision& start) {
    try {
        const InputFile file(path);
        if (file.size() > largestFile)
            throw Error("it is over {}, too large for a recipe", byteSize(largestFile));
        Recipe recipe = parse(file.read(0, file.size()), *start.registry);
        for (Step& step : recipe.steps)
            if (auto* edit = editAs<edits::ReplaceConstant>(step); edit && !edit->file.empty())
                edit->file = std::filesystem::absolute(path).parent_path() / edit->file;
            else if (auto* matches = std::get_if<ApplyMatches>(&step))
                addMadeFor(*matches, start.model);
        return recipe;
    } catch (const std::exception& failure) {
        throw fileError("read", path, causeOfJsonFailure(failure));
    }
}

std::string Recipe::text() const {
    // One step on each line reads and diffs best. Only a comment in a rule may be in another encoding and not matter.
    const auto line = [](const Step& step) {
        const auto handler =
            std::holds_alternative<UseRules>(step) ? Json::error_handler_t::replace : Json::error_handler_t::strict;
        return "\n    " + std::visit(ToJson(), step).dump(-1, ' ', false, handler);
    };
    return formatted("{{\n  \"fuselens_recipe\": {},\n  \"steps\": [{}\n  ]\n}}\n", formatVersion,
                     joined(steps, ",", line));
}

void Recipe::write(const std::filesystem::path& path) const {
    try {
        OutputFile file(path);
        file.write(text());
        file.commit();
    } catch (const std::exception& failure) {
        throw fileError("write", path, causeOfJsonFailure(failure));
    }
}

std::optional<std::vector<std::string>> Recipe::flags(const Model& model) const {
    // Flags give settings, and then one ApplyAll in the catalogue's order.
    const auto* all = steps.empty() ? nullptr : std::get_if<ApplyAll>(&steps.back());
    if (!all)
        return {};
    Revision settings;
    std::vector<std::string> flags;
    for (const Step& step : std::span(steps).first(steps.size() - 1))
        if (std::holds_alternative<FreezeInitializers>(step))
            flags.emplace_back("--freeze-initializers");
        else if (const auto* fixed = std::get_if<FixDimension>(&step))
            flags.append_range(std::array<std::string, 2>{"--dim", formatted("{}={}", fixed->name, fixed->size)});
        else if (const auto* except = std::get_if<Except>(&step))
            settings.excluded.add(except->place);
        else if (isSetting(step) && !std::holds_alternative<UseTarget>(step))
            perform(settings, step, nullptr);
        else
            return {};
    for (const MatchPlace& place : settings.excluded.places()) {
        if (isNamedElsewhere(model, place))
            return {};
        flags.append_range(std::array<std::string, 2>{"--except", place.fusion + "@" + place.value});
    }
    for (const auto& [source, text] : settings.registry->ruleTexts()) {
        if (!isInFile(source, text))
            return {};
        flags.append_range(std::array<std::string, 2>{"--rules", source});
    }
    flags.append_range(std::array<std::string, 2>{"--target", settings.target});
    if (settings.keepOpset)
        flags.emplace_back("--keep-opset");
    const auto addList = [&](const char* flag, const std::vector<std::string>& names) {
        if (!names.empty())
            flags.append_range(std::array<std::string, 2>{flag, joined(names, ",")});
    };
    if (all->evenIfSlower) {
        std::vector<std::string> skipped = settings.registry->defaultFusions();
        std::erase_if(skipped, [&](const std::string& name) { return std::ranges::contains(all->fusions, name); });
        addList("--skip", skipped);
        addList("--with", *all->evenIfSlower);
    } else {
        addList("--only", all->fusions);
    }
    return flags;
}

} // namespace fuselens
