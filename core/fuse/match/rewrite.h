#pragma once

#include "core/fuse/match/site.h"
#include "core/model/operators/shape_rules.h"
#include "core/model/targets/target.h"
#include "core/model/transaction/patch.h"

namespace fuselens {

/// An input of a new node: a matched value, or something that the replacement has made. A handle that is not bound
/// stands for an omitted input, and so does `Operand()`.
using Operand = std::variant<ValueId, Pattern, Patch::New>;

/// A node that a replacement is about to make.
struct Sketch {
    Node node;
    std::vector<Operand> inputs;
    /// How many outputs it will have, on which the shape of the first may depend.
    std::size_t results = 1;

    /// Like a node of the model, under its name.
    static Sketch of(const Node& node);

    /// In place of any attribute of its name.
    void set(Attribute attribute);
};

/// Collects what a fusion's replacement makes into a patch.
class Rewrite : public Site {
public:
    Rewrite(const Site& site, const Target& target) : Site(site), target(target) {}

    const Target& target;
    /// Nodes outside the pattern that the replacement relies on. A check runs them too.
    std::vector<NodeId> premises;
    /// Inputs of the model that it assumes to be all ones.
    std::vector<ValueId> ones;

    /// The standard opset that new nodes may rely on. In a function, that is the lower of its own and the model's.
    int opset() const;
    Facts factsOf(const Operand& operand) const;

    /// A node, and its first output. `op` is as in ONNX text: "Add", "com.microsoft.BiasGelu".
    Operand make(const std::string& op, const std::vector<Operand>& inputs, std::vector<Attribute> attributes = {});
    /// The same for a node that names its operator and attributes, and perhaps an opset that it needs.
    Operand makeNode(Node node, const std::vector<Operand>& inputs, std::size_t results = 1);
    /// The same with `lists`, such as axes. Each becomes an attribute or a constant input, as the opset wants it.
    Operand makeWithLists(Sketch sketch, const std::vector<Attribute>& lists);
    Operand constant(const TensorPtr& tensor);
    /// A constant int64 vector.
    Operand ints(const Integers& integers) { return constant(Tensor::of(integers)); }
    Operand transposed(const Operand& x, const Integers& perm) { return make("Transpose", {x}, {{"perm", perm}}); }
    /// Output `index` of the node made last takes the place of `matched`, if anything outside the match reads that.
    void replaceIfRead(std::size_t index, const Operand& matched);
    /// The same, whether anything reads it or not.
    void replaceWithOutput(std::size_t index, ValueId matched);
    /// Says that a result has the shape of a matched value, where inference would give it symbols of its own.
    Operand shapedLike(const Operand& made, const Pattern& matched);
    /// A further output of the node made last.
    Operand output(std::size_t index, Facts facts);
    /// A result that the replacement has made takes the place of another value than the pattern's.
    void redefine(ValueId old, const Operand& value);
    /// A node stays, and gets another input or none.
    void rewire(Use use, const Operand& to) { patch_.moves.push_back({use, resolve(to)}); }
    /// For a replacement that changes no computation at all.
    Operand needingNoCheck(const Operand& value);
    /// The whole replacement: a body of the site takes its place.
    Operand inlined(GraphId body);

    // These make as few nodes as will do, which may be none.
    Operand cast(const Operand& x, ElementType type);
    /// All but one of the open sizes must be among those of `x`.
    Operand reshaped(const Operand& x, const Shape& shape);
    Operand sliced(const Operand& x, const Cuts& cuts);
    Operand arranged(const Operand& x, const Arrangement& arrangement);
    /// The view's source in this shape.
    Operand sourceOf(const View& view, const Shape& shape);
    /// An int64 vector of these sizes, read off the shapes of `sources`. Nothing if those do not have them.
    std::optional<Operand> sizes(const Shape& shape, const std::vector<Operand>& sources);

    /// Shape and Size nodes that read `matched` read `sameShape` instead, so that they do not keep `inner` alive.
    void moveShapeReaders(const Pattern& inner, const Operand& sameShape);
    /// Shape nodes that would keep any replaced node alive get their sizes from earlier values instead.
    void rebuildShapeReaders() { rebuildsShapeReaders_ = true; }

    /// Ends the replacement: `value` takes the place of the pattern's. With `Operand()`, nothing does.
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
