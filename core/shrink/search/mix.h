// Orders the mixes of forms from the cheapest to the exact one.
//
// Losses add up, so the best mix at any price comes from starting with the cheapest option everywhere, and then always
// taking the upgrade that removes the most loss for its price. That gives one chain of mixes, and the search only has
// to find its place on it.
//
// One upgrade may cost far more than the budget calls for, as that of a decoder's table does. The chain then climbs in
// small steps all the same: it takes the large upgrade in exchange for the latest small ones, and takes those back one
// by one.
#pragma once

#include "core/shrink/search/choices.h"

namespace fuselens {

class MixChain {
public:
    /// A choice with an entry in `pinned` keeps that option.
    MixChain(const std::vector<Choice>& choices, const std::map<std::size_t, std::size_t>& pinned);

    /// The mixes are numbered from 0 to this.
    std::size_t last() const { return mixes_.size() - 1; }
    /// The last mix up to which all are wanted. A mix that is not wanted must stay so after any upgrade.
    std::size_t lastWanted(const std::function<bool(const Picks&)>& isWanted) const;
    Picks picksAt(std::size_t mix) const;
    double lossAt(std::size_t mix) const { return mixes_[mix].loss; }
    double priceAt(std::size_t mix) const { return mixes_[mix].price; }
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

    /// Has the first `taken` upgrades, and the last of the first `reached`.
    struct Mix {
        std::size_t taken = 0;
        std::size_t reached = 0;
        double loss = 0;
        double price = 0;
    };

    void addUpgradesOf(std::size_t choice);
    /// The mixes that have no upgrades in exchange for others.
    std::vector<Mix> plainMixes() const;
    Picks picksOf(std::size_t taken, std::size_t reached) const;

    const std::vector<Choice>& choices_;
    Picks cheapest_;
    std::vector<Upgrade> upgrades_;
    std::vector<Mix> mixes_;
};

/// Narrows down the first mix of a chain that meets the budgets. A mix's *excess* is its measured loss over the allowed
/// one, and is taken to follow the estimated loss.
class MixSearch {
public:
    /// Mix 0 has missed the budgets by `firstExcess`, and no mix after `last` is wanted.
    MixSearch(const MixChain& chain, std::size_t last, double firstExcess)
        : chain_(chain), last_(last), missed_{0, firstExcess} {}

    /// The mix to measure next, or none if that would gain little.
    std::optional<std::size_t> next() const { return met_ ? nextBetween() : nextBeyond(); }
    void note(std::size_t mix, double excess);

private:
    struct Point {
        std::size_t mix = 0;
        double excess = 0;
    };

    std::optional<std::size_t> nextBeyond() const;
    std::optional<std::size_t> nextBetween() const;

    const MixChain& chain_;
    std::size_t last_;
    Point missed_;
    std::optional<Point> met_;
    int trials_ = 0;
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
