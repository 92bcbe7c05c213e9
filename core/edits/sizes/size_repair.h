// SizeRepairer rewrites one node that has an old size baked in, so that it works for any size. What follows from the
// graph is repaired at once. For an ambiguous constant, it raises a doubt and follows the user's answer.
#pragma once

#include "core/edits/sizes/doubt.h"
#include "core/edits/sizes/element_counts.h"
#include "core/model/operators/formula.h"

namespace fuselens {

/// The replacement for one node.
struct SizeRepair {
    /// The definition's inputs are those of the node, followed by the `sources`.
    Definition definition;
    /// The values whose shapes the replacement reads at run time.
    std::vector<ValueId> sources;
    std::vector<Facts> results;
    /// Whether the repair assumes that an input is the same for all samples, which only a run can confirm.
    bool isGuess = false;
};

class SizeRepairer {
public:
    /// What is known of the model so far. `old` and `now` are the same graph, with the fixed and the dynamic shapes.
    struct Context {
        const Model& old;
        const Model& now;
        DynamicAxes& dynamicAxes;
        const ElementCounts& counts;
        /// For each dynamic size of the model's inputs, an input that has it.
        std::vector<ValueId> inputs;
    };

    SizeRepairer(const Context& context, const Node& node, std::optional<Meaning> answer);

    /// Returns nothing if the node needs no repair, or none is known.
    std::optional<SizeRepair> run();

    /// Set by `run`. The caller fills in the node and its name, and puts a subject before `finding`.
    std::optional<SizeDoubt> doubt;

private:
    using Effects = std::map<Meaning, std::string>;

    // size_repair.cpp
    static std::vector<ValueId> sourcesFor(const Context& context, const Node& node);
    Shape oldShape(std::size_t input) const { return shapeIn(old_, node_.input(input)); }
    Shape newShape(std::size_t input) const { return shapeIn(now_, node_.input(input)); }
    bool isDynamic(std::size_t input, std::size_t axis) const;
    /// The old size of an axis that is now a dynamic length, or 0 for any other axis.
    std::int64_t oldLength(std::size_t input, std::size_t axis) const;
    /// Raises a doubt, whose choices are the `effects` and Keep, and returns the user's answer. Without an answer it
    /// returns the first of the `effects`, so that the search goes on and finds the doubts of later nodes too.
    Meaning ask(const std::string& finding, Effects effects = {});
    ValueId placeOf(ValueId source) const;
    /// Emits nodes that compute `size` from the axes of the first input and of the sources. None if that is impossible.
    ValueId sizeAtRunTime(Dim size);
    ValueId countAtRunTime(const ElementCount& count);
    /// Emits nodes that scale `number` by the new size over the old size of an axis of the first input.
    ValueId inProportion(std::size_t axis, std::int64_t number);
    void setList(const char* name, const Integers& list);

    // targets.cpp: nodes that state the shape of their result
    void reshape();
    void reshapeTo(const DynamicAxes::Reshaped& wanted);
    void expand();
    void resize();
    void squeeze();
    bool meetsAnotherTensor(std::int64_t oldSize) const;

    // positions.cpp: nodes that hold positions along an axis
    void slice();
    void gather();
    void split();
    void pad();
    void convolution();
    void topK();
    void pool();
    void otherPositions();
    void integerInputs(bool hasLength);

    // operands.cpp: operands that were computed from a size, or must match the size of another
    void derivedConstants();
    void align(std::size_t input, std::size_t axis, std::size_t reference, std::size_t referenceAxis, bool broadcasts);
    bool renumberRotaryPositions();
    void alignOperands();
    void alignBatchedInputs();

    const Model& old_;
    const Model& now_;
    DynamicAxes& dynamicAxes_;
    const ElementCounts& counts_;
    const Node& node_;
    const std::optional<Meaning> answer_;
    const std::vector<ValueId> sources_;
    Formula f_;
    /// The node being rewritten. Its inputs are ids within `f_`, which Formula calls places, and not ids of the model.
    Node step_;
    bool isChanged_ = false;
    bool isGuess_ = false;
    std::optional<Shape> resultShape_;
};

} // namespace fuselens
