#pragma once

#include "core/edits/sizes/dynamic_axes.h"
#include "core/model/graph/model.h"

namespace fuselens {

/// Empty for an omitted value or an unknown rank.
inline Shape shapeIn(const Model& model, ValueId id) {
    return id ? model[id].facts.shape.value_or(Shape()) : Shape();
}

/// A number of elements that has become open, and that an exporter may have written into a constant.
struct ElementCount {
    /// It is the product of the sizes of these axes of this value.
    ValueId holder;
    std::size_t firstAxis = 0;
    std::size_t lastAxis = 0;
    std::int64_t old = 0;
    /// Whether so many elements have been summed up, or the like, on the way to the value at hand.
    bool isReduced = false;

    bool operator==(const ElementCount&) const = default;
};

/// Follows the counts through a model, node by node in the order of computation.
class ElementCounts {
public:
    /// `old` and `now` differ in their facts.
    ElementCounts(const Model& old, const Model& now, const DynamicAxes& dynamicAxes)
        : old_(old), now_(now), dynamicAxes_(dynamicAxes) {}

    /// Takes in a value whose facts are final.
    void note(ValueId value);
    /// Those that a constant of the node may stand for: what was reduced on the way to its inputs, the sizes of those,
    /// and the sizes of the model's inputs.
    std::vector<ElementCount> candidatesFor(const Node& node) const;
    /// The latest value of the main graph with this rank whose axis has grown from this size. None if there is none.
    ValueId holderOf(std::size_t rank, std::size_t axis, std::int64_t oldSize) const;

private:
    /// One for each run of axes that has an open size in it, or with `areWhollyOpen` nothing else.
    std::vector<ElementCount> countsOf(ValueId value, bool areWhollyOpen) const;

    const Model& old_;
    const Model& now_;
    const DynamicAxes& dynamicAxes_;
    std::vector<ElementCount> ofInputs_;
    std::unordered_map<ValueId, std::vector<ElementCount>> reduced_;
    std::map<std::tuple<std::size_t, std::size_t, std::int64_t>, ValueId> holders_;
};

} // namespace fuselens
