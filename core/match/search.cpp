#include "core/match/search.h"

#include "core/io/opset.h"

#include <algorithm>
#include <format>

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

/// Every layer norm with a bias holds one without.
void dropContained(const Model& model, std::vector<Match>& matches) {
    std::unordered_map<NodeId, std::vector<std::size_t>> endingAt;
    for (const auto [index, match] : std::views::enumerate(matches))
        endingAt[model[match.key.result].producer].push_back(index);
    std::vector<bool> contained(matches.size());
    for (const Match& outer : matches)
        for (const NodeId node : outer.nodes)
            if (const auto found = endingAt.find(node); found != endingAt.end())
                for (const std::size_t index : found->second) {
                    const Match& inner = matches[index];
                    if (inner.nodes.size() < outer.nodes.size() && mayHide(outer, inner) &&
                        std::ranges::includes(outer.nodes, inner.nodes))
                        contained[index] = true;
                }
    std::erase_if(matches, [&](const Match& match) { return contained[&match - matches.data()]; });
}

} // namespace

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
            opsetObstacles_[opset] = OpsetRaise(model, opset).obstacle();
        if (!opsetObstacles_[opset].empty())
            return Match::Block{std::format("{}, and {}", need, opsetObstacles_[opset])};
    }
    return {};
}

std::optional<Match> Finder::at(const Model& model, MatchKey key) {
    auto site =
        key.result.index < model.valueIdLimit() ? matchAt(model, *key.fusion, key.result, &twins_) : std::nullopt;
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

std::vector<Match> Finder::all(const Model& model, const std::vector<const Fusion*>& fusions) {
    twins_ = {};
    std::vector<Match> matches;
    for (const Fusion* fusion : fusions)
        for (const ValueId value : model.values())
            if (auto match = at(model, {fusion, value}))
                matches.push_back(std::move(*match));
    dropContained(model, matches);
    return matches;
}

} // namespace fuselens
