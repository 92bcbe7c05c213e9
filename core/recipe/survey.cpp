#include "core/recipe/survey.h"

#include <algorithm>

namespace fuselens {
namespace {

/// No pattern or condition looks further upstream than this many nodes.
constexpr int reach = 32;
/// With more readers than this, one more or less makes no difference to a match.
constexpr std::size_t manyReaders = 8;

/// The values at which a match may differ between two revisions.
std::vector<ValueId> affectedValues(const Model& model, const Model& before, const std::vector<ValueId>& changes,
                                    std::vector<bool>& isAffected) {
    std::vector<ValueId> found;
    const auto addResults = [&](NodeId node) {
        for (const ValueId id : model[node].outputs)
            if (id && !isAffected[id.index]) {
                isAffected[id.index] = true;
                found.push_back(id);
            }
    };
    for (const ValueId id : changes) {
        const Value& value = model[id];
        if (before.has(id) && value.producer == before[id].producer &&
            std::min(value.uses.size(), before[id].uses.size()) > manyReaders &&
            (!value.producer || model[value.producer].inputs == before[value.producer].inputs))
            continue;
        if (value.producer)
            addResults(value.producer);
        else
            for (const Use use : value.uses)
                addResults(use.node);
    }
    std::size_t next = 0;
    for (int depth = 0; depth < reach; ++depth)
        for (const std::size_t end = found.size(); next < end; ++next)
            for (const Use use : model[found[next]].uses)
                addResults(use.node);
    std::ranges::sort(found);
    return found;
}

/// Whether all that the match refers to is still there. Some of that, such as a twin, may be far away.
bool isIntact(const Model& model, const Match& match) {
    const auto has = [&](auto id) { return model.has(id); };
    const auto* target = match.patch.forward ? std::get_if<ValueId>(&match.patch.forward->to) : nullptr;
    return has(match.key.result) && (!target || has(*target)) && std::ranges::all_of(match.nodes, has) &&
           std::ranges::all_of(match.premises, has);
}

/// Like a blocked match, an excepted one hides none that Apply all would apply.
MatchPtr blocked(Match match) {
    match.block = Match::Block();
    return std::make_shared<Match>(std::move(match));
}

/// What was inherited and what was found are each in order.
void mergeRuns(auto& list, const auto& resultOf) {
    std::ranges::inplace_merge(list, std::ranges::is_sorted_until(list, {}, resultOf), {}, resultOf);
}

} // namespace

Survey::Survey(Workpiece work, std::vector<const Fusion*> fusions, const Survey* earlier, const Progress& progress)
    : work_(std::move(work)), fusions_(std::move(fusions)), sites_(fusions_.size()) {
    const Model& model = work_.model;
    const bool inherits = earlier && earlier->fusions_ == fusions_ &&
                          earlier->work_.searchOptions() == work_.searchOptions() &&
                          model.sharesFactsWith(earlier->work_.model);
    const auto changes = inherits ? model.changesSince(earlier->work_.model) : std::vector<ValueId>();
    // Equal sizes are twins at any distance, so a change to some shape arithmetic concerns all of it.
    const bool movesShapes =
        std::ranges::any_of(changes, [&](ValueId id) { return model[id].facts.elements && !model[id].stored; });
    std::vector<ValueId> open =
        inherits ? inherit(*earlier, changes, movesShapes) : std::ranges::to<std::vector>(model.values());
    std::erase_if(open, [&](ValueId id) { return !model[id].producer || model[id].stored; });
    // The index of twins is worth making anew after a large change.
    finder_ = inherits && !movesShapes && open.size() < model.valueIdLimit() / 8
                  ? earlier->finder_
                  : std::make_shared<Finder>(work_.searchOptions());

    // All fusions are tried at one value after another, while that part of the model is in the cache.
    for (const auto [done, id] : std::views::enumerate(open)) {
        progress("Matching", done, 2 * open.size());
        for (auto [fusion, sites] : std::views::zip(fusions_, sites_))
            if (auto match = finder_->at(model, {fusion, id}))
                sites.matches.push_back(std::make_shared<Match>(std::move(*match)));
    }
    for (Sites& sites : sites_)
        mergeRuns(sites.matches, [](const MatchPtr& match) { return match->key.result; });
    std::vector<MatchPtr> all(std::from_range, sites_ | std::views::transform(&Sites::matches) | std::views::join);
    for (MatchPtr& match : all)
        if (work_.exceptions.against(model, *match))
            match = blocked(*match);
    outermost_ = outermost(model, std::move(all));
    isTaken_ = nodesTakenBy(model, outermost_);

    for (const auto [done, id] : std::views::enumerate(open)) {
        progress("Matching", open.size() + done, 2 * open.size());
        for (auto [fusion, sites] : std::views::zip(fusions_, sites_))
            if (AttemptPtr miss = isTaken_[model[id].producer.index] ? nullptr : nearMissAt(model, {fusion, id}))
                sites.misses.push_back(std::move(miss));
    }

    for (Sites& sites : sites_)
        mergeRuns(sites.misses, [](const AttemptPtr& miss) { return miss->result; });
}

std::vector<ValueId> Survey::inherit(const Survey& earlier, const std::vector<ValueId>& changes, bool movesShapes) {
    const Model& model = work_.model;
    std::vector<bool> isAffected(std::max(model.valueIdLimit(), earlier.work_.model.valueIdLimit()));
    std::vector<ValueId> open = affectedValues(model, earlier.work_.model, changes, isAffected);
    if (movesShapes)
        for (const ValueId id : model.values())
            if (model[id].facts.elements && !isAffected[id.index]) {
                isAffected[id.index] = true;
                open.push_back(id);
            }
    for (const Sites& sites : earlier.sites_)
        for (const MatchPtr& match : sites.matches)
            if (const ValueId id = match->key.result; !isAffected[id.index] && !isIntact(model, *match)) {
                isAffected[id.index] = true;
                open.push_back(id);
            }
    for (auto [now, before] : std::views::zip(sites_, earlier.sites_)) {
        std::ranges::copy_if(before.matches, std::back_inserter(now.matches),
                             [&](const MatchPtr& match) { return !isAffected[match->key.result.index]; });
        std::ranges::copy_if(before.misses, std::back_inserter(now.misses), [&](const AttemptPtr& miss) {
            return !isAffected[miss->result.index] && model.has(miss->result);
        });
    }
    std::erase_if(open, [&](ValueId id) { return !model.has(id); });
    std::ranges::sort(open);
    return open;
}

Finding Survey::findingOf(const MatchPtr& match) const {
    const MatchPlace* exception = work_.exceptions.against(work_.model, *match);
    return exception ? Finding::of(match, *exception) : Finding::of(match);
}

std::vector<Finding> Survey::findings() const {
    const std::vector<AttemptPtr> misses = closestOf(
        work_.model, {std::from_range, sites_ | std::views::transform(&Sites::misses) | std::views::join}, isTaken_);

    std::vector<Finding> findings;
    findings.reserve(outermost_.size() + misses.size());
    for (const bool minor : {false, true}) {
        auto match = outermost_.begin();
        auto miss = misses.begin();
        for (const Fusion* fusion : fusions_) {
            const auto first = std::ssize(findings);
            for (; match != outermost_.end() && (*match)->key.fusion == fusion; ++match)
                if (fusion->isMinor == minor)
                    findings.push_back(findingOf(*match));
            for (; miss != misses.end() && (*miss)->fusion == fusion; ++miss)
                if (fusion->isMinor == minor)
                    findings.push_back(Finding::of(**miss));
            const auto rank = [](const Finding& finding) { return std::tie(finding.kind, finding.group); };
            if (const auto own = std::span(findings).subspan(first); !std::ranges::is_sorted(own, {}, rank))
                std::ranges::stable_sort(own, {}, rank);
        }
    }
    return findings;
}

std::vector<Finding> survey(const Workpiece& work, const std::vector<const Fusion*>& fusions,
                            const Progress& progress) {
    std::vector<Finding> findings = Survey(work, fusions, nullptr, progress).findings();
    addRemedies(work, findings);
    return findings;
}

} // namespace fuselens
