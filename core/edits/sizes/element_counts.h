// Tracks the element counts that an exporter may have written into constants, such as the 49 that divides a sum over a
// 7×7 image. Only counts that depend on a dynamic length matter.
#pragma once

#include "core/edits/sizes/dynamic_axes.h"
#include "core/model/graph/model.h"

namespace fuselens {

/// Empty for an omitted value or an unknown rank.
inline Shape shapeIn(const Model& model, ValueId id) {
    return id ? model[id].facts.shape.value_or(Shape()) : Shape();
}

/// The product of the sizes from `firstAxis` to `lastAxis` of the value `holder`. It used to be the number `old`.
struct ElementCount {
    ValueId holder;
    std::size_t firstAxis = 0;
    std::size_t lastAxis = 0;
    std::int64_t old = 0;
    /// Whether an upstream node, such as ReduceSum or MatMul, has reduced the holder.
    bool isReduced = false;

    bool operator==(const ElementCount&) const = default;
};

class ElementCounts {
public:
    /// `old` and `now` are the same graph, with the fixed and the dynamic shapes.
    ElementCounts(const Model& old, const Model& now, const DynamicAxes& dynamicAxes)
        : old_(old), now_(now), dynamicAxes_(dynamicAxes) {}

    /// Records a value whose shape is final. Call it in topological order.
    void note(ValueId value);
    /// The counts that a constant of the node may stand for: those reduced upstream of it, the sizes of its inputs, and
    /// the sizes of the model's inputs.
    std::vector<ElementCount> candidatesFor(const Node& node) const;
    /// The latest value of the main graph with this rank whose `axis` was `oldSize` and is now a length, or none.
    ValueId holderOf(std::size_t rank, std::size_t axis, std::int64_t oldSize) const;

private:
    /// One count for each range of axes that includes a length, or with `areWhollyOpen` consists only of lengths.
    std::vector<ElementCount> countsOf(ValueId value, bool areWhollyOpen) const;

    const Model& old_;
    const Model& now_;
    const DynamicAxes& dynamicAxes_;
    std::vector<ElementCount> ofInputs_;
    std::unordered_map<ValueId, std::vector<ElementCount>> reduced_;
    std::map<std::tuple<std::size_t, std::size_t, std::int64_t>, ValueId> holders_;
};

} // namespace fuselens
