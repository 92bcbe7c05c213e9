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

Json jsonOf(const MatchPlace& place) {
    Json json{{"fusion", place.fusion->name}, {"at", place.value}};
    if (place.graph != Model::mainGraph)
        json["graph"] = place.graph.index;
    return json;
}

struct ToJson {
    Json operator()(const SetTarget& step) const { return {{"target", nameOf(step.target)}}; }
    Json operator()(const KeepOpset& step) const { return {{"keep_opset", step.keep}}; }
    Json operator()(const FreezeInitializers& /*step*/) const { return {{"freeze_initializers", true}}; }
    Json operator()(const FixDimension& step) const { return {{"dimension", step.name}, {"size", step.size}}; }
    Json operator()(const ApplyAll& step) const {
        return {{"apply_all", step.fusions | std::views::transform(&Fusion::name) | std::ranges::to<std::vector>()}};
    }
    Json operator()(const ApplyMatches& step) const {
        return {{"apply", step.places | std::views::transform(jsonOf) | std::ranges::to<std::vector>()}};
    }
    Json operator()(const Except& step) const { return {{"except", jsonOf(step.place)}}; }
    Json operator()(const Allow& step) const { return {{"allow", jsonOf(step.place)}}; }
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

MatchPlace placeOf(const Json& json) {
    if (!json.is_object())
        throw Error("a match is an object with {} and {}", quote("fusion"), quote("at"));
    allowOnly(json, {"fusion", "at", "graph"});
    return {fusionOf(json.at("fusion")), json.at("at"), GraphId{json.value("graph", 0U)}};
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
    if (key == "except")
        return Except{placeOf(json[key])};
    if (key == "allow")
        return Allow{placeOf(json[key])};
    allowOnly(json, {"apply"});
    return ApplyMatches{listAt(json, "apply") | std::views::transform(placeOf) | std::ranges::to<std::vector>()};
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

/// `--except` cannot tell graphs apart.
bool isNamedElsewhere(const Model& model, const MatchPlace& place) {
    return std::ranges::any_of(
        model.values(), [&](ValueId id) { return model[id].name == place.value && model[id].graph != place.graph; });
}

class Replay {
public:
    Replay(const Workpiece& start, Prover* prover, const Progress& progress)
        : work(start), given_(start.exceptions), prover_(prover), progress_(progress) {}

    Workpiece work;
    Outcome total;

    /// Gives what the step came to.
    std::optional<Step> take(const Step& step) {
        if (const auto* matches = std::get_if<ApplyMatches>(&step))
            return take(*matches);
        const Outcome outcome = carryOut(step);
        if (!std::holds_alternative<ApplyAll>(step) || !outcome.trail.empty())
            return step;
        if (outcome.leftOut.empty() && outcome.excepted.empty() && isOnCourse())
            throw Error("nothing matches");
        return {};
    }

    /// Whether the model is still what the recipe's steps expect.
    bool isOnCourse() const { return !isDiverted_ && work.budget != 0; }

private:
    std::optional<Step> take(const ApplyMatches& wanted) {
        const ApplyMatches step = isDiverted_ ? withoutLapsed(wanted) : wanted;
        const Model before = work.model;
        const Outcome outcome = carryOut(step);
        isDiverted_ |= !outcome.excepted.empty();
        if (outcome.trail.size() + outcome.leftOut.size() < step.places.size() && isOnCourse())
            throw Error("one of its matches rules out another");
        if (outcome.trail.empty())
            return {};
        return ApplyMatches::of(before, outcome.trail);
    }

    ApplyMatches withoutLapsed(const ApplyMatches& wanted) {
        ApplyMatches step = stillMatching(work, wanted);
        const std::set<MatchPlace> kept(std::from_range, step.places);
        std::ranges::copy_if(wanted.places, std::back_inserter(total.lapsed),
                             [&](const MatchPlace& place) { return !kept.contains(place); });
        return step;
    }

    Outcome carryOut(const Step& step) {
        Outcome outcome = perform(work, step, prover_, progress_);
        isDiverted_ |= std::ranges::any_of(outcome.excepted, [&](const auto& place) { return given_.contains(place); });
        total.merge(outcome);
        return outcome;
    }

    /// Those that were there before the first step.
    const Exceptions given_;
    Prover* prover_;
    const Progress& progress_;
    bool isDiverted_ = false;
};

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

std::optional<std::vector<std::string>> Recipe::flags(const Model& model) const {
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
        else if (const auto* except = std::get_if<Except>(&step))
            settings.exceptions.add(except->place);
        else if (isSetting(step))
            perform(settings, step, nullptr);
        else
            return {};
    for (const MatchPlace& place : settings.exceptions.places()) {
        if (isNamedElsewhere(model, place))
            return {};
        flags.append_range(std::array<std::string, 2>{"--except", place.fusion->name + "@" + place.value});
    }
    flags.append_range(std::array<std::string, 2>{"--target", std::string(nameOf(settings.target))});
    if (settings.keepOpset)
        flags.emplace_back("--keep-opset");
    if (all->fusions != withoutAssumptions(catalogue()))
        flags.append_range(std::array<std::string, 2>{"--only", joined(all->fusions, ",", &Fusion::name)});
    return flags;
}

Outcome replay(Workpiece& work, const Recipe& recipe, Prover* prover, const Progress& progress,
               const std::function<void(const Step&, const Workpiece&)>& afterStep) {
    const auto failure = [&](std::size_t index, std::string_view cause) {
        return Error("Step {} of the recipe ({}) fails: {}", index + 1, describe(recipe.steps[index]), cause);
    };
    Replay replay(work, prover, progress);
    for (const auto [index, step] : std::views::enumerate(recipe.steps))
        try {
            if (const auto done = replay.work.budget == 0 ? std::nullopt : replay.take(step); done && afterStep)
                afterStep(*done, replay.work);
        } catch (const Error& error) {
            throw failure(index, error.what());
        }
    // Otherwise a match that has another name in this model would be applied after all, and nobody told.
    const Exceptions& exceptions = replay.work.exceptions;
    for (const auto [index, step] : std::views::enumerate(recipe.steps))
        if (const auto* except = std::get_if<Except>(&step);
            except && replay.isOnCourse() && exceptions.contains(except->place) && !exceptions.wasMet(except->place))
            throw failure(index, "there is no such match");
    work = std::move(replay.work);
    return std::move(replay.total);
}

} // namespace fuselens
