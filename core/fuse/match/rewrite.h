// The builder with which a fusion's replacement makes nodes and constants. It yields a Patch, and changes no model.
#pragma once

#include "core/fuse/match/site.h"
#include "core/model/operators/shape_rules.h"
#include "core/model/targets/target.h"
#include "core/model/transaction/patch.h"

namespace fuselens {

/// An input of a new node: a matched value, or something that the replacement has made. A handle that is not bound
/// stands for an omitted input, and so does `Operand()`.
using Operand = std::variant<ValueId, Pattern, Patch::New>;

/// A node that a replacement is about to make, with its inputs.
struct Sketch {
    Node node;
    std::vector<Operand> inputs;
    /// How many outputs it will have, on which the shape of the first may depend.
    std::size_t results = 1;

    /// A copy of a node of the model, with its name.
    static Sketch of(const Node& node);

    /// Replaces any attribute of the same name.
    void set(Attribute attribute);
};

class Rewrite : public Site {
public:
    Rewrite(const Site& site, const Target& target) : Site(site), target(target) {}

    const Target& target;
    /// Nodes outside the pattern that the replacement relies on. The numerical check of the match runs them too.
    std::vector<NodeId> premises;
    /// Inputs of the model that the replacement assumes to be all ones.
    std::vector<ValueId> ones;
    /// The name of a form that the replacement has and that a target may be slow on. New operators need not be named.
    std::string form;

    /// The standard opset that new nodes may rely on. In a function, that is the lower of its own and the model's.
    int opset() const;
    Facts factsOf(const Operand& operand) const;

    /// Adds a node, and returns its first output. `op` is as in ONNX text: "Add", "com.microsoft.BiasGelu".
    Operand make(const std::string& op, const std::vector<Operand>& inputs, std::vector<Attribute> attributes = {});
    /// Like `make`, for a `node` that has its operator and attributes, and perhaps an opset that it needs.
    Operand makeNode(Node node, const std::vector<Operand>& inputs, std::size_t results = 1);
    /// Like `make`. Each of the `lists`, such as axes, becomes an attribute or a constant input, as the opset wants.
    Operand makeWithLists(Sketch sketch, const std::vector<Attribute>& lists);
    Operand constant(const TensorPtr& tensor);
    /// A constant int64 vector.
    Operand ints(const Integers& integers) { return constant(Tensor::of(integers)); }
    Operand transposed(const Operand& x, const Integers& perm) { return make("Transpose", {x}, {{"perm", perm}}); }
    /// Output `index` of the last new node replaces `matched`, if anything outside the match reads that.
    void replaceIfRead(std::size_t index, const Operand& matched);
    /// Output `index` of the last new node replaces `matched`, whether anything reads that or not.
    void replaceWithOutput(std::size_t index, ValueId matched);
    /// Declares that a new value has the shape of a matched one, where inference would give it unrelated symbols.
    Operand shapedLike(const Operand& made, const Pattern& matched);
    /// Adds a further output to the last new node.
    Operand output(std::size_t index, Facts facts);
    /// Lets the output of a new node replace `old`, which is not the pattern's value.
    void redefine(ValueId old, const Operand& value);
    /// Gives an existing node another input, or none.
    void rewire(Use use, const Operand& to) { patch_.moves.push_back({use, resolve(to)}); }
    /// Marks a replacement that changes no computation, so that no numerical check is run. Returns `value`.
    Operand needingNoCheck(const Operand& value);
    /// The whole replacement: a subgraph of the matched node, such as the branch of an If, takes its place.
    Operand inlined(GraphId body);

    // These add as few nodes as possible, which may be none.
    Operand cast(const Operand& x, ElementType type);
    /// All but one of the dynamic sizes in `shape` must follow from those of `x`.
    Operand reshaped(const Operand& x, const Shape& shape);
    Operand sliced(const Operand& x, const Cuts& cuts);
    Operand arranged(const Operand& x, const Arrangement& arrangement);
    /// The view's source, reshaped to `shape`. The view's nodes become premises.
    Operand sourceOf(const View& view, const Shape& shape);
    /// An int64 vector of these sizes, read off the shapes of `sources`. Nothing if those do not have them.
    std::optional<Operand> sizes(const Shape& shape, const std::vector<Operand>& sources);

    /// Shape and Size nodes that read `inner` read `sameShape` instead, so that they do not keep `inner` alive.
    void moveShapeReaders(const Pattern& inner, const Operand& sameShape);
    /// Shape nodes that would keep any replaced node alive get their sizes from earlier values instead.
    void rebuildShapeReaders() { rebuildsShapeReaders_ = true; }

    /// Ends the replacement: `value` replaces the pattern's value. With `Operand()`, that value stays.
    Patch finish(std::string fusion, const Operand& value);

private:
    Patch::Operand resolve(const Operand& operand) const;
    void redirectShapeReaders();

    Patch patch_;
    bool rebuildsShapeReaders_ = false;
};

/// What is known of the inputs of one of a patch's nodes. An omitted one is null.
std::vector<const Facts*> inputFacts(const Model& model, const Patch& patch, const Patch::NewNode& node);

} // namespace fuselens
