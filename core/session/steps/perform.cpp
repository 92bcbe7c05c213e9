// This file carries out each kind of Step on a revision, and holds the fixed-point loop of Apply all.
#include "core/compare/compare_models.h"
#include "core/compare/match_checker.h"
#include "core/files/check.h"
#include "core/files/convert/disputed_sizes.h"
#include "core/fuse/match/site_index.h"
#include "core/model/transaction/assumptions.h"
#include "core/model/transaction/transaction.h"
#include "core/session/steps/pending_checks.h"
#include "core/session/steps/step.h"

#include <algorithm>
#include <set>
#include <utility>

namespace fuselens {
namespace {

using namespace steps;

/// How often one place may be rewritten without getting smaller. Fusions that terminate need only a few rewrites.
constexpr int rewriteLimit = 64;

/// Whether inference has left anything open that a simpler graph might settle.
bool hasVagueFacts(const Model& model) {
    const auto isVague = [](const Dim& size) { return !size.value() && size.name().empty(); };
    return std::ranges::any_of(model.values(), [&](ValueId id) {
        const Facts& facts = model[id].facts;
        return !facts.shape || std::ranges::any_of(*facts.shape, isVague);
    });
}

std::optional<CheckResult> checkOf(const Claim& claim, const Revision& before, const Model& after,
                                   const Progress& progress) {
    if (const std::string complaint = checkerComplaint(after, progress);
        !complaint.empty() && checkerComplaint(before.model, progress).empty())
        throw Error("the ONNX checker would refuse it: {}", complaint);
    if (!claim.test)
        return {};
    return claim.test({.run = {.inputs = before.inputs, .runtime = modestLimits(), .progress = progress},
                       .mayLackKernels = !before.isCheckedOnTarget(),
                       .hasOneSequence = before.isForOneSequence(),
                       .names = {"the model before", "the edited model"}});
}

/// Applies a later edit to the unshrunk reference model too, so that the two stay comparable. Empty if that fails.
std::optional<Baseline::Exact> exactAfter(const Edit& edit, const Revision& edited, const Progress& progress) try {
    Model exact = edited.baseline.exact->model;
    edit.applyTo(exact, progress, edited.inputs);
    return interfaceOf(exact) == interfaceOf(edited.model) ? std::optional(Baseline::Exact{exact}) : std::nullopt;
} catch (const Error&) {
    return {};
}

/// Applies an edit and updates the baseline. With `checks`, the edit must pass ONNX's checker and the test of its
/// claim.
Outcome::Edited performEdit(Revision& revision, const Edit& edit, bool checks, const Progress& progress) {
    const Revision before = revision;
    const Claim claim = edit.applyTo(revision.model, progress, revision.inputs);
    const auto check = checks ? checkOf(claim, before, revision.model, progress) : std::nullopt;
    if (!claim.suspicion.empty() && (!check || check->answer != CheckResult::Answer::Same))
        throw Error("{}{}", claim.suspicion,
                    check && check->answer == CheckResult::Answer::Differs ? ""
                                                                           : ". A run would have to show otherwise");
    if (check && check->answer == CheckResult::Answer::Differs)
        throw Error("it should keep the results, but the model {}", check->text());

    if (Baseline& baseline = revision.baseline; claim.changesResults ||
                                                interfaceOf(before.model) != interfaceOf(revision.model) ||
                                                before.isForOneSequence() != revision.isForOneSequence()) {
        if (std::exchange(baseline.hasFusedSince, false))
            baseline.earlier.emplace_back(baseline.model, before.model, before.isForOneSequence());
        if (claim.rounds && !baseline.exact)
            baseline.exact = {before.model, !baseline.model};
        else if (!claim.rounds && baseline.exact)
            baseline.exact = exactAfter(edit, revision, progress);
        baseline.model = revision.model;
    }
    return {edit.description(), claim.text, check, claim.warnings};
}

class Performer {
public:
    /// With `checksFirst`, a match is applied only once it has passed. Otherwise its check runs meanwhile.
    Performer(Revision& revision, MatchChecker* checker, const Progress& progress, bool checksFirst)
        : revision_(revision), checker_(checker), progress_(progress), checksFirst_(checksFirst),
          finder_({revision.registry->target(revision.target), {}, revision.keepOpset}) {}

    /// Throws PendingChecks::Failed.
    Outcome take(const Step& step) {
        try {
            std::visit(*this, step);
        } catch (const Cancelled&) {
            throw;
        } catch (...) {
            pending_.finish(progress_); // a wrong match may be the cause
            throw;
        }
        pending_.finish(progress_);
        return std::move(outcome_);
    }

    void operator()(const SetTarget& step) { revision_.target = revision_.registry->target(step.target)->name; }
    void operator()(const KeepOpset& step) { revision_.keepOpset = step.keep; }
    void operator()(const FreezeInitializers& /*step*/) { freezeInitializers(revision_.model); }

    void operator()(const FixDimension& step) {
        const Model before = revision_.model;
        fixDimension(revision_.model, step.name, step.size);
        settleDisputedSizes(revision_.model, before);
    }

    void operator()(const UseRules& step) {
        const auto registry = std::make_shared<Registry>(*revision_.registry);
        registry->addRules(step.source, step.text);
        revision_.registry = registry;
    }

    void operator()(const UseTarget& step) {
        const auto registry = std::make_shared<Registry>(*revision_.registry);
        revision_.target = registry->addOwnTarget(step.text);
        revision_.registry = registry;
    }

    void operator()(const Edit& step) {
        outcome_.edits.push_back(performEdit(revision_, step, checker_ != nullptr, progress_));
    }

    void operator()(const Except& step) {
        revision_.excluded.add(step.place);
        for (const ValueId id : step.place.valuesIn(revision_.model))
            if (const auto match = finder_.at(revision_.model, {&fusionNamed(step.place.fusion), id}))
                revision_.excluded.recordMatch(revision_.model, *match);
    }

    void operator()(const Allow& step) {
        if (!revision_.excluded.remove(step.place))
            throw Error("there is no exception for {}", step.place.text());
    }

    /// Iterates to a fixed point, so that running the same fusions on the exported file would find nothing more.
    void operator()(const ApplyAll& step) {
        std::vector<const Fusion*> early;
        std::vector<const Fusion*> leftovers;
        std::vector<const Fusion*> tuning;
        bool sweeps = false;
        for (const std::string& name : step.fusions) {
            const Fusion& fusion = fusionNamed(name);
            if (fusion.phase != Phase::Tuning)
                (fusion.phase == Phase::Leftovers ? leftovers : early).push_back(&fusion);
            else if (fusion.suits(revision_.targetEntry()))
                tuning.push_back(&fusion);
            sweeps |= fusion.sweeps;
        }
        evenIfSlower_ = step.evenIfSlower;
        Transaction transaction(revision_.model);
        for (std::size_t inferredAfter = 0; revision_.budget != 0;) {
            applyToFixedPoint(transaction, early);
            if (applyToFixedPoint(transaction, leftovers))
                continue;
            if (inferredAfter < outcome_.trail.size() && hasVagueFacts(transaction.model()))
                transaction.reinferAllFacts();
            else if (!(sweeps && sweep(transaction)) && !applyToFixedPoint(transaction, tuning))
                break;
            inferredAfter = outcome_.trail.size(); // tuning settles no shapes, so it calls for no new inference
            transaction.settle();
            areSitesStale_ = true;
        }
        transaction.commit();
    }

    void operator()(const ApplyMatches& step) {
        std::vector<MatchKey> keys;
        keys.reserve(step.places.size());
        for (const MatchPlace& place : step.places)
            keys.push_back(resolve(place));
        Transaction transaction(revision_.model);
        apply(transaction, keys, {});
        transaction.commit();
    }

private:
    const Fusion& fusionNamed(const std::string& name) const { return revision_.registry->fusion(name); }

    /// Repeats each fusion while it applies, and cycles through them until none does. Returns whether any was applied.
    bool applyToFixedPoint(Transaction& transaction, const std::vector<const Fusion*>& fusions) {
        const Model& model = transaction.model();
        const std::size_t before = outcome_.trail.size();
        for (std::size_t next = 0, idle = 0; idle < fusions.size() && revision_.budget != 0; next += idle > 0 ? 1 : 0) {
            const Fusion* fusion = fusions[next % fusions.size()];
            progress_(fusion->name, 0, 0);
            if (std::exchange(areSitesStale_, false))
                sites_.update(model);
            std::vector<MatchPtr> found = finder_.all(model, fusion, sites_.candidatesFor(*fusion));
            std::erase_if(found, [&](const MatchPtr& match) { return isExcepted(model, *match) || match->block; });
            passOverSlower(*fusion, found);
            idle =
                apply(transaction, {std::from_range, found | std::views::transform(&Match::key)}, found) ? 0 : idle + 1;
            areSitesStale_ = idle == 0;
        }
        return outcome_.trail.size() > before;
    }

    bool isTooSlow(const Match& match) const {
        return !match.slowness.empty() && evenIfSlower_ &&
               !std::ranges::contains(*evenIfSlower_, match.key.fusion->name);
    }

    /// Removes the slower matches that were not chosen. The outcome keeps those of the fusion's last search.
    void passOverSlower(const Fusion& fusion, std::vector<MatchPtr>& found) {
        outcome_.slower.erase(fusion.name);
        std::erase_if(found, [&](const MatchPtr& match) {
            if (!isTooSlow(*match))
                return false;
            Outcome::Slower& slower = outcome_.slower[fusion.name];
            slower = {slower.count + 1, match->slowness};
            return true;
        });
    }

    /// Drops unused and duplicate weights, functions and imports. Returns whether that may have enabled new matches.
    bool sweep(Transaction& transaction) {
        const Dropped dropped = transaction.sweep(progress_);
        outcome_.dropped = outcome_.dropped + dropped;
        return dropped.equalWeights > 0 || dropped.functions > 0;
    }

    bool isExcepted(const Model& model, const Match& match) {
        const MatchPlace* exclusion = revision_.excluded.recordMatch(model, match);
        if (exclusion)
            outcome_.excepted.insert(*exclusion);
        return exclusion != nullptr;
    }

    MatchKey resolve(const MatchPlace& place) {
        const Fusion& fusion = fusionNamed(place.fusion);
        const std::vector<ValueId> candidates = place.valuesIn(revision_.model);
        if (candidates.empty())
            throw Error("the model has no value {}", quote(place.value));
        for (const ValueId id : candidates)
            if (const auto match = finder_.at(revision_.model, {&fusion, id})) {
                if (match->block && !isExcepted(revision_.model, *match))
                    throw Error("{}", match->block->reason);
                return match->key;
            }
        const auto attempt = nearestAttempt(revision_.model, fusion, candidates.front());
        throw Error("{} does not match at {}{}", place.fusion, quote(place.value),
                    attempt ? ": " + attempt->sentence().text : "");
    }

    MatchPtr matchNow(const Model& model, MatchKey key, const MatchPtr& earlier) {
        if (refused_.contains(key))
            return nullptr;
        if (earlier && earlier->holdsIn(model))
            return earlier;
        auto match = finder_.at(model, key);
        return match ? std::make_shared<Match>(std::move(*match)) : nullptr;
    }

    /// Applies the matches in order, rechecking each, since an earlier one may change it or rule it out. Apply all
    /// passes the match it `found` for each key, and rewired nodes are then tried too. Returns whether any was applied.
    bool apply(Transaction& transaction, std::vector<MatchKey> keys, const std::vector<MatchPtr>& found) {
        const std::size_t before = outcome_.trail.size();
        const Model& model = transaction.model();
        for (std::size_t index = 0; index < keys.size() && revision_.budget != 0; ++index) {
            const MatchKey key = keys[index];
            // Another fusion may have made common subexpressions that the index does not know of.
            if (index > 0 && key.fusion != keys[index - 1].fusion)
                finder_.subexpressions() = {};
            progress_(key.fusion->name, index, keys.size());
            const MatchPtr match = matchNow(model, key, index < found.size() ? found[index] : nullptr);
            if (!match || isExcepted(model, *match) || match->block || isTooSlow(*match) ||
                (checker_ && !passes(model, *match, progress_.as(key.fusion->name, index, keys.size()))))
                continue;
            if (revision_.onMatch && !checker_)
                revision_.onMatch(model, *match, {.note = "that was not asked for"});
            outcome_.trail.push_back({MatchPlace::of(model, key), key.result});
            ++outcome_.applied[key.fusion->name];
            const PatchEffect effect = transaction.apply(match->patch);
            revision_.excluded.follow(match->patch.site, effect.added);
            countRewrite(model, *match, effect);
            for (const NodeId id : effect.rewired)
                if (!found.empty() && model[id].output(0))
                    keys.push_back({key.fusion, model[id].output(0)});
            if (revision_.budget)
                --*revision_.budget;
        }
        transaction.settle();
        return outcome_.trail.size() > before;
    }

    /// Detects fusions that never terminate: their rewrites pile up on the descendants of one original node.
    void countRewrite(const Model& model, const Match& match, const PatchEffect& effect) {
        const NodeId site = match.patch.site;
        const NodeId ancestor = ancestors_.contains(site) ? ancestors_[site] : site;
        for (const NodeId id : effect.added)
            ancestors_[id] = ancestor;
        if (effect.added.size() < effect.removed.size())
            return;
        auto& [count, fusions] = rewrites_[ancestor];
        if (++count > rewriteLimit / 2)
            fusions.insert(match.key.fusion->name);
        if (count > rewriteLimit)
            throw Error("applying {} would never end: at {}, {}", joined(fusions, " and ", quote),
                        quote(model[match.key.result].name),
                        fusions.size() == 1 ? "it matches its own result" : "each matches what another makes");
    }

    /// A match whose check is pending counts as passed.
    bool passes(const Model& model, const Match& match, const Progress& progress) {
        if (!checksFirst_) {
            pending_.add(*checker_, model, match, progress);
            return true;
        }
        const CheckResult check = checker_->check(model, match, progress);
        if (revision_.onMatch)
            revision_.onMatch(model, match, check);
        outcome_.record({match.key.fusion->name, model.label(match.patch.site), check});
        if (check.answer == CheckResult::Answer::Differs)
            refused_.insert(match.key);
        return check.answer != CheckResult::Answer::Differs;
    }

    Revision& revision_;
    MatchChecker* checker_;
    const Progress& progress_;
    const bool checksFirst_;
    Outcome outcome_;
    PendingChecks pending_{outcome_};
    /// It knows no other targets, since nobody asks here where a blocked match would apply.
    Finder finder_;
    SiteIndex sites_;
    bool areSitesStale_ = true;
    std::set<MatchKey> refused_;
    /// As in ApplyAll. A step that names its matches has chosen them all.
    std::optional<std::vector<std::string>> evenIfSlower_;
    /// For each added node, the one that was at its site before the step.
    std::unordered_map<NodeId, NodeId> ancestors_;
    /// For each ancestor: the number of rewrites, and the fusions that made the later ones.
    std::unordered_map<NodeId, std::pair<int, std::set<std::string>>> rewrites_;
};

} // namespace

Outcome perform(Revision& revision, const Step& step, MatchChecker* checker, const Progress& progress) {
    if (revision.budget == 0)
        return {};
    const auto attempt = [&](bool checksFirst) {
        Revision changed = revision;
        Outcome outcome = Performer(changed, checker, progress, checksFirst).take(step);
        changed.baseline.hasFusedSince |= outcome.changesModel();
        revision = std::move(changed);
        return outcome;
    };
    try {
        return attempt(/*checksFirst=*/revision.onMatch != nullptr);
    } catch (const PendingChecks::Failed&) {
        return attempt(/*checksFirst=*/true); // the checker remembers the results so far
    }
}

ApplyMatches stillMatching(const Revision& revision, const ApplyMatches& step) {
    Finder finder(revision.searchOptions());
    ApplyMatches matching;
    for (const MatchPlace& place : step.places)
        if (std::ranges::any_of(place.valuesIn(revision.model), [&](ValueId id) {
                const auto match = finder.at(revision.model, {&revision.registry->fusion(place.fusion), id});
                return match && !match->block;
            }))
            matching.places.push_back(place);
    return matching;
}

} // namespace fuselens
