#include "core/recipe/recipe.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/fusions/catalogue.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <span>

namespace fuselens {
namespace {

using Json = nlohmann::ordered_json;
using namespace steps;

constexpr std::uint64_t largestFile = 50'000'000;

struct ToJson {
    Json operator()(const SetTarget& step) const { return {{"target", nameOf(step.target)}}; }
    Json operator()(const KeepOpset& step) const { return {{"keep_opset", step.keep}}; }
    Json operator()(const FreezeInitializers& /*step*/) const { return {{"freeze_initializers", true}}; }
    Json operator()(const FixDimension& step) const { return {{"dimension", step.name}, {"size", step.size}}; }
    Json operator()(const ApplyAll& step) const {
        return {{"apply_all", step.fusions | std::views::transform(&Fusion::name) | std::ranges::to<std::vector>()}};
    }
    Json operator()(const ApplyMatches& step) const {
        Json places = Json::array();
        for (const ApplyMatches::Place& place : step.places) {
            places.push_back({{"fusion", place.fusion->name}, {"at", place.value}});
            if (place.graph != Model::mainGraph)
                places.back()["graph"] = place.graph.index;
        }
        return {{"apply", places}};
    }
};

/// A misspelt key must not pass as if it were absent.
void allowOnly(const Json& object, std::initializer_list<std::string_view> keys) {
    for (const auto& item : object.items())
        if (!std::ranges::contains(keys, item.key()))
            throw Error("{} has no meaning here", quote(item.key()));
}

const Fusion* fusionOf(const Json& name) {
    if (const Fusion* fusion = fusionNamed(name.get<std::string>()))
        return fusion;
    throw Error("there is no fusion {}", quote(name.get<std::string>()));
}

const Json& listAt(const Json& object, const char* key) {
    if (!object.at(key).is_array())
        throw Error("{} must be a list", quote(key));
    return object.at(key);
}

Step stepOf(const Json& json) {
    if (json.contains("dimension")) {
        allowOnly(json, {"dimension", "size"});
        if (!json.at("size").is_number_integer())
            throw Error("the size must be a whole number");
        return FixDimension{json.at("dimension"), json.at("size")};
    }
    if (!json.is_object() || json.size() != 1)
        throw Error("a step is an object with one key");
    const std::string& key = json.begin().key();
    if (key == "target") {
        if (const auto target = targetNamed(json[key].get<std::string>()))
            return SetTarget{*target};
        throw Error("there is no target {}", quote(json[key].get<std::string>()));
    }
    if (key == "keep_opset")
        return KeepOpset{json[key]};
    if (key == "freeze_initializers" && json[key] == true)
        return FreezeInitializers{};
    if (key == "apply_all")
        return ApplyAll{listAt(json, "apply_all") | std::views::transform(fusionOf) | std::ranges::to<std::vector>()};
    allowOnly(json, {"apply"});
    ApplyMatches step;
    for (const Json& place : listAt(json, "apply")) {
        allowOnly(place, {"fusion", "at", "graph"});
        step.places.push_back({fusionOf(place.at("fusion")), place.at("at"), GraphId{place.value("graph", 0U)}});
    }
    return step;
}

/// Drops the library's "[json.exception.…] ".
std::string causeOf(const std::exception& failure) {
    const std::string_view text = failure.what();
    return printable(text.starts_with("[json") ? text.substr(text.find("] ") + 2) : text, 400);
}

Recipe parse(const std::string& text) {
    const auto shallow = [](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) {
        if (depth > 16)
            throw Error("it is nested too deeply to be a recipe");
        return true;
    };
    const Json json = Json::parse(text, shallow);
    if (!json.contains("fuselens_recipe"))
        throw Error("it is not a Fuselens recipe");
    if (json["fuselens_recipe"] != Recipe::formatVersion)
        throw Error("it has format version {}, and this Fuselens reads version {}", json["fuselens_recipe"].dump(),
                    Recipe::formatVersion);
    allowOnly(json, {"fuselens_recipe", "steps"});
    Recipe recipe;
    for (const Json& step : listAt(json, "steps"))
        try {
            recipe.steps.push_back(stepOf(step));
        } catch (const std::exception& failure) {
            throw Error("step {}: {}", recipe.steps.size() + 1, causeOf(failure));
        }
    return recipe;
}

} // namespace

Recipe Recipe::read(const std::filesystem::path& path) {
    try {
        const InputFile file(path);
        if (file.size() > largestFile)
            throw Error("it is over {}, too large for a recipe", byteSize(largestFile));
        return parse(file.read(0, file.size()));
    } catch (const std::exception& failure) {
        throw fileError("read", path, causeOf(failure));
    }
}

void Recipe::write(const std::filesystem::path& path) const {
    try {
        // One step on each line reads and diffs best.
        const auto line = [](const Step& step) { return "\n    " + std::visit(ToJson(), step).dump(); };
        OutputFile file(path);
        file.write(std::format("{{\n  \"fuselens_recipe\": {},\n  \"steps\": [{}\n  ]\n}}\n", formatVersion,
                               joined(steps, ",", line)));
        file.commit();
    } catch (const std::exception& failure) {
        throw fileError("write", path, causeOf(failure));
    }
}

std::optional<std::vector<std::string>> Recipe::flags() const {
    // Flags give settings, and then one ApplyAll in the catalogue's order.
    const auto* all = steps.empty() ? nullptr : std::get_if<ApplyAll>(&steps.back());
    if (!all)
        return {};
    Workpiece settings;
    std::vector<std::string> flags;
    for (const Step& step : std::span(steps).first(steps.size() - 1))
        if (std::holds_alternative<FreezeInitializers>(step))
            flags.emplace_back("--freeze-initializers");
        else if (const auto* fixed = std::get_if<FixDimension>(&step))
            flags.append_range(std::array<std::string, 2>{"--dim", std::format("{}={}", fixed->name, fixed->size)});
        else if (isSetting(step))
            perform(settings, step, nullptr);
        else
            return {};
    flags.append_range(std::array<std::string, 2>{"--target", std::string(nameOf(settings.target))});
    if (settings.keepOpset)
        flags.emplace_back("--keep-opset");
    if (all->fusions != withoutAssumptions(catalogue()))
        flags.append_range(std::array<std::string, 2>{"--only", joined(all->fusions, ",", &Fusion::name)});
    return flags;
}

Outcome replay(Workpiece& work, const Recipe& recipe, Prover* prover, const Progress& progress,
               const std::function<void(const Step&, const Workpiece&)>& afterStep) {
    Workpiece changed = work;
    Outcome total;
    for (const auto [index, step] : std::views::enumerate(recipe.steps))
        try {
            const Outcome outcome = perform(changed, step, prover, progress);
            const auto* matches = std::get_if<ApplyMatches>(&step);
            const std::size_t found = outcome.appliedCount() + outcome.leftOut.size();
            if (matches && found < matches->places.size())
                throw Error("one of its matches rules out another");
            if (std::holds_alternative<ApplyAll>(step) && found == 0)
                throw Error("nothing matches");
            total.merge(outcome);
            if (afterStep)
                afterStep(step, changed);
        } catch (const Error& error) {
            throw Error("Step {} of the recipe ({}) fails: {}", index + 1, describe(step), error.what());
        }
    work = std::move(changed);
    return total;
}

} // namespace fuselens
