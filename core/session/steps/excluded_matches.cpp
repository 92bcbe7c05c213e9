#include "core/session/steps/excluded_matches.h"

#include "core/base/text.h"

#include <algorithm>

namespace fuselens {

MatchPlace MatchPlace::of(const Model& model, MatchKey key) {
    const Value& result = model[key.result];
    return {key.fusion->name, result.name, result.graph, result.madeFor ? model[result.madeFor].name : ""};
}

std::vector<ValueId> MatchPlace::valuesIn(const Model& model) const {
    std::vector<ValueId> values = model.valuesNamed(value);
    std::erase_if(values, [&](ValueId id) { return graph && model[id].graph != graph; });
    return values;
}

bool MatchPlace::includes(const MatchPlace& other) const {
    return fusion == other.fusion && value == other.value && (!graph || graph == other.graph);
}

std::string MatchPlace::text() const {
    return formatted("{} at {}", fusion, quote(value));
}

const MatchPlace* ExcludedMatches::against(const Model& model, const Match& match) const {
    const MatchPlace* overlapping = nullptr;
    for (const auto& [place, nodes] : nodes_) {
        if (place.fusion != match.key.fusion->name) {
            // Another fusion must not take a part of an excluded match, as an RMS norm would of a layer norm.
            if (!match.key.fusion->isMinor && !match.nodes.empty() && std::ranges::includes(nodes.covered, match.nodes))
                overlapping = &place;
            continue;
        }
        if (place.includes(MatchPlace::of(model, match.key)))
            return &place;
        if (nodes.covered.contains(match.patch.site) ||
            std::ranges::any_of(nodes.last, [&](NodeId id) { return std::ranges::binary_search(match.nodes, id); }))
            overlapping = &place;
    }
    return overlapping;
}

const MatchPlace* ExcludedMatches::recordMatch(const Model& model, const Match& match) {
    for (auto& [place, nodes] : nodes_)
        if (place.fusion == match.key.fusion->name && place.includes(MatchPlace::of(model, match.key))) {
            nodes.last.insert(match.patch.site);
            nodes.covered.insert(match.patch.site);
            nodes.covered.insert_range(match.nodes);
        }
    return against(model, match);
}

std::vector<NodeId> ExcludedMatches::nodes() const {
    std::vector<NodeId> all;
    for (const Nodes& nodes : std::views::values(nodes_))
        all.append_range(nodes.covered);
    return all;
}

void ExcludedMatches::follow(NodeId site, const std::vector<NodeId>& added) {
    for (Nodes& nodes : std::views::values(nodes_))
        if (nodes.covered.contains(site))
            nodes.covered.insert_range(added);
}

} // namespace fuselens
