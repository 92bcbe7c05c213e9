// The sets of inputs that shrinking works with. Every fourth is held out: nothing is rounded or ranked by it, so it
// shows what unseen inputs lose.
#pragma once

#include "core/run/settings.h"

namespace fuselens {

struct ShrinkSamples {
    /// Completes the sets of `settings`. Without any, it takes a decoder's own text or generated inputs.
    static ShrinkSamples of(const Model& model, const RunSettings& settings);

    std::vector<Feed> feedsAt(const std::vector<std::size_t>& indices) const;
    /// Tells these sets from others, as in "32 sets, 5f3a09c1".
    std::string fingerprint() const;

    std::vector<Feed> sets;
    /// Indices into `sets`. A single set is searched, and none is held out.
    std::vector<std::size_t> searched;
    std::vector<std::size_t> heldOut;
    /// Whether the user gave them. Only then does rounding adapt to them.
    bool areReal = false;
    bool areOwnText = false;
    /// Whether any input was generated.
    bool hasGenerated = true;
};

/// Up to `most` of the items, spread evenly over all.
template <typename Item>
std::vector<Item> spreadOver(const std::vector<Item>& items, std::size_t most) {
    std::vector<Item> some;
    for (const std::size_t count = std::min(most, items.size()); some.size() < count;)
        some.push_back(items[some.size() * items.size() / count]);
    return some;
}

} // namespace fuselens
