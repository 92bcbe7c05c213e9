#include "core/compare/divergence.h"

#include "core/compare/pair_runner.h"
#include "core/model/graph/order.h"

#include <algorithm>
#include <unordered_set>

namespace fuselens {
namespace {

constexpr std::size_t probesPerRun = 512;

std::vector<ValueId> innerResultsOf(const Model& model) {
    std::vector<ValueId> results;
    for (const Order order(model); const NodeId node : order.nodesOf(Model::mainGraph))
        for (const ValueId id : model[node].outputs)
            if (id && !model[id].added && !model[id].stored && model[id].outputCount == 0 && !model.usesOf(id).empty())
                results.push_back(id);
    return results;
}

} // namespace

ValueId findDivergence(const Model& first, const Model& second, const Feed& feed, ElementType coarsest,
                       const ComparisonOptions& options) {
    std::unordered_set<std::string_view> inFirst;
    for (const ValueId id : innerResultsOf(first))
        inFirst.insert(first[id].name);
    std::vector<ValueId> suspects = innerResultsOf(second);
    std::erase_if(suspects, [&](ValueId id) { return !inFirst.contains(second[id].name); });

    // Each run looks at a few hundred, and the next at those between the last good and the first bad one.
    ValueId found;
    while (!suspects.empty()) {
        const std::size_t stride = (suspects.size() + probesPerRun - 1) / probesPerRun;
        std::vector<std::string> probes;
        for (const ValueId id : suspects | std::views::stride(stride))
            probes.push_back(second[id].name);
        JudgingRules rules{.tolerance = options.tolerance};
        rules.coarsest.resize(first[Model::mainGraph].outputs.size());
        rules.coarsest.append_range(std::views::repeat(coarsest, probes.size()));
        PairRunner runner(first, second, probes, options);
        const auto checks = runner.compare(feed, runner.runFirst(feed), rules);
        const auto probed = std::span(checks).last(probes.size());
        const std::size_t bad =
            std::ranges::find(probed, CheckResult::Answer::Differs, &CheckResult::answer) - probed.begin();
        if (bad < probes.size())
            found = suspects[bad * stride];
        suspects.resize(std::min(suspects.size(), bad * stride));
        if (bad > 0)
            suspects.erase(suspects.begin(), suspects.begin() + (bad - 1) * stride + 1);
    }
    return found;
}

} // namespace fuselens
