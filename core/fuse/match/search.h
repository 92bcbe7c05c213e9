// Finds the matches and near misses of fusions in a model, and checks whether the target can run the replacements.
#pragma once

#include "core/fuse/match/common_subexpressions.h"
#include "core/fuse/match/matcher.h"

#include <algorithm>

namespace fuselens {

struct SearchOptions {
    TargetPtr target;
    /// All known targets, so that a blocked match can say which of them would accept it.
    std::vector<TargetPtr> targets;
    /// Blocks the matches that would raise the model's opset.
    bool keepOpset = false;

    bool operator==(const SearchOptions&) const = default;
};

/// Identifies a match across revisions. Fusing gives a value a new producer, and keeps its id.
struct MatchKey {
    const Fusion* fusion = nullptr;
    ValueId result;

    auto operator<=>(const MatchKey&) const = default;
};

struct Match {
    /// Why a match cannot be applied with the options that it was found with.
    struct Block {
        std::string reason;
        /// The other targets for which the match could be applied.
        std::vector<std::string> targets;
        /// Whether the match could be applied if the opset were allowed to rise.
        bool byKeptOpset = false;
    };

    MatchKey key;
    /// The matched nodes and those that become dead code with them, sorted by id and without Constant nodes.
    std::vector<NodeId> nodes;
    /// Those of `nodes` that stay, since something else reads them. They are sorted by id.
    std::vector<NodeId> kept;
    Patch patch;
    /// Other nodes that the patch relies on.
    std::vector<NodeId> premises;
    std::optional<Block> block;
    /// Inputs of the model that the patch assumes to be all ones.
    std::vector<ValueId> ones;
    /// Why the target would run the replacement more slowly, or "". Such a match is applied only when chosen.
    std::string slowness;
    /// From `Finder::all`: the pieces of the model that were read to find the match, and their stamp at that time.
    std::vector<Piece> read;
    std::uint64_t stamp = 0;

    /// Whether Apply all leaves the match alone.
    bool isPassedOver() const { return block || !slowness.empty(); }
    bool has(NodeId node) const { return std::ranges::binary_search(nodes, node); }
    bool keeps(NodeId node) const { return std::ranges::binary_search(kept, node); }
    /// Whether the match is known to be still valid in a later revision, since nothing that it read has changed.
    bool holdsIn(const Model& model) const { return !read.empty() && model.stampOf(read) == stamp; }
};

using MatchPtr = std::shared_ptr<const Match>;

/// Whether `inner` lies within `outer` and is not worth offering beside it, like a layer norm without its bias beside
/// the whole one. A match that Apply all would skip hides none that it would apply, and a minor fusion hides only minor
/// ones. No other fusion hides a user's rule, and none hides one that Apply all tries earlier, other than tidying.
bool hides(const Match& outer, bool isOuterBlocked, const Match& inner, bool isInnerBlocked);

/// Finds matches in revisions of one model, with one set of options. Copies share their CommonSubexpressions.
class Finder {
public:
    explicit Finder(SearchOptions options) : options_(std::move(options)) {}

    std::optional<Match> at(const Model& model, MatchKey key);
    /// The matches at these values, without those that another hides. Cached results of earlier revisions are dropped.
    std::vector<MatchPtr> all(const Model& model, const Fusion* fusion, const std::vector<ValueId>& candidates);

    /// Merges the cached opset obstacles of a copy that has searched the same revision.
    void learnFrom(Finder& copy) { opsetObstacles_.merge(copy.opsetObstacles_); }
    CommonSubexpressions& subexpressions() { return *subexpressions_; }
    /// Whether the cached answers on raising the opset still hold after these nodes have changed.
    bool opsetObstaclesHold(const Model& model, const std::vector<NodeId>& changed) const;

private:
    std::optional<Match::Block> obstacle(const Model& model, const Match& match, const Target& target);

    SearchOptions options_;
    std::shared_ptr<CommonSubexpressions> subexpressions_ = std::make_shared<CommonSubexpressions>();
    /// By opset and target, why the model cannot be raised to it, or "".
    std::map<std::pair<int, const Target*>, std::string> opsetObstacles_;
};

using AttemptPtr = std::shared_ptr<const Attempt>;

/// The attempt at `key` if it is a near miss, which means that it has the fusion's hallmarks and fails. Else null.
AttemptPtr nearMissAt(const Model& model, MatchKey key);

/// The closest attempt of `fusion` that includes `node`, however far off it is.
std::optional<Attempt> attemptAround(const Model& model, const Fusion& fusion, NodeId node);

} // namespace fuselens
