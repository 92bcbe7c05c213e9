#pragma once

#include "core/fuse/match/search.h"

#include <set>

namespace fuselens {

/// A match by the name of the value that it gives, which a new export of the same architecture keeps.
struct MatchPlace {
    std::string fusion;
    std::string value;
    /// None stands for every graph that has such a value.
    GraphId graph = Model::mainGraph;
    /// If a fusion made the value: the name of the file's value that it was made for. A later release may make other
    /// values there, so a recipe falls back on this. It plays no part in comparing places.
    std::string madeFor;

    static MatchPlace of(const Model& model, MatchKey key);
    /// The values that have its name, in its graph.
    std::vector<ValueId> valuesIn(const Model& model) const;
    /// Whether `other` is this place, or one of those that it stands for.
    bool includes(const MatchPlace& other) const;
    /// "gelu at “y”".
    std::string text() const;

    auto operator<=>(const MatchPlace& other) const {
        return std::tie(fusion, value, graph) <=> std::tie(other.fusion, other.value, other.graph);
    }
    bool operator==(const MatchPlace& other) const { return std::is_eq(*this <=> other); }
};

/// The matches that are to be left alone. Each is known by its name until it is met, which may be only after other
/// fusions. From then on it is known by its nodes too, so that it does not come back smaller, larger or renamed.
class ExcludedMatches {
public:
    void add(const MatchPlace& place) { nodes_.try_emplace(place); }
    /// False if it was none of them.
    bool remove(const MatchPlace& place) { return nodes_.erase(place) > 0; }

    auto places() const { return std::views::keys(nodes_); }
    bool contains(const MatchPlace& place) const { return nodes_.contains(place); }
    bool wasMet(const MatchPlace& place) const { return contains(place) && !nodes_.at(place).covered.empty(); }

    /// The exception that rules the match out, or null.
    const MatchPlace* against(const Model& model, const Match& match) const;
    /// The same, and it remembers the nodes of a match that it names.
    const MatchPlace* recordMatch(const Model& model, const Match& match);
    /// The nodes that were `added` stand for `site` from now on.
    void follow(NodeId site, const std::vector<NodeId>& added);

    /// Those of every match that has been met.
    std::vector<NodeId> nodes() const;

    bool operator==(const ExcludedMatches&) const = default;

private:
    struct Nodes {
        /// Those in which the match ends.
        std::set<NodeId> last;
        std::set<NodeId> covered;

        bool operator==(const Nodes&) const = default;
    };

    std::map<MatchPlace, Nodes> nodes_;
};

} // namespace fuselens
