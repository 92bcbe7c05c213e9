#pragma once

#include "core/edits/sizes/doubt.h"
#include "core/edits/sizes/element_counts.h"
#include "core/model/operators/formula.h"

namespace fuselens {

/// A node that has a size baked in, written for any size.
struct SizeRepair {
    /// Its inputs are the node's, and then the `sources`.
    Definition definition;
    /// The values that it reads sizes from.
    std::vector<ValueId> sources;
    std::vector<Facts> results;
    /// Whether it takes an input to be the same for all samples, which only a run can show.
    bool isGuess = false;
};

/// Repairs one node. What the graph proves is done at once. Where a constant may be meant in several ways, it follows
/// the user's answer and notes a doubt.
class SizeRepairer {
public:
    /// What is known of the model so far. `old` and `now` differ in their facts.
    struct Context {
        const Model& old;
        const Model& now;
        DynamicAxes& dynamicAxes;
        const ElementCounts& counts;
        /// For each open size of the model's inputs, one that has it.
        std::vector<ValueId> inputs;
    };

    SizeRepairer(const Context& context, const Node& node, std::optional<Meaning> answer);

    /// Nothing if the node needs no repair, or none is known.
    std::optional<SizeRepair> run();

    /// After `run`. Its finding begins with a verb, and it has no node yet.
    std::optional<SizeDoubt> doubt;

private:
    using Effects = std::map<Meaning, std::string>;

    // size_repair.cpp
    static std::vector<ValueId> sourcesFor(const Context& context, const Node& node);
    Shape oldShape(std::size_t input) const { return shapeIn(old_, node_.input(input)); }
    Shape newShape(std::size_t input) const { return shapeIn(now_, node_.input(input)); }
    bool isDynamic(std::size_t input, std::size_t axis) const;
    /// The old size of an axis that has grown by more than a batch, or 0.
    std::int64_t oldLength(std::size_t input, std::size_t axis) const;
    /// Notes a doubt, and gives the answer to it. Without one, that is the first of the `effects`, so that the nodes
    /// after this one are looked at too. Keeping the constant is always possible.
    Meaning ask(const std::string& finding, Effects effects = {});
    ValueId placeOf(ValueId source) const;
    /// As a product of sizes of the first input and of the model's. None if it is no such thing.
    ValueId sizeAtRunTime(Dim size);
    ValueId countAtRunTime(const ElementCount& count);
    /// The size of an axis of the first input, times `number` over the old size.
    ValueId inProportion(std::size_t axis, std::int64_t number);
    void setList(const char* name, const Integers& list);

    // targets.cpp: nodes that state the shape of their result
    void reshape();
    void reshapeTo(const DynamicAxes::Reshaped& wanted);
    void expand();
    void resize();
    void squeeze();
    bool meetsAnotherTensor(std::int64_t oldSize) const;

    // positions.cpp: nodes that name places along an axis
    void slice();
    void gather();
    void split();
    void pad();
    void convolution();
    void topK();
    void pool();
    void otherPositions();
    void integerInputs(bool hasLength);

    // operands.cpp: inputs that must have the size of another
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
    /// The node as it is being rewritten. Its inputs are places.
    Node step_;
    bool isChanged_ = false;
    bool isGuess_ = false;
    std::optional<Shape> resultShape_;
};

} // namespace fuselens
