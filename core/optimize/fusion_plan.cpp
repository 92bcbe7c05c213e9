#include "core/optimize/fusion_plan.h"

#include "core/base/progress_parts.h"

#include <algorithm>
#include <chrono>

namespace fuselens {
namespace {

using Verdict = MatchTime::Verdict;

/// The matches of one fusion, each timed alone.
struct TimedMatches {
    std::vector<std::pair<MatchPlace, MatchTime>> matches;
    MatchTime total;
    std::chrono::steady_clock::duration spent{};

    std::vector<MatchPlace> placesThatAre(std::initializer_list<Verdict> verdicts) const {
        std::vector<MatchPlace> places;
        for (const auto& [place, time] : matches)
            if (std::ranges::contains(verdicts, time.verdict()))
                places.push_back(place);
        return places;
    }
    double changeOf(Verdict verdict) const {
        double change = 0;
        for (const MatchTime& time : matches | std::views::values)
            change += time.verdict() == verdict ? time.change() : 0;
        return change;
    }
};

/// Tidying only takes work away, and a large model has thousands of such matches.
bool isWorthTiming(const Fusion& fusion) {
    return !fusion.isMinor || fusion.phase == Phase::Tuning;
}

class Estimator {
public:
    Estimator(const FusionPlan& plan, const Revision& start, Stopwatch& stopwatch)
        : plan_(plan), start_(start), stopwatch_(stopwatch) {}

    std::vector<Proposal> proposals(const Progress& progress) {
        const Outcome usual = applyAndTime(
            plan_, [](const Match& match) { return isWorthTiming(*match.key.fusion); }, partOf(progress, 0, 0.6));
        for (const auto& [name, timed] : std::exchange(timed_, {}))
            if (!plan_.with.contains(name))
                proposeToLeaveOut(name, timed, usual, progress.as("Looking for competing forms"));
        for (const std::string& name : std::views::keys(usual.slower)) {
            const auto isPassedOver = [&](const Match& match) {
                return match.key.fusion->name == name && !match.slowness.empty();
            };
            applyAndTime(Proposal{name, /*adds=*/true}.madeTo(plan_), isPassedOver, partOf(progress, 0.6, 1));
            if (const TimedMatches& timed = timed_[name]; timed.changeOf(Verdict::Faster) < 0)
                proposals_.emplace_back(name, true, timed.placesThatAre({Verdict::Slower}),
                                        -timed.changeOf(Verdict::Faster));
        }
        std::ranges::stable_sort(proposals_, std::greater(), &Proposal::gain);
        return proposals_;
    }

private:
    /// Equal matches are timed once, so only a fusion with many different ones runs out of time.
    Outcome applyAndTime(const FusionPlan& plan, const std::function<bool(const Match&)>& isWanted,
                         const Progress& progress) {
        constexpr std::chrono::seconds mostForOneFusion(4);
        Revision revision = start_;
        revision.onMatch = [&](const Model& model, const Match& match, const CheckResult& /*check*/) {
            if (!isWanted(match))
                return;
            TimedMatches& timed = timed_[match.key.fusion->name];
            if (timed.spent > mostForOneFusion)
                return;
            const auto start = std::chrono::steady_clock::now();
            const MatchTime time = stopwatch_.time(model, match, progress.as("Timing the matches"));
            timed.spent += std::chrono::steady_clock::now() - start;
            timed.matches.emplace_back(MatchPlace::of(model, match.key), time);
            timed.total.add(time);
        };
        return perform(revision, plan.applyAll(*start_.registry), nullptr, progress.as("Timing the matches"));
    }

    void proposeToLeaveOut(const std::string& name, const TimedMatches& timed, const Outcome& usual,
                           const Progress& progress) {
        const std::vector<MatchPlace> slower = timed.placesThatAre({Verdict::Slower});
        const bool hasFaster = timed.changeOf(Verdict::Faster) < 0;
        // Tuning is there only for speed, so it has to show some.
        const bool isIdleTuning = !hasFaster && start_.registry->fusion(name).phase == Phase::Tuning;
        if (!slower.empty())
            proposals_.emplace_back(name, false, hasFaster ? slower : std::vector<MatchPlace>(),
                                    timed.changeOf(Verdict::Slower));
        else if (isIdleTuning || (!hasFaster && hasRival(name, usual, progress)))
            proposals_.emplace_back(name);
    }

    /// Whether another fusion would take the nodes that this one takes.
    bool hasRival(const std::string& name, const Outcome& usual, const Progress& progress) const {
        Revision revision = start_;
        const Step step = Proposal{name}.madeTo(plan_).applyAll(*start_.registry);
        return std::ranges::any_of(perform(revision, step, nullptr, progress).applied, [&](const auto& entry) {
            const auto& [other, count] = entry;
            return start_.registry->fusion(other).phase != Phase::Tidying &&
                   count > (usual.applied.contains(other) ? usual.applied.at(other) : 0);
        });
    }

    const FusionPlan& plan_;
    const Revision& start_;
    Stopwatch& stopwatch_;
    std::map<std::string, TimedMatches> timed_;
    std::vector<Proposal> proposals_;
};

} // namespace

steps::ApplyAll FusionPlan::applyAll(const Registry& registry) const {
    steps::ApplyAll step{.evenIfSlower = std::vector<std::string>(std::from_range, with)};
    for (const std::string& name : fusions)
        if (!without.contains(name) && (registry.fusion(name).assumes.empty() || with.contains(name)))
            step.fusions.push_back(name);
    return step;
}

std::vector<EditSession> FusionPlan::takenOn(const EditSession& start, const Progress& progress) const {
    std::vector<EditSession> sessions;
    const auto keep = [&](const EditSession& after) { sessions.push_back(after); };
    EditSession session = start;
    for (const MatchPlace& place : excepted)
        session.perform(steps::Except{place}, progress, keep);
    session.perform(applyAll(start.registry()), progress, keep);
    // Another change of the plan may have removed such a match, and a recipe refuses to exclude one that is not there.
    FusionPlan needed = *this;
    const auto isGone = [&](const MatchPlace& place) { return !session.revision().excluded.wasMet(place); };
    return std::erase_if(needed.excepted, isGone) > 0 ? needed.takenOn(start, progress) : sessions;
}

FusionPlan Proposal::madeTo(FusionPlan plan) const {
    plan.excepted.append_range(excepted);
    if (adds) {
        plan.with.insert(fusion);
        plan.without.erase(fusion);
    } else if (excepted.empty()) {
        plan.without.insert(fusion);
    }
    return plan;
}

std::string Proposal::text() const {
    const std::string some = counted(excepted.size(), "match", "matches");
    if (adds)
        return excepted.empty() ? "with " + fusion : formatted("with {}, except for {}", fusion, some);
    return excepted.empty() ? "without " + fusion : formatted("without {} of {}", some, fusion);
}

std::vector<Proposal> proposalsFor(const FusionPlan& plan, const Revision& start, Stopwatch& stopwatch,
                                   const Progress& progress) {
    return Estimator(plan, start, stopwatch).proposals(progress);
}

} // namespace fuselens
