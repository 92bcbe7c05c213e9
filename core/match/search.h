#pragma once

#include "core/match/matcher.h"
#include "core/match/twins.h"

namespace fuselens {

struct SearchOptions {
    std::vector<const Fusion*> fusions;
    Target target = Target::OrtCpu;
    /// Blocks the matches that would raise the model's opset.
    bool keepOpset = false;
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

/// Finds matches in revisions of one model, with one set of options.
class Finder {
public:
    explicit Finder(SearchOptions options) : options_(std::move(options)) {}

    const SearchOptions& options() const { return options_; }

    std::optional<Match> at(const Model& model, MatchKey key);
    /// By fusion, then in the order of the graph. A match that lies inside a larger one is left out.
    std::vector<Match> all(const Model& model) { return all(model, options_.fusions); }
    std::vector<Match> all(const Model& model, const std::vector<const Fusion*>& fusions);

private:
    std::optional<Match::Block> obstacle(const Model& model, const Patch& patch, Target target);

    SearchOptions options_;
    Twins twins_;
    /// By opset, why the model cannot be raised to it, or "".
    std::map<int, std::string> opsetObstacles_;
};

} // namespace fuselens
