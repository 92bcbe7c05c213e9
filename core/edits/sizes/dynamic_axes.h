#pragma once

#include "core/model/graph/facts.h"

#include <map>
#include <unordered_map>
#include <unordered_set>

namespace fuselens {

/// The sizes that were numbers and have become open, and where in an axis the open part lies.
class DynamicAxes {
public:
    explicit DynamicAxes(const std::vector<std::string>& batches);

    /// Takes in what a value was, and is.
    void note(const Facts& old, const Facts& now);
    bool has(const Dim& size) const;
    bool hasBatch(const Dim& size) const;
    /// Whether it has grown by more than a batch, as a height or the length of a sequence does.
    bool hasLength(const Dim& size) const;
    std::ptrdiff_t lengthsIn(const Shape& shape) const;

    /// If an axis is one block for each sample, the size of a block.
    std::optional<std::int64_t> sizePerSample(const Dim& old, const Dim& now) const;

    struct Reshaped {
        Shape shape;
        /// If the batch must be moved to the front first: how many blocks lie before it, and its size.
        std::optional<std::array<Dim, 2>> moved;
        /// By axis, where the shape has only a part of an open size: what it is a quotient of.
        std::map<std::size_t, std::array<Dim, 2>> quotients;
        /// Whether other axes than these may be meant to grow.
        bool isGuess = false;
    };

    /// The target for a Reshape that made `to` of `old`, and whose input is `now`: [1, 2, 4] becomes [batch, 2, 4].
    /// `rest` is the axis that has a -1. Nothing if the new axes cut across an open size, or split the batch.
    std::optional<Reshaped> reshaped(const Shape& old, const Shape& now, const Shape& to, std::size_t rest);

private:
    /// An axis is `outer` blocks of this part, each element of which is a block of what is left.
    struct Part {
        Dim outer;
        Dim old;
        Dim now;
    };

    /// Where a Reshape spreads a part over several axes, as in a window's rows and the windows, one of them grows: that
    /// with the -1, or else by a guess the first. The part becomes that share, and this gives its axis.
    static std::optional<std::size_t> split(Part& part, const Shape& to, std::size_t rest, Reshaped& result);
    std::vector<Part> partsOf(const Dim& old, const Dim& now) const;
    /// The same of a whole shape, with `outer` counted from its start.
    std::vector<Part> partsOf(const Shape& old, const Shape& now) const;
    /// Notes what each size of the shape is made of.
    void remember(const Shape& shape, const std::vector<std::vector<Part>>& parts);

    Shape batches_;
    /// Both by hash. Where two axes have one size, the parts are those of the later.
    std::unordered_set<std::uint64_t> dynamic_;
    std::unordered_map<std::uint64_t, std::vector<Part>> parts_;
};

} // namespace fuselens
