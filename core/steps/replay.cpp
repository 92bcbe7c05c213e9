#include "core/base/error.h"
#include "core/steps/recipe.h"

#include <algorithm>

namespace fuselens {
namespace {

using namespace steps;

class Replay {
public:
    Replay(const Revision& start, MatchChecker* checker, const Progress& progress)
        : revision(start), given_(start.exceptions), checker_(checker), progress_(progress) {}

    Revision revision;
    Outcome total;
    Outcome last;

    /// Gives what the step came to.
    std::optional<Step> take(const Step& step) {
        if (const auto* matches = std::get_if<ApplyMatches>(&step))
            return take(*matches);
        const Outcome& outcome = carryOut(step);
        if (!std::holds_alternative<ApplyAll>(step) || !outcome.trail.empty())
            return step;
        if (outcome.leftOut.empty() && outcome.excepted.empty() && isOnCourse())
            throw Error("nothing matches");
        return {};
    }

    /// Whether the model is still what the recipe's steps expect.
    bool isOnCourse() const { return !isDiverted_ && revision.budget != 0; }

private:
    std::optional<Step> take(const ApplyMatches& wanted) {
        const ApplyMatches step = isDiverted_ ? withoutLapsed(wanted) : wanted;

        const Outcome& outcome = carryOut(step);
        isDiverted_ |= !outcome.excepted.empty();
        if (outcome.trail.size() + outcome.leftOut.size() < step.places.size() && isOnCourse())
            throw Error("one of its matches rules out another");
        return asTaken(step, outcome);
    }

    ApplyMatches withoutLapsed(const ApplyMatches& wanted) {
        ApplyMatches step = stillMatching(revision, wanted);
        const std::set<MatchPlace> kept(std::from_range, step.places);
        std::ranges::copy_if(wanted.places, std::back_inserter(total.lapsed),
                             [&](const MatchPlace& place) { return !kept.contains(place); });
        return step;
    }

    const Outcome& carryOut(const Step& step) {
        last = perform(revision, step, checker_, progress_);
        isDiverted_ |= std::ranges::any_of(last.excepted, [&](const auto& place) { return given_.contains(place); });
        total.merge(last);
        return last;
    }

    /// Those that were there before the first step.
    const Exceptions given_;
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
    // Otherwise a match that has another name in this model would be applied after all, and nobody told.
    const Exceptions& exceptions = replay.revision.exceptions;
    for (const auto [index, step] : std::views::enumerate(recipe.steps))
        if (const auto* except = std::get_if<Except>(&step);
            except && replay.isOnCourse() && exceptions.contains(except->place) && !exceptions.wasMet(except->place))
            throw failure(index, "there is no such match");
    revision = std::move(replay.revision);
    return std::move(replay.total);
}

} // namespace fuselens
