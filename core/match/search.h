#pragma once

#include "core/match/matcher.h"
#include "core/match/twins.h"

namespace fuselens {

struct SearchOptions {

    Target target = Target::OrtCpu;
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
        std::vector<Target> targets;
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
};

using MatchPtr = std::shared_ptr<const Match>;

/// Leaves out each match that lies inside a larger one, as a layer norm without a bias does in one with.
std::vector<MatchPtr> outermost(const Model& model, std::vector<MatchPtr> matches);

/// Finds matches in revisions of one model, with one set of options.
class Finder {
public:
    explicit Finder(SearchOptions options) : options_(options) {}

    std::optional<Match> at(const Model& model, MatchKey key);
    /// In the order of the graph, and only the outermost.
    std::vector<MatchPtr> all(const Model& model, const Fusion* fusion);

private:
    std::optional<Match::Block> obstacle(const Model& model, const Patch& patch, Target target);

    SearchOptions options_;
    Twins twins_;
    /// By opset and target, why the model cannot be raised to it, or "".
    std::map<std::pair<int, Target>, std::string> opsetObstacles_;
};

} // namespace fuselens
