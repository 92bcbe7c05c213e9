// Orders the mixes of forms from the cheapest to the exact one.
//
// Losses add up, so the best mix at any price comes from starting with the cheapest option everywhere, and then always
// taking the upgrade that removes the most loss for its price. That gives one chain of mixes, and the search only has
// to find its place on it.
#pragma once

#include "core/shrink/search/choices.h"

namespace fuselens {

class MixChain {
public:
    /// A choice with an entry in `pinned` keeps that option.
    MixChain(const std::vector<Choice>& choices, const std::map<std::size_t, std::size_t>& pinned);

    /// The mixes are numbered from 0 to this.
    std::size_t last() const { return upgrades_.size(); }
    Picks picksAt(std::size_t mix) const;
    double lossAt(std::size_t mix) const { return losses_[mix]; }
    double priceAt(std::size_t mix) const { return prices_[mix]; }
    /// The first mix with no more than this loss, or the last.
    std::size_t firstWithLoss(double loss) const;
    /// The mix with the least loss whose options have at most these bytes, or the cheapest. It passes over the upgrades
    /// that are too large, so it may lie beside the chain.
    Picks picksWithin(std::int64_t bytes) const;

private:
    struct Upgrade {
        std::size_t choice = 0;
        std::size_t option = 0;
        double lossPerPrice = 0;
    };

    void addUpgradesOf(std::size_t choice);

    const std::vector<Choice>& choices_;
    Picks cheapest_;
    std::vector<Upgrade> upgrades_;
    std::vector<double> losses_;
    std::vector<double> prices_;
};

/// The sum of a member over the picked options.
template <typename Number>
Number totalOf(const std::vector<Choice>& choices, const Picks& picks, Number Choice::Option::* member) {
    Number total = 0;
    for (const auto [choice, pick] : std::views::zip(choices, picks))
        total += choice.options[pick].*member;
    return total;
}

} // namespace fuselens
