#include "core/session/survey/finding.h"

#include "core/model/transaction/assumptions.h"

#include <algorithm>

namespace fuselens {
namespace {

using namespace steps;

/// Trying a dimension costs one pass of shape inference.
constexpr std::size_t dimensionsTried = 8;
constexpr std::int64_t trialSize = 16;

} // namespace

Finding Finding::of(const MatchPtr& match) {
    Finding finding{.key = match->key, .nodes = match->nodes, .match = match};
    if (const auto& block = match->block) {
        finding.kind = Kind::Blocked;
        finding.reason = block->reason;
        finding.group = block->reason;
        if (block->byKeptOpset)
            finding.remedies.push_back({KeepOpset{false}});
        std::vector<std::string> targets = block->targets;
        std::ranges::stable_partition(targets, [](const std::string& name) { return name == Target::cpu; });
        for (const std::string& target : targets)
            finding.remedies.push_back({SetTarget{target}});
    } else if (!match->slowness.empty()) {
        finding.kind = Kind::Slower;
        finding.reason = match->slowness;
        finding.group = match->slowness;
    }
    return finding;
}

Finding Finding::of(const Attempt& miss) {
    const Sentence reason = miss.sentence();
    return {.kind = Kind::NearMiss,
            .key = {miss.fusion, miss.result},
            .nodes = miss.nodes,
            .reason = reason.text,
            .blocker = miss.blocker,
            .isUncertain = miss.objection.isUnknown,
            .group = reason.gist};
}

Finding Finding::of(const MatchPtr& match, const MatchPlace& exclusion) {
    return {.kind = Kind::Excepted,
            .key = match->key,
            .nodes = match->nodes,
            .match = match,
            .reason = "it is never applied here",
            .remedies = {{Allow{exclusion}}},
            .group = "excepted " + match->key.fusion->name};
}

Finding Finding::alternative(const MatchPtr& match, MatchKey rival) {
    return {.kind = Kind::Alternative,
            .key = match->key,
            .nodes = match->nodes,
            .match = match,
            .rival = rival,
            .reason = formatted("{} comes first, and needs some of the same nodes", rival.fusion->name),
            .group = rival.fusion->name};
}

void addRemedies(const Revision& revision, std::span<Finding> findings) {
    auto misses = findings | std::views::filter([](const Finding& finding) { return !finding.match; });
    std::vector<Step> candidates;
    if (!misses.empty() && !overridableInitializers(revision.model).empty())
        candidates.emplace_back(FreezeInitializers());
    if (std::ranges::any_of(misses, &Finding::isUncertain))
        for (const std::string& name : openDimensions(revision.model) | std::views::take(dimensionsTried))
            candidates.emplace_back(FixDimension{name, trialSize});
    for (const Step& step : candidates) {
        Revision trial = revision;
        perform(trial, step, nullptr);
        for (Finding& miss : misses)
            if (matchAt(trial.model, *miss.key.fusion, miss.key.result))
                miss.remedies.push_back({step});
    }
}

std::string Remedy::text() const {
    if (const auto* target = std::get_if<SetTarget>(&step))
        return formatted("Switch to {}", printable(target->target));
    if (const auto* fixed = std::get_if<FixDimension>(&step))
        return formatted("Give {} a size", printable(fixed->name));
    return std::holds_alternative<Allow>(step) ? "Allow again" : describe(step);
}

std::string Remedy::flag() const {
    if (const auto* target = std::get_if<SetTarget>(&step))
        return formatted("--target {}", printable(target->target));
    if (const auto* fixed = std::get_if<FixDimension>(&step))
        return formatted("--dim {}=SIZE", printable(fixed->name));
    if (std::holds_alternative<Allow>(step))
        return "without --except";
    return std::holds_alternative<KeepOpset>(step) ? "without --keep-opset" : "--freeze-initializers";
}

std::vector<std::span<const Finding>> groupsOf(const std::vector<Finding>& findings) {
    const auto together = [](const Finding& a, const Finding& b) { return a.isInGroupOf(b); };
    return {std::from_range, findings | std::views::chunk_by(together)};
}

} // namespace fuselens
