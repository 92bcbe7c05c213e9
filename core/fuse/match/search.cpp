#include "core/fuse/match/search.h"

#include "core/files/opset.h"
#include "core/model/operators/coverage.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <set>
#include <unordered_set>
#include <utility>

namespace fuselens {
namespace {

Match matchFor(const Fusion& fusion, const Site& site, const Target& target) {
    Rewrite rewrite(site, target);
    const Operand value = fusion.replacement(rewrite);
    return {.key = {&fusion, site.result},
            .patch = rewrite.finish(fusion.name, value),
            .premises = rewrite.premises,
            .ones = rewrite.ones,
            .slowness = target.whySlow(rewrite.form)};
}

/// Why the target is slow on an operator that the patch brings in, or "".
std::string slowOperatorIn(const Model& model, const Patch& patch, const std::vector<NodeId>& removed,
                           const Target& target) {
    for (const Patch::NewNode& added : patch.nodes)
        if (std::string reason = target.whySlow(added.node.fullOp());
            !reason.empty() && std::ranges::none_of(removed, [&](NodeId id) { return model[id].op == added.node.op; }))
            return reason;
    return "";
}

/// Objects if a new node would fall back to the host (usually the CPU) where the target ran the old nodes itself. Nodes
/// on integers, such as arithmetic on sizes, are the host's job anyway.
std::string fallbackToHost(const Model& model, const Patch& patch, const Patch::NewNode& added, const Target& target) {
    if (!target.host || target.kernels.empty() || added.node.definition || !added.node.domain.empty())
        return "";
    const auto inputs = inputFacts(model, patch, added);
    const auto lack = !inputs.empty() && inputs[0] && isFloating(inputs[0]->type)
                          ? target.lackOf(model.operatorOf(added.node), added.node, inputs)
                          : std::nullopt;
    const auto runsOnHost = [&](NodeId id) {
        return !model[id].is("Constant") &&
               target.lackOf(model.operatorOf(model[id]), model[id], model.inputFacts(model[id]));
    };
    if (!lack || std::ranges::any_of(nodesRemovedBy(model, patch), runsOnHost))
        return "";
    return formatted("{}, so it would go to {}", lack->reason, target.host->name);
}

/// Why the target cannot run the patch, or "". A missing kernel is no loss if a replaced node lacked it too.
std::string missingKernel(const Model& model, const Patch& patch, const Target& target) {
    for (const Patch::NewNode& added : patch.nodes) {
        std::string reason =
            target.obstacleTo(model.operatorOf(added.node), added.node, inputFacts(model, patch, added));
        const auto lacksItToo = [&](NodeId id) {
            const Node& old = model[id];
            return !target.host && old.is(added.node.op) && !target.runs(old.op, old.opset, model.inputFacts(old));
        };
        if (!reason.empty() && std::ranges::none_of(nodesRemovedBy(model, patch), lacksItToo))
            return reason;
        if (reason = fallbackToHost(model, patch, added, target); !reason.empty())
            return reason;
    }
    return "";
}

std::string kernelLostAtOpset(const Model& model, const std::vector<NodeId>& nodes, int opset, const Target& target) {
    std::set<std::pair<std::string_view, int>> seen;
    for (const NodeId id : nodes)
        if (const Node& node = model[id]; node.domain.empty() && seen.insert({node.op, node.opset}).second)
            if (const std::string loss = target.lossAt(opset, model.operatorOf(node), node); !loss.empty())
                return formatted("{} would be left without a kernel: {}", model.label(id), loss);
    return "";
}

std::string obstacleToRaising(const Model& model, int opset, const Target& target) {
    std::string loss = kernelLostAtOpset(model, {std::from_range, model.nodes()}, opset, target);
    return loss.empty() ? OpsetRaise::obstacleFor(model, opset) : loss;
}

std::vector<MatchPtr> outermost(const std::vector<MatchPtr>& matches) {
    std::unordered_multimap<NodeId, const Match*> endingAt;
    for (const MatchPtr& match : matches)
        endingAt.emplace(match->patch.site, match.get());
    std::unordered_set<const Match*> hidden;
    for (const MatchPtr& outer : matches)
        for (const NodeId node : outer->nodes)
            for (auto [inner, end] = endingAt.equal_range(node); inner != end; ++inner)
                if (hides(*outer, outer->isPassedOver(), *inner->second, inner->second->isPassedOver()))
                    hidden.insert(inner->second);
    std::vector<MatchPtr> shown = matches;
    std::erase_if(shown, [&](const MatchPtr& match) { return hidden.contains(match.get()); });
    return shown;
}

} // namespace

bool hides(const Match& outer, bool isOuterBlocked, const Match& inner, bool isInnerBlocked) {
    const Fusion& fusion = *outer.key.fusion;
    const Fusion& other = *inner.key.fusion;
    const bool goesFirst =
        other.phase == Phase::Own || (other.phase != Phase::Tidying && !other.isMinor && other.turn() < fusion.turn());
    const auto covers = [&](NodeId id) { return outer.has(id); };
    return inner.nodes.size() < outer.nodes.size() && (!isOuterBlocked || isInnerBlocked) &&
           ((fusion.assumes.empty() && !goesFirst) || &fusion == &other) && (!fusion.isMinor || other.isMinor) &&
           covers(inner.patch.site) && std::ranges::all_of(inner.nodes, covers);
}

std::optional<Match::Block> Finder::obstacle(const Model& model, const Match& match, const Target& target) {
    const Patch& patch = match.patch;
    if (!match.key.fusion->suits(target))
        return Match::Block{formatted("it is not known to be faster on {}", target.name)};
    if (std::string reason = missingKernel(model, patch, target); !reason.empty())
        return Match::Block{std::move(reason)};
    const int modelOpset = model[Model::mainGraph].opset;
    for (const Patch::NewNode& added : patch.nodes) {
        if (added.node.opset <= std::min(modelOpset, model[model[patch.site].graph].opset))
            continue;
        // A function of an older opset rises to the model's.
        const int opset = std::max(added.node.opset, modelOpset);
        const auto need = [&] { return formatted("{} needs opset {}", added.node.op, added.node.opset); };
        if (options_.keepOpset && opset > modelOpset && modelOpset > 0)
            return Match::Block{formatted("{}, and the model is to keep opset {}", need(), modelOpset), {}, true};
        // The answer holds for the whole model, so its reads are not logged; `opsetObstaclesHold` revalidates it.
        if (!opsetObstacles_.contains({opset, &target}))
            opsetObstacles_[{opset, &target}] = obstacleToRaising(model.loggingTo(nullptr), opset, target);
        if (const std::string& reason = opsetObstacles_[{opset, &target}]; !reason.empty())
            return Match::Block{formatted("{}, and {}", need(), reason)};
    }
    return {};
}

std::optional<Match> Finder::at(const Model& model, MatchKey key) {
    auto site = matchAt(model, *key.fusion, key.result, subexpressions_.get());
    if (!site)
        return {};
    Match match = matchFor(*key.fusion, *site, *options_.target);
    match.block = obstacle(model, match, *options_.target);
    if (match.block)
        for (const TargetPtr& other : options_.targets)
            if (other != options_.target && !obstacle(model, matchFor(*key.fusion, *site, *other), *other))
                match.block->targets.push_back(other->name);
    for (const NodeId id : match.premises)
        if (const std::string part =
                uncoveredPartOf(model.operatorOf(model[id]), model[id], model.inputFacts(model[id]));
            !part.empty())
            match.block = Match::Block{lackOfCoverage(quote(model.label(id)), part)};
    std::vector<NodeId> removed = nodesRemovedBy(model, match.patch);
    std::ranges::sort(removed);
    if (match.slowness.empty())
        match.slowness = slowOperatorIn(model, match.patch, removed, *options_.target);
    site->visited.append_range(removed);
    match.nodes = site->nodes();
    std::erase_if(match.nodes, [&](NodeId id) { return model[id].is("Constant"); });
    std::ranges::set_difference(match.nodes, removed, std::back_inserter(match.kept));
    return match;
}

std::vector<MatchPtr> Finder::all(const Model& model, const Fusion* fusion, const std::vector<ValueId>& candidates) {
    subexpressions_ = std::make_shared<CommonSubexpressions>();
    // The node that was in the way may have gone.
    std::erase_if(opsetObstacles_, [](const auto& entry) { return !entry.second.empty(); });
    if (candidates.empty())
        return {};
    std::vector<MatchPtr> matches(candidates.size());
    std::atomic<std::size_t> next = 0;
    using Clock = std::chrono::steady_clock;
    const auto search = [&](Finder& finder, Clock::time_point until) {
        constexpr std::size_t together = 4;
        ReadLog log;
        const Model watched = model.loggingTo(&log);
        for (std::size_t first = 0; Clock::now() < until && (first = next.fetch_add(together)) < candidates.size();)
            for (std::size_t index = first; index < std::min(first + together, candidates.size()); ++index)
                if (auto match = finder.at(watched, {fusion, candidates[index]})) {
                    match->read = log.take();
                    match->stamp = model.stampOf(match->read);
                    matches[index] = std::make_shared<Match>(std::move(*match));
                } else {
                    log.clear();
                }
    };
    subexpressions_->isModelUnchanged = true;
    // Most searches end sooner than a thread starts on a busy machine, so a second one joins only those that last.
    search(*this, fusion->isThreadSafe ? Clock::now() + std::chrono::microseconds(700) : Clock::time_point::max());
    if (next < candidates.size()) {
        Finder second = *this;
        auto helper = std::async(std::launch::async, search, std::ref(second), Clock::time_point::max());
        search(*this, Clock::time_point::max());
        helper.get();
        learnFrom(second);
    }
    subexpressions_->isModelUnchanged = false;
    std::erase(matches, nullptr);
    return outermost(matches);
}

bool Finder::opsetObstaclesHold(const Model& model, const std::vector<NodeId>& changed) const {
    std::vector<NodeId> nodes = changed;
    std::erase_if(nodes, [&](NodeId id) { return !model.has(id); });
    return std::ranges::all_of(opsetObstacles_, [&](const auto& entry) {
        const int opset = entry.first.first;
        const Target& target = *entry.first.second;
        if (!entry.second.empty())
            return obstacleToRaising(model, opset, target) == entry.second;
        return kernelLostAtOpset(model, nodes, opset, target).empty() &&
               OpsetRaise(model, opset, nodes).obstacle().empty();
    });
}

AttemptPtr nearMissAt(const Model& model, MatchKey key) {
    auto attempt = nearestAttempt(model, *key.fusion, key.result, Explained::WithHallmarks);
    return attempt && !attempt->hallmarks.empty() ? std::make_shared<Attempt>(std::move(*attempt)) : nullptr;
}

std::optional<Attempt> attemptAround(const Model& model, const Fusion& fusion, NodeId node) {
    // A pattern that holds the node ends in it, or in one of the nearest nodes downstream.
    constexpr std::size_t reach = 300;
    std::vector<NodeId> ends{node};
    std::unordered_set<NodeId> seen{node};
    std::optional<Attempt> best;
    for (std::size_t next = 0; next < ends.size(); ++next)
        for (const ValueId output : model[ends[next]].outputs) {
            if (!output)
                continue;
            auto attempt = nearestAttempt(model, fusion, output);
            if (attempt && (attempt->blocker == node || std::ranges::contains(attempt->nodes, node)) &&
                (!best || attempt->closeness > best->closeness))
                best = std::move(attempt);
            for (const Use use : model.usesOf(output))
                if (ends.size() < reach && seen.insert(use.node).second)
                    ends.push_back(use.node);
        }
    return best;
}

} // namespace fuselens
