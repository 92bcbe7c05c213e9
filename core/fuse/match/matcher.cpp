// The matcher is a backtracking search over a linked list of goals, each a pattern that some value must fit. Solving an
// operator's goal puts one goal for each of its inputs in front of the rest. When the list is empty, the conditions are
// tested, and a failed one backtracks like any other failure. The depth follows the size of the pattern, not the graph.
//
// Example: `x * Sigmoid(x)` at Mul(s, a), where s = Sigmoid(a). The search binds x to s, finds that a is no Sigmoid,
// and swaps the operands of the commutative Mul. Now x is a, and the input of the Sigmoid is that same value.
//
// To explain a near miss, the same search runs in a tolerant mode, in which it may pass over one mismatch. The fit that
// covers the most nodes, and then has the mildest mismatch or passes the most conditions, is reported.
#include "core/fuse/match/matcher.h"

#include "core/base/sort_unique.h"
#include "core/fuse/match/mismatch.h"
#include "core/model/operators/coverage.h"

#include <algorithm>
#include <set>
#include <span>

namespace fuselens {
namespace {

using Kind = PatternData::Kind;

/// The most Identity and Cast nodes that are skipped in a row.
constexpr int mostSkips = 3;

bool mayEndIn(const Pattern& pattern, const Model& model, ValueId value) {
    return pattern->mayEndInAny() || pattern->mayEndIn(model.producerOf(value), *model.operators());
}

struct Goal {
    const Pattern* pattern = nullptr;
    ValueId value;
    /// The input that `value` is read at. None for the whole pattern.
    Use use;
    int skipsLeft = 0;
    const Goal* rest = nullptr;
    /// Set for the goal that runs a guard's test: the number of mismatches before the guarded pattern.
    std::optional<std::size_t> mismatchesBefore;
    /// A companion has no value yet.
    bool isCompanion = false;
};

/// The values at which a companion may match: those a few nodes downstream of its nearest part that is bound.
std::vector<ValueId> companionCandidates(const Pattern& companion, const Site& site) {
    constexpr std::size_t most = 512;
    std::vector<std::pair<const Pattern*, int>> parts{{&companion, 0}};
    const auto isAnchor = [&](const Pattern& part) { return site.has(part) && !site.facts(part).constant; };
    std::size_t next = 0;
    for (std::set<const PatternData*> seen; next < parts.size() && !isAnchor(*parts[next].first); ++next)
        for (const auto [pattern, depth] = parts[next]; const Pattern& part : (*pattern)->parts)
            if (seen.insert(identityOf(part)).second)
                parts.emplace_back(&part, depth + ((*pattern)->kind == Kind::Operator ? 1 : 0));
    if (next == parts.size())
        return {};
    const Model& model = site.model;
    std::vector candidates{site[*parts[next].first]};
    if (const Node* node = model.producerOf(candidates.front())) // the companion may be another output of that node
        candidates.append_range(node->outputs | std::views::filter(&ValueId::operator bool));
    std::size_t done = 0;
    for (int steps = parts[next].second; steps > 0; --steps)
        for (const std::size_t end = candidates.size(); done < end; ++done)
            for (const Use use :
                 model.usesOf(candidates[done]) | std::views::take(most - std::min(most, candidates.size())))
                candidates.append_range(model[use.node].outputs | std::views::filter(&ValueId::operator bool));
    sortUnique(candidates);
    return candidates;
}

class Search {
public:
    /// `finish` is called for each complete fit, and ends the search by returning true.
    Search(Site start, const Fusion& fusion, bool tolerant, std::function<bool(Search&)> finish)
        : site(std::move(start)), model_(site.model), fusion_(fusion), tolerant_(tolerant), finish_(std::move(finish)) {
        site.bindings.reserve(16);
    }

    bool run() {
        std::vector<Goal> companions(fusion_.companions.size());
        const Goal* rest = nullptr;
        for (const auto [pattern, goal] : std::views::zip(fusion_.companions, companions) | std::views::reverse)
            rest = &(goal = {.pattern = &pattern, .rest = rest, .isCompanion = true});
        const Goal goal{.pattern = &fusion_.pattern, .value = site.result, .rest = rest};
        return solve(&goal);
    }

    Site site;
    std::vector<Mismatch> mismatches;

private:
    bool solve(const Goal* goal) {
        if (!goal)
            return finish_(*this);
        if (--stepsLeft_ < 0)
            return false;
        if (goal->isCompanion)
            return site.has(*goal->pattern)
                       ? solve(goal->rest)
                       : std::ranges::any_of(companionCandidates(*goal->pattern, site), [&](ValueId place) {
                             const Goal placed{.pattern = goal->pattern, .value = place, .rest = goal->rest};
                             return solve(&placed);
                         });
        if (goal->mismatchesBefore) // after a mismatch, the handles that the test reads may not be bound
            return (mismatches.size() > goal->mismatchesBefore || (*goal->pattern)->test(site, goal->value)) &&
                   solve(goal->rest);
        if (const ValueId bound = site[*goal->pattern])
            return bound == goal->value ? solve(goal->rest)
                                        : skipNode(*goal) || tolerate(*goal, Mismatch::Kind::OtherValue);
        return (mayFit(*goal) && bind(*goal)) || skipNode(*goal);
    }

    /// A quick test that avoids most of the search.
    bool mayFit(const Goal& goal) const {
        return (goal.use.node && mayTolerate()) || mayEndIn(*goal.pattern, model_, goal.value);
    }

    bool bind(const Goal& goal) {
        site.bindings.emplace_back(identityOf(*goal.pattern), goal.value);
        const bool solved = fit(goal);
        if (!solved)
            site.bindings.pop_back();
        return solved;
    }

    bool fit(const Goal& goal) {
        const Pattern& pattern = *goal.pattern;
        if (pattern->kind == Kind::OneOf || pattern->kind == Kind::View)
            return std::ranges::any_of(pattern->parts, [&](const Pattern& alternative) {
                const Goal chosen{&alternative, goal.value, goal.use, 0, goal.rest};
                return solve(&chosen);
            });
        if (pattern->kind == Kind::Absent || !goal.value)
            return pattern->kind == Kind::Absent && !goal.value && solve(goal.rest);
        if (pattern->kind == Kind::Operator)
            return fitOperator(goal);
        if (pattern->kind == Kind::Output)
            return fitOutput(goal);
        if (pattern->kind == Kind::Guard) {
            const Goal test{&pattern, goal.value, goal.use, 0, goal.rest, mismatches.size()};
            const Goal guarded{&pattern->parts.front(), goal.value, goal.use, 0, &test};
            return solve(&guarded);
        }
        if (pattern->kind == Kind::Computed && model_[goal.value].isStoredConstant())
            return false;
        const auto mismatch = leafMismatch(model_, pattern, goal.value, goal.use);
        return mismatch ? tolerate(goal, *mismatch) : solve(goal.rest);
    }

    bool fitOutput(const Goal& goal) {
        const Pattern& pattern = *goal.pattern;
        const Node* node = producerOf(goal.value);
        if (!node || node->output(pattern->output) != goal.value || !node->output(0))
            return tolerateUnbound(goal, Mismatch::Kind::OtherOperator);
        const Goal first{&pattern->parts.front(), node->output(0), goal.use, 0, goal.rest};
        return solve(&first);
    }

    bool isOperatorOf(const Pattern& pattern, const Node& node, ValueId value) const {
        if (pattern->traits != 0)
            return node.outputs.front() == value && model_.operatorOf(node).has(pattern->traits);
        return (pattern->name.empty() || (node.op == pattern->name && node.domain == pattern->domain)) &&
               (pattern->isOpen || node.outputs.front() == value);
    }

    /// What keeps a node of the right operator from fitting, whatever its inputs are.
    std::optional<Mismatch> mismatchOfNode(const Goal& goal, const Node& node) const {
        const Pattern& pattern = *goal.pattern;
        const Use place{model_[goal.value].producer};
        if (!pattern->isOpen)
            for (std::size_t input = pattern->parts.size(); input < node.inputs.size(); ++input)
                if (node.inputs[input])
                    return Mismatch{Mismatch::Kind::ExtraInput, &pattern, node.inputs[input], place};
        if (mismatchedAttribute(site, pattern, node))
            return Mismatch{Mismatch::Kind::OtherAttribute, &pattern, goal.value, place};
        return {};
    }

    bool fitOperator(const Goal& goal) {
        const Pattern& pattern = *goal.pattern;
        const Node* node = producerOf(goal.value);
        if (!node || !isOperatorOf(pattern, *node, goal.value))
            return tolerateUnbound(goal, Mismatch::Kind::OtherOperator);
        const NodeId id = model_[goal.value].producer;
        const std::size_t count = pattern->parts.size();
        const std::optional<Mismatch> mismatch = mismatchOfNode(goal, *node);
        if (mismatch && !mayTolerate())
            return false;
        if (mismatch)
            mismatches.push_back(*mismatch);

        site.visited.push_back(id);
        const auto commutes = [&] {
            return count == 2 && node->input(0) != node->input(1) && model_.operatorOf(*node).has(trait::commutative);
        };
        std::array<Goal, 3> few;
        std::vector<Goal> many(count > few.size() ? count : 0);
        const std::span<Goal> goals(many.empty() ? few.data() : many.data(), count);
        for (std::size_t shift = 0; shift == 0 || (shift == 1 && commutes()); ++shift) {
            for (std::size_t i = 0; i < count; ++i) {
                const auto input = static_cast<std::uint32_t>((i + shift) % count);
                goals[i] = {&pattern->parts[i],
                            node->input(input),
                            {id, input},
                            mostSkips,
                            i + 1 < count ? &goals[i + 1] : goal.rest};
            }
            if (solve(goals.empty() ? goal.rest : goals.data()))
                return true;
        }
        site.visited.pop_back();
        if (mismatch)
            mismatches.pop_back();
        return false;
    }

    /// Tries the goal again before an Identity or a Cast. Constants do not need that, since inference has folded them.
    bool skipNode(const Goal& goal) {
        const Node* node = goal.skipsLeft > 0 && goal.value ? producerOf(goal.value) : nullptr;
        const Kind kind = (*goal.pattern)->kind;
        if (!node || !(model_.isPassThrough(*node) || (node->is("Cast") && fusion_.throughCasts)) ||
            kind == Kind::Literal || kind == Kind::Scalar)
            return false;
        const Goal behind{goal.pattern, node->input(0), goal.use, goal.skipsLeft - 1, goal.rest};
        site.visited.push_back(model_[goal.value].producer);
        const bool solved = behind.value && solve(&behind);
        if (!solved)
            site.visited.pop_back();
        return solved;
    }

    /// The producer, if a pattern may include it: in the result's graph, from opset 7 on, and with known attributes.
    const Node* producerOf(ValueId value) const {
        const NodeId id = model_[value].producer;
        if (!id)
            return nullptr;
        const Node& node = model_[id];
        const bool readable = node.opset >= 7 && !node.hasReferences();
        return readable && node.graph == model_[site.result].graph ? &node : nullptr;
    }

    /// Overridable initializers come in bulk and have one remedy, so they do not count as the one tolerated mismatch.
    bool mayTolerate() const {
        return tolerant_ &&
               std::ranges::all_of(mismatches, [](const Mismatch& m) { return m.kind == Mismatch::Kind::Overridable; });
    }

    bool tolerate(const Goal& goal, Mismatch::Kind kind) {
        if (!goal.use.node || !goal.value || !(kind == Mismatch::Kind::Overridable ? tolerant_ : mayTolerate()))
            return false;
        mismatches.push_back({kind, goal.pattern, goal.value, goal.use});
        const bool solved = solve(goal.rest);
        mismatches.pop_back();
        return solved;
    }

    /// Like `tolerate`, but first frees the operator handles just bound to this value, so they can match elsewhere.
    bool tolerateUnbound(const Goal& goal, Mismatch::Kind kind) {
        if (!mayTolerate())
            return false;
        const auto saved = site.bindings;
        while (!site.bindings.empty() && site.bindings.back().second == goal.value &&
               site.bindings.back().first->kind >= Kind::Operator)
            site.bindings.pop_back();
        const bool solved = tolerate(goal, kind);
        site.bindings = saved;
        return solved;
    }

    const Model& model_;
    const Fusion& fusion_;
    bool tolerant_;
    /// A user's rule with many commutative operands may have more ways to fit than can be tried.
    std::int64_t stepsLeft_ = fusion_.source.empty() ? INT64_MAX : 100'000;
    std::function<bool(Search&)> finish_;
};

/// Objects to a node with an attribute or input that neither its Operator nor the pattern knows, since the replacement
/// would drop that. `anyOp` is exempt: it assumes nothing about what its node computes.
MaybeObjection objectionToUncoveredNode(const Site& site) {
    for (const auto& [pattern, value] : site.bindings) {
        if (pattern->kind != Kind::Operator || (pattern->name.empty() && pattern->traits == 0))
            continue;
        const Node& node = *site.model.producerOf(value);
        const Operator& op = site.model.operatorOf(node);
        if (uncoveredPartOf(op, node, site.model.inputFacts(node)).empty())
            continue;
        Node rest = node;
        if (!op.inputs.empty() && !pattern->isOpen) // the pattern names each further input
            rest.inputs.resize(std::min(rest.inputs.size(), op.inputs.size()));
        for (const AttributePattern& named : pattern->attributes)
            std::erase_if(rest.attributes, [&](const Attribute& own) { return own.name == named.data->name; });
        if (const std::string part = uncoveredPartOf(op, rest, site.model.inputFacts(rest)); !part.empty()) {
            const Sentence name = site.name(site.model[value].producer);
            return Objection{{lackOfCoverage(name.text, part), lackOfCoverage(name.gist, part)}, value};
        }
    }
    return {};
}

/// The first objection, and how many conditions held before it.
std::pair<MaybeObjection, std::size_t> firstObjection(const Fusion& fusion, const Site& site) {
    std::size_t held = 0;
    for (const auto* conditions : {&fusion.given, &fusion.where})
        for (const Condition& condition : *conditions) {
            if (MaybeObjection objection = condition(site))
                return {std::move(objection), held};
            ++held;
        }
    return {objectionToUncoveredNode(site), held};
}

bool isWorthTrying(const Model& model, const Fusion& fusion, ValueId result) {
    return model.has(result) && model[result].producer && mayEndIn(fusion.pattern, model, result);
}

std::vector<NodeId> hallmarkNodes(const Fusion& fusion, const Site& site, bool fitsWhole) {
    if (fusion.hallmarks.empty())
        return fitsWhole ? std::vector{site.model[site.result].producer} : std::vector<NodeId>();
    std::vector<NodeId> nodes;
    for (const Pattern& hallmark : fusion.hallmarks)
        if (site.has(hallmark))
            nodes.push_back(site.nodeId(hallmark));
        else if (!fitsWhole) // or else it is in an alternative that was not taken
            return {};
    return nodes;
}

/// Makes `best` the fit that `search` has found, if that is closer. Returns whether the fit is a match.
bool keepCloser(std::optional<Attempt>& best, const Fusion& fusion, const Search& search, Explained explained) {
    const Site& site = search.site;
    const bool fitsWhole = search.mismatches.empty();
    const auto [objection, held] = fitsWhole ? firstObjection(fusion, site) : std::pair<MaybeObjection, std::size_t>();
    if (fitsWhole && !objection)
        return true;
    Attempt attempt{&fusion, site.result, site.nodes()};
    const auto worst = std::ranges::min_element(search.mismatches, {}, &Mismatch::kind);
    constexpr auto wholeFit = static_cast<std::size_t>(Mismatch::Kind::Overridable) + 1;
    attempt.closeness = {attempt.nodes.size(), fitsWhole ? wholeFit + held : static_cast<std::size_t>(worst->kind)};
    if (best && best->closeness >= attempt.closeness)
        return false;
    attempt.wanted = attempt.nodes.size();

    attempt.blocker = fitsWhole ? site.model[objection->value].producer : worst->use.node;
    if (!fitsWhole && worst->kind == Mismatch::Kind::OtherOperator)
        ++attempt.wanted;
    else if (!fitsWhole)
        std::erase(attempt.nodes, attempt.blocker);
    if (!fitsWhole || held >= fusion.given.size())
        attempt.hallmarks = hallmarkNodes(fusion, site, fitsWhole);
    if (explained == Explained::Always || !attempt.hallmarks.empty())
        attempt.objection = fitsWhole ? *objection : explain(*worst, site);
    best = std::move(attempt);
    return false;
}

} // namespace

std::optional<Site> matchAt(const Model& model, const Fusion& fusion, ValueId result,
                            CommonSubexpressions* subexpressions) {
    if (!isWorthTrying(model, fusion, result))
        return {};
    Search search({model, result, subexpressions}, fusion, false,
                  [&](const Search& found) { return !firstObjection(fusion, found.site).first; });
    return search.run() ? std::optional(std::move(search.site)) : std::nullopt;
}

std::optional<Attempt> nearestAttempt(const Model& model, const Fusion& fusion, ValueId result, Explained explained) {
    if (fusion.isMinor || !isWorthTrying(model, fusion, result))
        return {};
    std::optional<Attempt> best;
    // Without hallmarks, only a site that has the whole pattern is a near miss.
    Search search({model, result}, fusion, explained == Explained::Always || !fusion.hallmarks.empty(),
                  [&](const Search& found) { return keepCloser(best, fusion, found, explained); });
    return search.run() ? std::nullopt : best;
}

Sentence Attempt::sentence() const {
    if (nodes.size() < wanted)
        return say("{} of {} nodes match; {}", nodes.size(), wanted, objection.reason);
    if (wanted == 1)
        return objection.reason;
    return say("{} nodes match, but {}", wanted == 2 ? "both" : formatted("all {}", wanted), objection.reason);
}

} // namespace fuselens
