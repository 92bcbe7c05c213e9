#pragma once

#include "core/fuse/match/common_subexpressions.h"
#include "core/fuse/match/matcher.h"

namespace fuselens {

struct SearchOptions {
    TargetPtr target;
    /// All that there are, to say which would take a match that is blocked.
    std::vector<TargetPtr> targets;
    /// Blocks the matches that would raise the model's opset.
    bool keepOpset = false;

    bool operator==(const SearchOptions&) const = default;
};

/// Names a match across revisions: fusing redefines a value, so its id stays.
struct MatchKey {
    const Fusion* fusion = nullptr;
    ValueId result;

    auto operator<=>(const MatchKey&) const = default;
};

struct Match {
    /// Why a match cannot be applied with the options that it was found with.
    struct Block {
        std::string reason;
        /// The other targets for which it can.
        std::vector<std::string> targets;
        /// Whether it could be, if the opset were allowed to rise.
        bool byKeptOpset = false;
    };

    MatchKey key;
    /// The pattern's nodes and all that only they need, without Constant nodes, by id.
    std::vector<NodeId> nodes;
    Patch patch;
    /// Other nodes that the patch relies on.
    std::vector<NodeId> premises;
    std::optional<Block> block;
    /// Inputs of the model that the patch assumes to be all ones.
    std::vector<ValueId> ones;
    /// From `Finder::all`: what it took to find the match, and the stamp of that.
    std::vector<Piece> read;
    std::uint64_t stamp = 0;

    /// Whether it is known to be just as good in this later revision.
    bool holdsIn(const Model& model) const { return !read.empty() && model.stampOf(read) == stamp; }
};

using MatchPtr = std::shared_ptr<const Match>;

/// Whether `inner` is not worth offering beside `outer`, as a layer norm without its bias is not beside the whole. A
/// match that Apply all would pass over hides none that it would apply, tidying hides no fusion, and no other fusion
/// hides a user's.
bool hides(const Match& outer, bool isOuterBlocked, const Match& inner, bool isInnerBlocked);

/// Finds matches in revisions of one model, with one set of options. Copies share their index of twins.
class Finder {
public:
    explicit Finder(SearchOptions options) : options_(std::move(options)) {}

    std::optional<Match> at(const Model& model, MatchKey key);
    /// The matches at these values, without those that another hides. It forgets what it knew of earlier revisions.
    std::vector<MatchPtr> all(const Model& model, const Fusion* fusion, const std::vector<ValueId>& candidates);

    /// Takes in what a copy has found out about the same revision.
    void learnFrom(Finder& copy) { opsetObstacles_.merge(copy.opsetObstacles_); }
    CommonSubexpressions& subexpressions() { return *subexpressions_; }
    /// Whether the same opsets are still out of reach, and for the same reasons, after these nodes have changed.
    bool keepsObstacles(const Model& model, const std::vector<NodeId>& changed) const;

private:
    std::optional<Match::Block> obstacle(const Model& model, const Patch& patch, const Target& target);

    SearchOptions options_;
    std::shared_ptr<CommonSubexpressions> subexpressions_ = std::make_shared<CommonSubexpressions>();
    /// By opset and target, why the model cannot be raised to it, or "".
    std::map<std::pair<int, const Target*>, std::string> opsetObstacles_;
};

using AttemptPtr = std::shared_ptr<const Attempt>;

/// The attempt at `key`, if the site was evidently meant to be that fusion and is not. Else null.
AttemptPtr nearMissAt(const Model& model, MatchKey key);

/// The closest attempt of `fusion` that includes `node`, however far off it is.
std::optional<Attempt> attemptAround(const Model& model, const Fusion& fusion, NodeId node);

} // namespace fuselens
