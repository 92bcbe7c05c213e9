// When `edit --shape` makes a fixed size dynamic, this follows that size through the model's Reshapes. A dynamic size
// is either a batch or a "length", which is any other one, such as a height or the number of tokens.
//
// A constant Reshape target does not say which of its axes should become dynamic. But a Reshape keeps the order of
// elements, so a dynamic size can be located by the product of the old sizes before it, and belongs to the target axis
// that covers the same position. In [2, 6, 64] with 6 → seq, that product is 2, so the target [2, 384] becomes
// [2, 64·seq]. The merged axis remembers its `Part`s, so that a later Reshape to [2, 6, 4, 16] finds seq again. Where
// several axes fit, as they do for an old size of 1, a heuristic picks one.
#pragma once

#include "core/model/graph/facts.h"

#include <map>
#include <unordered_map>
#include <unordered_set>

namespace fuselens {

class DynamicAxes {
public:
    explicit DynamicAxes(const std::vector<std::string>& batches);

    /// Records the sizes that are numbers in `old` and dynamic in `now`. Call it for each value.
    void note(const Facts& old, const Facts& now);
    /// Whether the size depends on a recorded one. The next two ask the same for batches and for lengths only.
    bool has(const Dim& size) const;
    bool hasBatch(const Dim& size) const;
    bool hasLength(const Dim& size) const;
    /// The number of axes that depend on a length.
    std::ptrdiff_t lengthsIn(const Shape& shape) const;

    /// For an axis that is the batch times a number, such as batch·12 with the batch outermost, returns that number.
    std::optional<std::int64_t> sizePerSample(const Dim& old, const Dim& now) const;

    struct Reshaped {
        Shape shape;
        /// Set if the batch must first be transposed to the front: the product of the sizes before it, and its size.
        std::optional<std::array<Dim, 2>> moved;
        /// The dividend and divisor of each axis that holds only a fraction of a dynamic size, such as height / 7.
        std::map<std::size_t, std::array<Dim, 2>> quotients;
        /// Whether other axes could equally be meant to be dynamic.
        bool isGuess = false;
    };

    /// The new target for a Reshape from `old` to `to` whose input is `now`: [1, 2, 4] becomes [batch, 2, 4]. `rest` is
    /// the axis that has a -1. Returns nothing if the new axes cut across a dynamic size, or split the batch.
    std::optional<Reshaped> reshaped(const Shape& old, const Shape& now, const Shape& to, std::size_t rest);

private:
    /// A dynamic factor of an axis, with its old and new size. `outer` is the product of the old factors before it.
    struct Part {
        Dim outer;
        Dim old;
        Dim now;
    };

    /// Handles a Reshape that spreads a part over several axes, as from a height to windows × rows. The axis with the
    /// -1 becomes dynamic, or else by a guess the first. Reduces `part` to that axis's share, and returns the axis.
    static std::optional<std::size_t> split(Part& part, const Shape& to, std::size_t rest, Reshaped& result);
    std::vector<Part> partsOf(const Dim& old, const Dim& now) const;
    /// The parts of all axes, with `outer` counted from the start of the shape.
    std::vector<Part> partsOf(const Shape& old, const Shape& now) const;
    /// Records the parts of each axis, for later Reshapes.
    void remember(const Shape& shape, const std::vector<std::vector<Part>>& parts);

    Shape batches_;
    /// Both tables are keyed by `Dim::hash`. Where two axes have the same size, the parts of the later one win.
    std::unordered_set<std::uint64_t> dynamic_;
    std::unordered_map<std::uint64_t, std::vector<Part>> parts_;
};

} // namespace fuselens
