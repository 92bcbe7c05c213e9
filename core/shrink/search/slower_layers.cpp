#include "core/shrink/search/slower_layers.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace fuselens {
namespace {

/// For each layer, the time of the kernels that compute its results in `model`, with those of the nodes that shrinking
/// has put before them. A kernel that several layers share is split among them.
std::vector<double> timesOfLayers(const Model& source, const Model& model, const Profile& profile,
                                  const std::vector<std::vector<NodeId>>& layers) {
    std::map<NodeId, const Profile::NodeTime*> kernels;
    for (const Profile::NodeTime& kernel : profile.nodes) {
        kernels[kernel.node] = &kernel;
        for (const NodeId id : kernel.fused)
            kernels[id] = &kernel;
    }
    std::map<const Profile::NodeTime*, std::set<std::size_t>> owners;
    for (const auto [layer, nodes] : std::views::enumerate(layers)) {
        std::vector<NodeId> open;
        for (const NodeId id : nodes)
            open.push_back(model[source[id].output(0)].producer);
        for (std::set<NodeId> seen; !open.empty();) {
            const NodeId id = open.back();
            open.pop_back();
            if (kernels.contains(id))
                owners[kernels[id]].insert(layer);
            for (const ValueId input : model[id].inputs)
                if (input && !source.has(input) && model[input].producer && seen.insert(model[input].producer).second)
                    open.push_back(model[input].producer);
        }
    }
    std::vector<double> times(layers.size());
    for (const auto& [kernel, own] : owners)
        for (const std::size_t layer : own)
            times[layer] += kernel->seconds / static_cast<double>(own.size());
    return times;
}

} // namespace

std::vector<std::size_t> slowerLayers(const Model& source, const Model& lowered,
                                      const std::vector<std::vector<NodeId>>& layers, const RunSettings& settings) {
    constexpr double noticeable = 0.03;
    const Profile before = Profile::of({source}, settings, /*seconds=*/0);
    const Profile after = Profile::of({source, lowered}, settings, /*seconds=*/0.5);
    const double total = after.latencies.front().median;
    std::vector<double> losses = timesOfLayers(source, lowered, after, layers);
    for (auto [loss, old] : std::views::zip(losses, timesOfLayers(source, source, before, layers)))
        loss -= old * total / before.total();
    // What the rest has lost, as by changes of layout, is caused by all layers alike.
    const double elsewhere = std::max(0.0, after.total() - total - std::reduce(losses.begin(), losses.end()));
    std::vector<std::size_t> slower;
    double lost = 0;
    for (const auto [layer, loss] : std::views::enumerate(losses))
        if (const double own = loss + elsewhere / static_cast<double>(layers.size()); own > 0) {
            slower.push_back(layer);
            lost += own;
        }
    return lost > noticeable * after.total() ? slower : std::vector<std::size_t>();
}

} // namespace fuselens
