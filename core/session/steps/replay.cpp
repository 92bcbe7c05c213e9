// This file replays a recipe, and tells steps that really fail from those that exclusions or a newer release explain.
#include "core/session/steps/recipe.h"

#include <algorithm>
#include <map>
#include <set>

namespace fuselens {
namespace {

using namespace steps;

class Replay {
public:
    Replay(const Revision& start, MatchChecker* checker, const Progress& progress)
        : revision(start), start_(start.model), given_(start.excluded), checker_(checker), progress_(progress) {}

    Revision revision;
    Outcome total;
    Outcome last;

    /// Performs a step. Returns the step as it was really taken, or nothing if it had no effect.
    std::optional<Step> take(const Step& step) {
        if (const auto* matches = std::get_if<ApplyMatches>(&step))
            return take(*matches);
        const Outcome& outcome = carryOut(step);
        if (!std::holds_alternative<ApplyAll>(step) || outcome.changesModel())
            return step;
        const auto isRequired = [this](const std::string& fusion) { return !isOptional(fusion); };
        if (outcome.leftOut.empty() && outcome.excepted.empty() && isOnTrack() &&
            std::ranges::any_of(std::get<ApplyAll>(step).fusions, isRequired))
            throw Error("nothing matches");
        return {};
    }

    /// Whether the model is still what the recipe's steps expect.
    bool isOnTrack() const { return !isDiverted_ && revision.budget != 0; }

private:
    std::optional<Step> take(const ApplyMatches& wanted) {
        const ApplyMatches step = isDiverted_ ? withoutVanished(wanted) : asInThisRelease(wanted);

        const Outcome& outcome = carryOut(step);
        isDiverted_ |= !outcome.excepted.empty();
        const auto required =
            std::ranges::count_if(step.places, [this](const MatchPlace& place) { return !isOptional(place.fusion); });
        const auto applied = std::ranges::count_if(
            outcome.trail, [this](const Outcome::Applied& match) { return !isOptional(match.place.fusion); });
        if (applied + std::ssize(outcome.leftOut) < required && isOnTrack())
            throw Error("one of its matches rules out another");
        return asTaken(step, outcome);
    }

    /// Whether a replay can go on if there is no match at exactly this place.
    bool mayMove(const MatchPlace& place) const { return !place.madeFor.empty() || isOptional(place.fusion); }

    /// Whether the fusion's matches may be missing. A later release may fuse more nodes, which leaves other tidying.
    bool isOptional(const std::string& fusion) const {
        return !total.trail.empty() && revision.registry->fusion(fusion).phase == Phase::Tidying;
    }

    /// Adapts the places of a recipe that an earlier release wrote. A place whose generated value is gone becomes all
    /// matches among the values now made for the same original value. Tidying that is no longer needed is skipped. Any
    /// other place stays, so that its failure is reported.
    ApplyMatches asInThisRelease(const ApplyMatches& wanted) {
        if (std::ranges::none_of(wanted.places, [this](const MatchPlace& place) { return mayMove(place); }))
            return wanted;
        const Model& model = revision.model;
        std::map<std::string, std::vector<ValueId>> made;
        for (const ValueId id : model.values())
            if (model[id].madeFor && model[id].producer)
                made[model[model[id].madeFor].name].push_back(id);
        const std::set<MatchPlace> matching(std::from_range, stillMatching(revision, wanted).places);
        ApplyMatches step;
        std::set<MatchPlace> moved;
        for (const MatchPlace& place : wanted.places)
            if (matching.contains(place) || !mayMove(place) ||
                (place.madeFor.empty() && start_.valuesNamed(place.value).empty())) {
                step.places.push_back(place);
            } else if (place.madeFor.empty()) {
                total.skipped.push_back(place);
            } else {
                ApplyMatches candidates;
                for (const ValueId id : made[place.madeFor])
                    candidates.places.push_back({place.fusion, model[id].name, model[id].graph});
                const std::vector<MatchPlace> found = stillMatching(revision, candidates).places;
                moved.insert_range(found);
                if (found.empty() && !isOptional(place.fusion))
                    step.places.push_back(place);
            }
        std::ranges::set_difference(moved, matching, std::back_inserter(step.places));
        return step;
    }

    ApplyMatches withoutVanished(const ApplyMatches& wanted) {
        ApplyMatches step = stillMatching(revision, wanted);
        const std::set<MatchPlace> kept(std::from_range, step.places);
        std::ranges::copy_if(wanted.places, std::back_inserter(total.skipped),
                             [&](const MatchPlace& place) { return !kept.contains(place); });
        return step;
    }

    const Outcome& carryOut(const Step& step) {
        last = perform(revision, step, checker_, progress_);
        isDiverted_ |= std::ranges::any_of(last.excepted, [&](const auto& place) { return given_.contains(place); });
        total.merge(last);
        return last;
    }

    const Model start_;
    /// The exclusions that existed before the first step.
    const ExcludedMatches given_;
    MatchChecker* checker_;
    const Progress& progress_;
    bool isDiverted_ = false;
};

} // namespace

Outcome replay(Revision& revision, const Recipe& recipe, MatchChecker* checker, const Progress& progress,
               const StepListener& afterStep) {
    const auto failure = [&](std::size_t index, std::string_view cause) {
        return Error("Step {} of the recipe ({}) fails: {}", index + 1, describe(recipe.steps[index]), cause);
    };
    Replay replay(revision, checker, progress);
    for (const auto [index, step] : std::views::enumerate(recipe.steps))
        try {
            if (const auto done = replay.revision.budget == 0 ? std::nullopt : replay.take(step); done && afterStep)
                afterStep(*done, replay.revision, replay.last);
        } catch (const Error& error) {
            throw failure(index, error.what());
        }
    // An exclusion that met no match is an error, or a match with another name in this model would be applied silently.
    const ExcludedMatches& exclusions = replay.revision.excluded;
    for (const auto [index, step] : std::views::enumerate(recipe.steps))
        if (const auto* except = std::get_if<Except>(&step);
            except && replay.isOnTrack() && exclusions.contains(except->place) && !exclusions.wasMet(except->place))
            throw failure(index, "there is no such match");
    revision = std::move(replay.revision);
    return std::move(replay.total);
}

} // namespace fuselens
