// These types name matches in a way that can be saved in a recipe, and keep track of those that the user has excluded.
#pragma once

#include "core/fuse/match/search.h"

#include <set>

namespace fuselens {

/// Identifies a match by the name of its result, which stays the same in a new export of the same architecture.
struct MatchPlace {
    std::string fusion;
    std::string value;
    /// An invalid id stands for every graph that has a value of this name.
    GraphId graph = Model::mainGraph;
    /// If a fusion made the value: the name of the file's value that it was made for. A later release may make other
    /// values there, so a recipe falls back on this. It plays no part in comparing places.
    std::string madeFor;

    static MatchPlace of(const Model& model, MatchKey key);
    /// The values with this name in this graph.
    std::vector<ValueId> valuesIn(const Model& model) const;
    /// Whether `other` is this place or, if this place names no graph, the same place in any graph.
    bool includes(const MatchPlace& other) const;
    /// For example, "gelu at “y”".
    std::string text() const;

    auto operator<=>(const MatchPlace& other) const {
        return std::tie(fusion, value, graph) <=> std::tie(other.fusion, other.value, other.graph);
    }
    bool operator==(const MatchPlace& other) const { return std::is_eq(*this <=> other); }
};

/// The matches that must not be applied. Each is known only by name until it is first found, which may be after other
/// fusions. From then on its nodes are known too, so that it cannot come back smaller, larger or renamed.
class ExcludedMatches {
public:
    void add(const MatchPlace& place) { nodes_.try_emplace(place); }
    /// Returns false if the place was not excluded.
    bool remove(const MatchPlace& place) { return nodes_.erase(place) > 0; }

    auto places() const { return std::views::keys(nodes_); }
    bool contains(const MatchPlace& place) const { return nodes_.contains(place); }
    bool wasMet(const MatchPlace& place) const { return contains(place) && !nodes_.at(place).covered.empty(); }

    /// The excluded place that rules the match out, or null.
    const MatchPlace* against(const Model& model, const Match& match) const;
    /// Like `against`, but first records the match's nodes if an excluded place names it.
    const MatchPlace* recordMatch(const Model& model, const Match& match);
    /// Records that a rewrite replaced `site` with the `added` nodes, which are then excluded wherever `site` was.
    void follow(NodeId site, const std::vector<NodeId>& added);

    /// The nodes of every excluded match that has been found.
    std::vector<NodeId> nodes() const;

    bool operator==(const ExcludedMatches&) const = default;

private:
    struct Nodes {
        /// The nodes in which the match ends.
        std::set<NodeId> last;
        std::set<NodeId> covered;

        bool operator==(const Nodes&) const = default;
    };

    std::map<MatchPlace, Nodes> nodes_;
};

} // namespace fuselens
