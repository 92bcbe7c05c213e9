#include "core/recipe/finding.h"

#include "core/base/text.h"
#include "core/match/near_misses.h"
#include "core/shapes/assumptions.h"

#include <algorithm>
#include <format>
#include <set>

namespace fuselens {
namespace {

using namespace steps;

/// Each costs one pass of inference.
constexpr std::size_t dimensionsTried = 8;
constexpr std::int64_t trialSize = 16;

std::string groupOf(std::string reason) {
    for (const auto& [open, close] : {std::pair{"“", "”"}, {"(", ")"}})
        for (std::size_t start = 0; (start = reason.find(open, start)) != std::string::npos;)
            reason.erase(start, reason.find(close, start) - start);
    return reason;
}

} // namespace

Finding Finding::of(const MatchPtr& match) {
    Finding finding{.key = match->key, .nodes = match->nodes, .match = match};
    if (const auto& block = match->block) {
        finding.kind = Kind::Blocked;
        finding.reason = block->reason;
        finding.group = groupOf(block->reason);
        if (block->byKeptOpset)
            finding.remedies.push_back({KeepOpset{false}});
        for (const Target target : block->targets)
            finding.remedies.push_back({SetTarget{target}});
    }
    return finding;
}

Finding Finding::of(const Attempt& miss) {
    const std::string reason = miss.sentence();
    return {.kind = Kind::NearMiss,
            .key = {miss.fusion, miss.result},
            .nodes = miss.nodes,
            .reason = reason,
            .blocker = miss.blocker,

            .isUncertain = miss.objection.isUnknown,
            .group = groupOf(reason)};
}

Finding Finding::of(const MatchPtr& match, const MatchPlace& exception) {
    return {.kind = Kind::Excepted,
            .key = match->key,
            .nodes = match->nodes,
            .match = match,
            .reason = "it is never applied here",
            .remedies = {{Allow{exception}}},
            .group = "excepted " + match->key.fusion->name};
}

void addRemedies(const Workpiece& work, std::span<Finding> findings) {
    auto misses = findings | std::views::filter([](const Finding& finding) { return !finding.match; });
    std::vector<Step> candidates;
    if (!misses.empty() && !overridableInitializers(work.model).empty())
        candidates.emplace_back(FreezeInitializers());
    if (std::ranges::any_of(misses, &Finding::isUncertain))
        for (const std::string& name : openDimensions(work.model) | std::views::take(dimensionsTried))
            candidates.emplace_back(FixDimension{name, trialSize});
    for (const Step& step : candidates) {
        Workpiece trial = work;
        perform(trial, step, nullptr);
        for (Finding& miss : misses)
            if (matchAt(trial.model, *miss.key.fusion, miss.key.result))
                miss.remedies.push_back({step});
    }
}

std::string Remedy::text() const {
    if (const auto* target = std::get_if<SetTarget>(&step))
        return std::format("Switch to {}", nameOf(target->target));
    if (const auto* fixed = std::get_if<FixDimension>(&step))
        return std::format("Give {} a size", printable(fixed->name));
    return std::holds_alternative<Allow>(step) ? "Allow again" : describe(step);
}

std::string Remedy::flag() const {
    if (const auto* target = std::get_if<SetTarget>(&step))
        return std::format("--target {}", nameOf(target->target));
    if (const auto* fixed = std::get_if<FixDimension>(&step))
        return std::format("--dim {}=SIZE", printable(fixed->name));
    if (std::holds_alternative<Allow>(step))
        return "without --except";
    return std::holds_alternative<KeepOpset>(step) ? "without --keep-opset" : "--freeze-initializers";
}

std::vector<std::span<const Finding>> groupsOf(const std::vector<Finding>& findings) {
    const auto together = [](const Finding& a, const Finding& b) {
        return a.key.fusion == b.key.fusion && a.kind == b.kind && a.group == b.group;
    };
    return {std::from_range, findings | std::views::chunk_by(together)};
}

std::string lossText(const Workpiece& work, const std::vector<MatchKey>& matches,
                     const std::vector<Finding>& findings) {
    Model after = work.model;
    Finder finder(work.searchOptions());
    std::set<NodeId> touched;
    for (const MatchKey key : matches)
        if (const auto match = finder.at(after, key)) {
            touched.insert_range(match->nodes);
            applyPatch(after, match->patch);
        }
    const std::set<MatchKey> chosen(std::from_range, matches);
    std::vector<const Finding*> lost;
    for (const Finding& other : findings)
        if (other.kind == Finding::Kind::Applicable && !other.key.fusion->isMinor && !chosen.contains(other.key) &&
            !after[other.key.result].removed &&
            std::ranges::any_of(other.nodes, [&](NodeId node) { return touched.contains(node); }) &&
            !finder.at(after, other.key))
            lost.push_back(&other);
    if (lost.empty())
        return "";
    return std::format("Applying this rules out {} at {}{}.", lost.front()->key.fusion->name,
                       quote(lost.front()->label(work.model)),
                       lost.size() > 1 ? ", and " + counted(lost.size() - 1, "other match", "other matches") : "");
}

std::vector<Reply> whyNotHere(const Model& model, const std::vector<Finding>& findings,
                              const std::vector<const Fusion*>& fusions, NodeId node) {
    std::vector<std::pair<std::size_t, Reply>> replies;
    for (const Fusion* fusion : fusions) {
        const auto found = std::ranges::find_if(findings, [&](const Finding& finding) {
            return finding.match && finding.key.fusion == fusion && std::ranges::binary_search(finding.nodes, node);
        });
        if (found != findings.end())
            replies.push_back(
                {SIZE_MAX, {fusion, found->reason.empty() ? "it matches" : "it matches, but " + found->reason}});
        else if (const auto attempt = attemptAround(model, *fusion, node))
            replies.push_back({attempt->closeness[0], {fusion, attempt->sentence()}});
        else if (!fusion->isMinor)
            replies.push_back({0, {fusion, "nothing here resembles it"}});
    }
    std::ranges::stable_sort(replies, std::greater(), [](const auto& reply) { return reply.first; });
    return replies | std::views::values | std::ranges::to<std::vector>();
}

} // namespace fuselens
