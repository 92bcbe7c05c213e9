#include "core/match/search.h"

#include "core/io/opset.h"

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
    const int ownOpset = model[model[patch.site].graph].opset;
    for (const Patch::NewNode& added : patch.nodes)
        if (std::string reason = kernelObstacle(target, added.node, inputFacts(model, patch, added)); !reason.empty())
            return Match::Block{std::move(reason)};
    for (const Patch::NewNode& added : patch.nodes) {
        const int opset = added.node.opset;
        if (opset <= ownOpset)
            continue;
        const std::string need = std::format("{} needs opset {}", added.node.op, opset);
        if (options_.keepOpset)
            return Match::Block{std::format("{}, and the model is to keep opset {}", need, ownOpset), {}, true};
        if (!opsetObstacles_.contains(opset))
            opsetObstacles_[opset] = OpsetRaise::obstacleFor(model, opset);
        if (!opsetObstacles_[opset].empty())
            return Match::Block{std::format("{}, and {}", need, opsetObstacles_[opset])};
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
    std::vector<MatchPtr> matches;
    for (const ValueId value : model.values())
        if (auto match = at(model, {fusion, value}))
            matches.push_back(std::make_shared<Match>(std::move(*match)));
    return outermost(model, std::move(matches));
}

} // namespace fuselens
