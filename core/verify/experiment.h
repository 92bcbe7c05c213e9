#pragma once

#include "core/match/search.h"
#include "core/verify/runnable.h"
#include "core/verify/runtime.h"

#include <set>

namespace fuselens {

/// A match and its replacement as two models with the same inputs. Weights are inputs too, so that all layers of one
/// structure share their sessions.
class Experiment {
public:
    Experiment(const Model& model, const Match& match);

    Runnable before;
    Runnable after;
    ElementType coarsest = ElementType::Float32;
    /// The sizes of random input to try. An epsilon shows only where the input is as small as its root.
    std::set<double> spreads{1.5};

    /// The shape of each input. Symbols get distinct sizes above 1, so that a mix-up of axes shows, or else all
    /// `commonSize`.
    std::vector<Integers> sizes(std::int64_t commonSize) const;
    Feed feed(const std::vector<Integers>& dims, double spread, int draw) const;
    /// Equal for experiments that give the same answer.
    std::size_t hash() const;

private:
    struct Input {
        Facts facts;
        /// Random integers stay below this, so that they can index a table.
        std::int64_t limit = 2;
    };

    void chooseScales(const Model& model, const std::vector<NodeId>& nodes);
    void alignSizes(const Model& model, const std::vector<NodeId>& nodes);

    std::vector<Input> inputs_;
    /// By hash, open sizes that must be given the size of another for the original to run.
    std::map<std::uint64_t, Dim> aliases_;
};

} // namespace fuselens
