#include "core/shrink/search/mix.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace fuselens {
namespace {

/// An upgrade is large if it raises the price of the model by more than this share.
constexpr double largeUpgrade = 0.03;

} // namespace

MixChain::MixChain(const std::vector<Choice>& choices, const std::map<std::size_t, std::size_t>& pinned)
    : choices_(choices) {
    for (const auto [index, choice] : std::views::enumerate(choices)) {
        const auto cheapest = std::ranges::min_element(
            choice.options, {}, [](const Choice::Option& option) { return std::pair(option.price, option.loss); });
        cheapest_.push_back(pinned.contains(index) ? pinned.at(index) : cheapest - choice.options.begin());
        if (!pinned.contains(index))
            addUpgradesOf(index);
    }
    std::ranges::stable_sort(upgrades_, std::greater(), &Upgrade::lossPerPrice);
    const std::vector<Mix> plain = plainMixes();
    mixes_.push_back(plain.front());
    for (const auto [before, after] : std::views::pairwise(plain)) {
        const double price = after.price - before.price;
        const auto mayGiveUp = [&](std::size_t upgrade) {
            return price > largeUpgrade * before.price && upgrades_[upgrade].choice != upgrades_[before.taken].choice &&
                   plain[upgrade].loss - before.loss < before.loss - after.loss;
        };
        std::size_t taken = before.taken;
        while (taken > 0 && mayGiveUp(taken - 1))
            --taken;
        for (; taken < before.taken; ++taken)
            mixes_.emplace_back(taken, after.reached, plain[taken].loss - before.loss + after.loss,
                                plain[taken].price + price);
        mixes_.push_back(after);
    }
}

std::vector<MixChain::Mix> MixChain::plainMixes() const {
    Picks picks = cheapest_;
    std::vector<Mix> mixes{{.price = totalOf(choices_, picks, &Choice::Option::price)}};
    std::vector<double> gains;
    for (const Upgrade& upgrade : upgrades_) {
        const std::vector<Choice::Option>& options = choices_[upgrade.choice].options;
        const Choice::Option& old = options[std::exchange(picks[upgrade.choice], upgrade.option)];
        mixes.push_back(
            {mixes.size(), mixes.size(), 0, mixes.back().price + options[upgrade.option].price - old.price});
        gains.push_back(old.loss - options[upgrade.option].loss);
    }
    // From the end, since the small losses there would vanish in a difference of large ones.
    mixes.back().loss = totalOf(choices_, picks, &Choice::Option::loss);
    for (std::size_t index = gains.size(); index-- > 0;)
        mixes[index].loss = mixes[index + 1].loss + gains[index];
    return mixes;
}

/// Follows the lower convex hull of the options, so each upgrade of a layer pays less than the one before.
void MixChain::addUpgradesOf(std::size_t choice) {
    const std::vector<Choice::Option>& options = choices_[choice].options;
    for (Upgrade now{choice, cheapest_[choice], HUGE_VAL};;) {
        const Choice::Option& from = options[now.option];
        std::optional<Upgrade> best;
        for (const auto [index, to] : std::views::enumerate(options)) {
            const double rate = (from.loss - to.loss) / (to.price - from.price);
            if (to.price > from.price && to.loss <= from.loss && (!best || rate > best->lossPerPrice))
                best = {choice, static_cast<std::size_t>(index), rate};
        }
        if (!best)
            return;
        best->lossPerPrice = std::min(best->lossPerPrice, now.lossPerPrice);
        now = upgrades_.emplace_back(*best);
    }
}

Picks MixChain::picksOf(std::size_t taken, std::size_t reached) const {
    Picks picks = cheapest_;
    for (const Upgrade& upgrade : upgrades_ | std::views::take(taken))
        picks[upgrade.choice] = upgrade.option;
    if (reached > taken)
        picks[upgrades_[reached - 1].choice] = upgrades_[reached - 1].option;
    return picks;
}

Picks MixChain::picksAt(std::size_t mix) const {
    return picksOf(mixes_[mix].taken, mixes_[mix].reached);
}

std::size_t MixChain::lastWanted(const std::function<bool(const Picks&)>& isWanted) const {
    const auto leadsToWanted = [&](const Mix& mix) { return isWanted(picksOf(mix.reached, mix.reached)); };
    return std::ranges::partition_point(mixes_ | std::views::drop(1), leadsToWanted) - mixes_.begin() - 1;
}

std::size_t MixChain::firstWithLoss(double loss) const {
    const auto first = std::ranges::lower_bound(mixes_, loss, std::greater(), &Mix::loss);
    return std::min<std::size_t>(first - mixes_.begin(), last());
}

Picks MixChain::picksWithin(std::int64_t bytes) const {
    Picks picks = cheapest_;
    bytes -= totalOf(choices_, picks, &Choice::Option::bytes);
    for (const Upgrade& upgrade : upgrades_) {
        const std::vector<Choice::Option>& options = choices_[upgrade.choice].options;
        if (const std::int64_t more = options[upgrade.option].bytes - options[picks[upgrade.choice]].bytes;
            more <= bytes) {
            bytes -= more;
            picks[upgrade.choice] = upgrade.option;
        }
    }
    return picks;
}

void MixSearch::note(std::size_t mix, double excess) {
    ++trials_;
    if (excess <= 1)
        met_ = {mix, excess};
    else
        missed_ = {mix, excess};
}

/// Aims a little further each time. If the estimates keep failing, it halves what is left of the chain.
std::optional<std::size_t> MixSearch::nextBeyond() const {
    constexpr int trustedTrials = 3;
    if (missed_.mix >= last_)
        return {};
    const double factor = std::isfinite(missed_.excess) ? missed_.excess * std::pow(1.1, trials_ + 1) : 4;
    const std::size_t least = missed_.mix + (trials_ < trustedTrials ? 1 : (last_ - missed_.mix + 1) / 2);
    return std::clamp(chain_.firstWithLoss(chain_.lossAt(missed_.mix) / factor), least, last_);
}

/// Interpolates between the last miss and the best hit, and stays off both ends.
std::optional<std::size_t> MixSearch::nextBetween() const {
    constexpr int mostTrials = 6;
    if (met_->mix == missed_.mix + 1 || met_->excess > 0.9 || trials_ >= mostTrials ||
        chain_.priceAt(missed_.mix) > 0.99 * chain_.priceAt(met_->mix))
        return {};
    const double way = std::isfinite(missed_.excess) ? (missed_.excess - 0.95) / (missed_.excess - met_->excess) : 1;
    const double loss = std::lerp(chain_.lossAt(missed_.mix), chain_.lossAt(met_->mix), std::clamp(way, 0.1, 0.9));
    const std::size_t gap = (met_->mix - missed_.mix + 7) / 8;
    return std::clamp(chain_.firstWithLoss(loss), missed_.mix + gap, met_->mix - gap);
}

} // namespace fuselens
