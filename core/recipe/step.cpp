#include "core/recipe/step.h"

#include "core/base/text.h"
#include "core/io/names.h"
#include "core/io/source.h"
#include "core/shapes/assumptions.h"
#include "core/shapes/inference.h"
#include "core/verify/prover.h"

#include <algorithm>
#include <set>

namespace fuselens {
namespace {

using namespace steps;

/// How often one place may be rewritten without getting smaller. Fusions that end need a few.
constexpr int rewriteLimit = 64;

/// For each place, the values that have its name, in its graph.
std::vector<std::vector<ValueId>> valuesAt(const Model& model, const std::vector<MatchPlace>& places) {
    std::multimap<std::pair<GraphId, std::string_view>, std::size_t> indexes;
    for (const auto [index, place] : std::views::enumerate(places))
        indexes.insert({{place.graph, place.value}, index});
    std::vector<std::vector<ValueId>> values(places.size());
    for (const ValueId id : model.values())
        for (const GraphId graph : {model[id].graph, GraphId()})
            for (auto [found, end] = indexes.equal_range({graph, model[id].name}); found != end; ++found)
                values[found->second].push_back(id);
    return values;
}

class Performer {
public:
    Performer(Workpiece& work, Prover* prover, const Progress& progress)
        : work_(work), prover_(prover), progress_(progress), finder_(work.searchOptions()) {}

    Outcome outcome;

    void operator()(const SetTarget& step) { work_.target = step.target; }
    void operator()(const KeepOpset& step) { work_.keepOpset = step.keep; }
    void operator()(const FreezeInitializers& /*step*/) { freezeInitializers(work_.model); }
    void operator()(const FixDimension& step) { fixDimension(work_.model, step.name, step.size); }

    void operator()(const Except& step) {
        work_.exceptions.add(step.place);
        for (const ValueId id : valuesAt(work_.model, {step.place}).front())
            if (const auto match = finder_.at(work_.model, {step.place.fusion, id}))
                work_.exceptions.meet(work_.model, *match);
    }

    void operator()(const Allow& step) {
        if (!work_.exceptions.remove(step.place))
            throw Error("there is no exception for {}", step.place.text());
    }

    void operator()(const ApplyAll& step) {
        // Each goes on while it finds something to do. All is done when every fusion in a row has found nothing.
        for (std::size_t turn = 0, idle = 0; idle < step.fusions.size() && work_.budget != 0;
             turn += idle > 0 ? 1 : 0) {
            const Fusion* fusion = step.fusions[turn % step.fusions.size()];
            progress_(fusion->name, 0, 0);
            std::vector<MatchKey> keys;
            for (const MatchPtr& match : finder_.all(work_.model, fusion))
                if (!isExcepted(*match))
                    keys.push_back(match->key);
            idle = apply(keys, true).empty() ? idle + 1 : 0;
        }
    }

    void operator()(const ApplyMatches& step) {
        std::vector<MatchKey> keys;
        for (const auto& [place, candidates] : std::views::zip(step.places, valuesAt(work_.model, step.places)))
            keys.push_back(resolve(place, candidates));
        outcome.appliedMatches = apply(keys, false);
    }

private:
    bool isExcepted(const Match& match) {
        const MatchPlace* exception = work_.exceptions.meet(work_.model, match);
        if (exception)
            outcome.excepted.insert(*exception);
        return exception != nullptr;
    }

    MatchKey resolve(const ApplyMatches::Place& place, const std::vector<ValueId>& candidates) {
        if (candidates.empty())
            throw Error("the model has no value {}", quote(place.value));
        for (const ValueId id : candidates)
            if (const auto match = finder_.at(work_.model, {place.fusion, id})) {
                if (match->block && !isExcepted(*match))
                    throw Error("{}", match->block->reason);
                return match->key;
            }
        const auto attempt = nearestAttempt(work_.model, *place.fusion, candidates.front());
        throw Error("{} does not match at {}{}", place.fusion->name, quote(place.value),
                    attempt ? ": " + attempt->sentence() : "");
    }

    /// Each is looked for again in its turn, since an earlier one may have changed it or ruled it out.
    /// With `spreads`, the nodes that a patch rewires are tried as well.
    std::vector<MatchKey> apply(std::vector<MatchKey> keys, bool spreads) {
        std::vector<MatchKey> applied;
        bool hasInlined = false;
        for (std::size_t index = 0; index < keys.size() && work_.budget != 0; ++index) {
            const MatchKey key = keys[index];
            // Twins are indexed in the order of the graph, which another fusion may have changed.
            if (index > 0 && key.fusion != keys[index - 1].fusion)
                finder_ = Finder(work_.searchOptions());
            const auto report = [&] { progress_(key.fusion->name, index, keys.size()); };
            report();
            const auto match = refused_.contains(key) ? std::nullopt : finder_.at(work_.model, key);
            if (!match || isExcepted(*match) || match->block || (prover_ && !passes(*match, report)))
                continue;
            const Change change = applyPatch(work_.model, match->patch);
            work_.exceptions.follow(match->patch.site, change.added);
            if (change.added.size() >= change.removed.size())
                countRewrite(*match);
            for (const NodeId id : change.rewired)
                if (const auto& outputs = work_.model[id].outputs; spreads && !outputs.empty() && outputs.front())
                    keys.push_back({key.fusion, outputs.front()});
            ++outcome.applied[key.fusion->name];
            outcome.trail.push_back(key);
            applied.push_back(key);
            if (work_.budget)
                --*work_.budget;
            hasInlined = hasInlined || match->patch.inlined;
        }
        if (hasInlined) {
            nameApart(work_.model);
            inferFacts(work_.model, work_.model.source().declared); // more is known of what follows an If
        }
        return applied;
    }

    /// New nodes take the position of the one that they replace, so work without an end piles up at some position.
    void countRewrite(const Match& match) {
        const Node& site = work_.model[match.patch.site];
        auto& [count, fusions] = rewrites_[{site.graph, site.position}];
        if (++count > rewriteLimit / 2)
            fusions.insert(match.key.fusion->name);
        if (count > rewriteLimit)
            throw Error("applying {} would never end: at {}, {}", joined(fusions, " and ", quote),
                        quote(work_.model[match.key.result].name),
                        fusions.size() == 1 ? "it matches its own result" : "each matches what another makes");
    }

    bool passes(const Match& match, const std::function<void()>& whileWaiting) {
        const Outcome::Doubt doubt{match.key.fusion, work_.model.label(match.patch.site),
                                   prover_->prove(work_.model, match, whileWaiting)};
        if (doubt.proof.answer == Proof::Answer::Differs) {
            outcome.leftOut.push_back(doubt);
            refused_.insert(match.key);
            return false;
        }
        if (doubt.proof.answer == Proof::Answer::NotChecked)
            outcome.unchecked.push_back(doubt);
        else
            ++outcome.proven;
        outcome.largestError = std::max(outcome.largestError, doubt.proof.error);
        return true;
    }

    Workpiece& work_;
    Prover* prover_;
    const Progress& progress_;
    Finder finder_;
    std::set<MatchKey> refused_;
    /// By graph and position: how many, and which fusions made the later ones.
    std::map<std::pair<GraphId, std::uint32_t>, std::pair<int, std::set<std::string>>> rewrites_;
};

struct Describer {
    std::string operator()(const SetTarget& step) const { return std::format("Target {}", nameOf(step.target)); }
    std::string operator()(const KeepOpset& step) const { return step.keep ? "Keep the opset" : "Allow a newer opset"; }
    std::string operator()(const FreezeInitializers& /*step*/) const { return "Treat input defaults as constants"; }
    std::string operator()(const FixDimension& step) const {
        return std::format("Fix {} at {}", printable(step.name), step.size);
    }
    std::string operator()(const ApplyAll& step) const {
        return step.fusions.size() == 1 ? "Apply all " + step.fusions.front()->name : "Apply all";
    }
    std::string operator()(const ApplyMatches& step) const {
        if (step.places.size() == 1)
            return std::format("Apply {} at {}", step.places.front().fusion->name,
                               printable(step.places.front().value));
        return std::format("Apply {} matches", step.places.size());
    }
    std::string operator()(const Except& step) const {
        return std::format("Never {} at {}", step.place.fusion->name, printable(step.place.value));
    }
    std::string operator()(const Allow& step) const {
        return std::format("Allow {} at {}", step.place.fusion->name, printable(step.place.value));
    }
};

} // namespace

ApplyMatches ApplyMatches::of(const Model& model, const std::vector<MatchKey>& matches) {
    ApplyMatches step;
    for (const MatchKey& match : matches)
        step.places.push_back(MatchPlace::of(model, match));
    return step;
}

std::string describe(const Step& step) {
    return std::visit(Describer(), step);
}

bool appliesMatches(const Step& step) {
    return std::holds_alternative<ApplyAll>(step) || std::holds_alternative<ApplyMatches>(step);
}

bool isSetting(const Step& step) {
    return std::holds_alternative<SetTarget>(step) || std::holds_alternative<KeepOpset>(step) ||
           std::holds_alternative<Except>(step) || std::holds_alternative<Allow>(step);
}

std::vector<Step> settingSteps(const Workpiece& from, const Workpiece& to) {
    std::vector<Step> steps;
    if (from.target != to.target)
        steps.emplace_back(SetTarget{to.target});
    if (from.keepOpset != to.keepOpset)
        steps.emplace_back(KeepOpset{to.keepOpset});
    return steps;
}

std::size_t Outcome::appliedCount() const {
    return std::ranges::fold_left(applied | std::views::values, 0UZ, std::plus());
}

void Outcome::merge(const Outcome& later) {
    for (const auto& [fusion, count] : later.applied)
        applied[fusion] += count;
    unchecked.append_range(later.unchecked);
    leftOut.append_range(later.leftOut);
    appliedMatches.append_range(later.appliedMatches);
    trail.append_range(later.trail);
    excepted.insert_range(later.excepted);
    lapsed.append_range(later.lapsed);
    proven += later.proven;
    largestError = std::max(largestError, later.largestError);
}

std::string Outcome::summary() const {
    const auto entry = [](const auto& fusion) { return std::format("{} {}", fusion.second, fusion.first); };
    std::string text =
        applied.empty() ? "Applied nothing\n" : std::format("Applied {}\n", joined(applied, ", ", entry));
    if (proven > 0)
        text += std::format("{} the same result; the largest difference is {:.2g}\n",
                            counted(proven, "match gives", "matches give"), largestError);
    constexpr std::size_t listed = 10;
    for (const auto& [doubts, verb] : {std::pair{&leftOut, "Left out"}, {&unchecked, "Applied"}}) {
        for (const Doubt& doubt : *doubts | std::views::take(listed))
            text += std::format("{} {} at {}: {}\n", verb, doubt.fusion->name, quote(doubt.node), doubt.proof.text());
        if (doubts->size() > listed)
            text += std::format("… and {} more\n", doubts->size() - listed);
    }
    for (const MatchPlace& place : excepted | std::views::take(listed))
        text += std::format("Left {} alone\n", place.text());
    if (excepted.size() > listed)
        text += std::format("… and {} more\n", excepted.size() - listed);
    if (!lapsed.empty())
        text += std::format("Passed over {} of the recipe that built on those, such as {}\n",
                            counted(lapsed.size(), "match", "matches"), lapsed.front().text());
    return text;
}

Outcome perform(Workpiece& work, const Step& step, Prover* prover, const Progress& progress) {
    if (work.budget == 0)
        return {};
    Workpiece changed = work;
    Performer performer(changed, prover, progress);
    std::visit(performer, step);
    work = std::move(changed);
    return std::move(performer.outcome);
}

ApplyMatches stillMatching(const Workpiece& work, const ApplyMatches& step) {
    Finder finder(work.searchOptions());
    ApplyMatches matching;
    for (const auto& [place, candidates] : std::views::zip(step.places, valuesAt(work.model, step.places)))
        if (std::ranges::any_of(candidates, [&](ValueId id) {
                const auto match = finder.at(work.model, {place.fusion, id});
                return match && !match->block;
            }))
            matching.places.push_back(place);
    return matching;
}

std::vector<std::string> targetWarnings(const Workpiece& work) {
    std::set<std::string> warnings;
    for (const NodeId id : work.model.nodes())
        if (const Node& node = work.model[id]; node.origin) {

            if (const std::string obstacle = kernelObstacle(work.target, node, work.model.inputFacts(node));
                !obstacle.empty())
                warnings.insert(std::format("it holds a node fused for another target: {}", obstacle));
        }
    return {warnings.begin(), warnings.end()};
}

} // namespace fuselens
