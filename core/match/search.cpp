#include "core/match/search.h"

#include "core/io/opset.h"
#include "core/match/cpu_kernels.h"

#include <algorithm>
#include <format>
#include <utility>

namespace fuselens {
namespace {

Match matchFor(const Fusion& fusion, const Site& site, Target target) {
    Rewrite rewrite(site, target);
    const Operand value = fusion.replacement(rewrite);
    return {.key = {&fusion, site.result}, .patch = rewrite.finish(fusion.name, value), .premises = rewrite.premises};
}

/// A match that Apply all would pass over hides none that it would apply, and tidying hides no fusion.
bool mayHide(const Match& outer, const Match& inner) {
    const Fusion& fusion = *outer.key.fusion;
    return (!outer.block || inner.block) && (fusion.assumes.empty() || &fusion == inner.key.fusion) &&
           (!fusion.isMinor || inner.key.fusion->isMinor);
}

/// A node that the target cannot run is no loss where it replaces one of which the same is true.
std::string lackOfKernel(const Model& model, const Patch& patch, Target target) {
    for (const Patch::NewNode& added : patch.nodes) {
        std::string reason = kernelObstacle(target, added.node, inputFacts(model, patch, added));
        const auto lacksItToo = [&](NodeId id) {
            const Node& old = model[id];
            return target == Target::OrtCpu && old.is(added.node.op) &&
                   !runsOnCpu("", old.op, old.opset, model.inputFacts(old));
        };
        if (!reason.empty() && std::ranges::none_of(nodesRemovedBy(model, patch), lacksItToo))
            return reason;
    }
    return "";
}

std::string obstacleToRaising(const Model& model, int opset, Target target) {
    for (const NodeId id : model.nodes())
        if (const std::string loss = kernelLostAt(opset, target, model[id]); !loss.empty())
            return std::format("{} would be left without a kernel: {}", model.label(id), loss);
    return OpsetRaise::obstacleFor(model, opset);
}

} // namespace

std::vector<MatchPtr> outermost(const Model& model, std::vector<MatchPtr> matches) {
    // The matches that end at one node form a linked list.
    std::vector<int> lastEndingAt(model.nodeIdLimit(), -1);
    std::vector<int> previous(matches.size());
    for (const auto [index, match] : std::views::enumerate(matches))
        previous[index] = std::exchange(lastEndingAt[match->patch.site.index], static_cast<int>(index));

    std::vector<bool> contained(matches.size());
    for (const MatchPtr& outer : matches)
        for (const NodeId node : outer->nodes)
            for (int index = lastEndingAt[node.index]; index >= 0; index = previous[index])
                if (const Match& inner = *matches[index];
                    inner.nodes.size() < outer->nodes.size() && mayHide(*outer, inner) &&
                    std::ranges::all_of(inner.nodes,
                                        [&](NodeId id) { return std::ranges::binary_search(outer->nodes, id); }))
                    contained[index] = true;
    std::erase_if(matches, [&](const MatchPtr& match) { return contained[&match - matches.data()]; });
    return matches;
}

std::optional<Match::Block> Finder::obstacle(const Model& model, const Patch& patch, Target target) {
    if (std::string reason = lackOfKernel(model, patch, target); !reason.empty())
        return Match::Block{std::move(reason)};
    const int modelOpset = model[Model::mainGraph].opset;
    for (const Patch::NewNode& added : patch.nodes) {
        if (added.node.opset <= std::min(modelOpset, model[model[patch.site].graph].opset))
            continue;
        // A function of an older opset rises to the model's.
        const int opset = std::max(added.node.opset, modelOpset);
        const std::string need = std::format("{} needs opset {}", added.node.op, added.node.opset);
        if (options_.keepOpset && opset > modelOpset && modelOpset > 0)
            return Match::Block{std::format("{}, and the model is to keep opset {}", need, modelOpset), {}, true};
        if (!opsetObstacles_.contains({opset, target}))
            opsetObstacles_[{opset, target}] = obstacleToRaising(model, opset, target);
        if (const std::string& reason = opsetObstacles_[{opset, target}]; !reason.empty())
            return Match::Block{std::format("{}, and {}", need, reason)};
    }
    return {};
}

std::optional<Match> Finder::at(const Model& model, MatchKey key) {
    auto site = matchAt(model, *key.fusion, key.result, &twins_);
    if (!site)
        return {};
    Match match = matchFor(*key.fusion, *site, options_.target);
    match.block = obstacle(model, match.patch, options_.target);
    if (match.block)
        for (const Target other : allTargets)
            if (other != options_.target && !obstacle(model, matchFor(*key.fusion, *site, other).patch, other))
                match.block->targets.push_back(other);
    site->visited.append_range(nodesRemovedBy(model, match.patch));
    match.nodes = site->nodes();
    std::erase_if(match.nodes, [&](NodeId id) { return model[id].is("Constant"); });
    return match;
}

std::vector<MatchPtr> Finder::all(const Model& model, const Fusion* fusion) {
    twins_ = {};
    // The node that was in the way may have gone.
    std::erase_if(opsetObstacles_, [](const auto& entry) { return !entry.second.empty(); });
    std::vector<MatchPtr> matches;
    for (const ValueId value : model.values())
        if (auto match = at(model, {fusion, value}))
            matches.push_back(std::make_shared<Match>(std::move(*match)));
    return outermost(model, std::move(matches));
}

} // namespace fuselens
