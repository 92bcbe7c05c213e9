// Converters from channels-last frameworks leave Transposes around nodes that would work in any layout. Pushing one
// Transpose past one node at a time can add more than it removes, or never end, so whole regions are moved instead.
//
// A region grows from a Transpose over the nodes that can take transposed inputs. Then its border is counted: a
// Transpose there may cancel, while any other value that enters or leaves needs a new one. The region is rewritten only
// if fewer Transposes are left, which guarantees a fixed point, and if those move no more elements.
//
// Example: in Transpose(Relu(Transpose(a)) + Transpose(b)), where the outer Transpose undoes the inner ones, the region
// is the Relu and the Add. All three Transposes cancel, and Relu(a) + b is left.
#include "core/fuse/match/relayout.h"

#include "core/model/operators/evaluation.h"
#include "core/model/operators/reduction.h"
#include "core/model/operators/shape_rules.h"

#include <algorithm>
#include <deque>
#include <set>

namespace fuselens {
namespace {

/// A larger region is transposed piece by piece.
constexpr std::size_t mostNodes = 64;
constexpr std::int64_t mostReaders = 32;
/// A larger constant is not worth a second copy.
constexpr std::int64_t largestConstant = 1 << 16;

/// An estimate of the number of elements, which takes each dynamic size to be 64.
double elementsIn(const Facts& facts) {
    return product(*facts.shape).magnitudeAt(64);
}

bool isIdentity(const Integers& permutation) {
    return std::ranges::is_sorted(permutation);
}

bool isSoftmax(const Node& node) {
    return node.is("Softmax") || node.is("LogSoftmax");
}

/// The node's axis, counted from the start.
std::int64_t axisOf(const Node& node, std::int64_t rank) {
    const std::int64_t axis = node.integer("axis", isSoftmax(node) ? -1 : 0);
    return axis < 0 ? axis + rank : axis;
}

bool hasKnownAxes(const Model& model, const Node& node, std::int64_t rank) {
    const Operator& op = model.operatorOf(node);
    if (op.has(trait::reduces)) // on an empty tensor, ONNX Runtime reads the axes in its own way
        return Reduction::of(model, node) && !mayBeEmpty(*model[node.input(0)].facts.shape);
    if (op.has(trait::worksAlongAxis)) // before opset 13, a Softmax takes in all later axes too
        return axisOf(node, rank) >= 0 && axisOf(node, rank) < rank && (!isSoftmax(node) || node.opset >= 13);
    if (node.is("Pad"))
        return !node.input(3) && std::ssize(listOf(model, node, "pads").value_or(Integers())) == 2 * rank;
    return node.is("Slice") && !cutsOfSlice(node, model.inputFacts(node)).value_or(Cuts()).empty();
}

/// The indexes of the inputs that would be transposed. Single numbers, axes and pads are not among them.
std::vector<std::size_t> dataInputs(const Model& model, const Node& node) {
    const bool isElementwise = model.operatorOf(node).has(trait::elementwise);
    std::vector<std::size_t> indexes;
    for (const auto [index, input] : std::views::enumerate(node.inputs))
        if (input &&
            (isElementwise ? model[input].facts.sizes().and_then(elementCount) != 1 : index == 0 || node.is("Concat")))
            indexes.push_back(index);
    return indexes;
}

bool keepsRank(const Model& model, const Node& node) {
    return !model.operatorOf(node).has(trait::reduces) || node.integer("keepdims", 1) != 0;
}

bool canTakeTransposed(const Model& model, const Node& node, std::size_t rank) {
    const bool isElementwise = model.operatorOf(node).has(trait::elementwise);
    if (node.opset < 7 || node.hasReferences() || node.outputs.empty() || !node.input(0) ||
        !(isElementwise || hasKnownAxes(model, node, static_cast<std::int64_t>(rank))))
        return false;
    const auto fits = [&](std::size_t index) {
        const Facts& facts = model[node.inputs[index]].facts;
        return facts.shape && (isElementwise ? facts.shape->size() <= rank : facts.shape->size() == rank) &&
               !facts.elements &&
               (!facts.constant || (facts.constant->isReadable() && facts.constant->count() > 0 &&
                                    facts.constant->count() <= largestConstant));
    };
    const auto isWhole = [&](ValueId id) {
        return id && model[id].facts.shape && (!keepsRank(model, node) || model[id].facts.shape->size() == rank);
    };
    const std::vector<std::size_t> data = dataInputs(model, node);
    return !data.empty() && std::ranges::all_of(data, fits) && std::ranges::all_of(node.outputs, isWhole);
}

/// The permutation that the output of a reduction without `keepdims` has, if its input has `order`.
Integers orderAfterReduction(const Model& model, const Node& node, const Integers& order) {
    const std::set<std::int64_t> gone = Reduction::of(model, node)->axes;
    Integers left;
    for (const std::int64_t axis : order)
        if (!gone.contains(axis))
            left.push_back(axis - std::ranges::distance(gone.begin(), gone.lower_bound(axis)));
    return left;
}

/// The extra time that the node takes in this order, as the elements that a Transpose moves in that time. ONNX
/// Runtime's Softmax moves its axis to the end and back, more slowly than Transpose does, except on tiny tensors.
double addedWork(const Node& node, const Integers& order, double elements) {
    const std::int64_t axis = axisOf(node, std::ssize(order));
    const double detour = elements * (elements <= 4096 ? 2 : 6);
    return isSoftmax(node) ? (order.back() == axis ? 0 : detour) - (axis + 1 == std::ssize(order) ? 0 : detour) : 0;
}

TensorPtr transposedConstant(const Model& model, const TensorPtr& tensor, const Integers& order) {
    Integers dims = tensor->dims;
    dims.insert(dims.begin(), order.size() - dims.size(), 1);
    const Facts input = Facts::of(tensor->reshaped(dims));
    return evaluate(model.operators()->named("Transpose"),
                    {.op = "Transpose", .attributes = {{"perm", order}}, .opset = 13}, {&input},
                    {tensor->type, permuted(*input.shape, order)});
}

/// Makes the node with its axes, pads or bounds adapted. `sketch` has the inputs transposed by `order`.
Operand makeOnTransposed(Rewrite& r, const Node& node, Sketch sketch, const Integers& order) {
    const Integers place = inverseOf(order);
    const Operator& op = r.model.operatorOf(node);
    std::vector<Attribute> lists;
    if (op.has(trait::worksAlongAxis))
        sketch.set({"axis", place[axisOf(node, std::ssize(order))]});
    if (op.has(trait::reduces)) {
        Integers axes = permuted(place, {std::from_range, Reduction::of(r.model, node).value().axes});
        std::ranges::sort(axes);
        lists.push_back({"axes", axes});
    }
    if (node.is("Pad")) {
        const Integers pads = *listOf(r.model, node, "pads");
        Integers reordered = permuted(pads, order);
        reordered.append_range(permuted(Integers(pads.begin() + std::ssize(order), pads.end()), order));
        lists.push_back({"pads", reordered});
    }
    if (!node.is("Slice"))
        return r.makeWithLists(std::move(sketch), lists);
    Cuts cuts;
    for (const auto& [axis, cut] : cutsOfSlice(node, r.model.inputFacts(node)).value())
        cuts[place[axis]] = cut;
    return r.sliced(sketch.inputs.front(), cuts);
}

/// The gain of a change: the Transposes that would go minus the new ones, in nodes and in elements.
struct Balance {
    int count = 0;
    double volume = 0;
    /// The removed Transpose with the lowest id.
    NodeId first;

    void remove(NodeId id, const Facts& facts) {
        first = first ? std::min(first, id) : id;
        add(-1, facts);
    }
    void add(int nodes, const Facts& facts) {
        count -= nodes;
        volume -= nodes * elementsIn(facts);
    }
};

/// A connected set of nodes that would all compute on tensors transposed by `permutation_`.
class Relayout {
public:
    /// The first region next to this Transpose that is worth transposing.
    static std::optional<Relayout> around(const Model& model, NodeId transpose) {
        const Node& node = model[transpose];
        const auto rank = node.input(0) ? model[node.input(0)].facts.rank() : std::nullopt;
        const auto own = rank ? permutationOf(node, *rank) : std::nullopt;
        if (!own || isIdentity(*own) || !node.output(0) || model[node.input(0)].facts.constant)
            return {};
        for (const Direction direction : {Direction::BothWays, Direction::AwayFromTranspose})
            for (const bool isExit : {true, false}) {
                Relayout region(model, isExit ? *own : inverseOf(*own), node.graph);
                const bool isWhole = region.grow(node, isExit, direction) && direction == Direction::BothWays;
                if (region.nodes_.empty() || region.feedsItself())
                    continue;
                const Balance balance = region.balance();
                if (balance.count <= 0 || balance.volume < 0)
                    continue;
                // Other Transposes on its border may find the same region. Only the first of them reports it.
                const Node& first = model[balance.first];
                const bool findsItToo =
                    region.permOf(&first) ==
                    (region.isInside(first.input(0)) ? region.permutation_ : inverseOf(region.permutation_));
                if (isWhole && balance.first != transpose && findsItToo)
                    return {};
                return region;
            }
        return {};
    }

    /// Replaces each node of the region.
    void apply(Rewrite& r) const;

private:
    enum class Direction { BothWays, AwayFromTranspose };
    class Builder;

    Relayout(const Model& model, Integers permutation, GraphId graph)
        : model_(model), permutation_(std::move(permutation)), graph_(graph) {}

    bool isInside(ValueId value) const { return nodes_.contains(model_[value].producer); }

    /// The permutation of a Transpose in the region's graph and of its rank. Nothing for any other node.
    std::optional<Integers> permOf(const Node* node) const {
        const bool fits = node && node->is("Transpose") && node->graph == graph_ && !node->hasReferences() &&
                          node->output(0) && node->input(0) &&
                          model_[node->input(0)].facts.rank() == std::ssize(permutation_);
        return fits ? permutationOf(*node, permutation_.size()) : std::nullopt;
    }

    /// The inputs of the node that would be transposed.
    std::vector<ValueId> dataOf(const Node& node) const {
        return {std::from_range, dataInputs(model_, node) |
                                     std::views::transform([&](std::size_t index) { return node.inputs[index]; })};
    }

    /// Whether anything needs the value untransposed, besides the region and, if `exceptTransposes`, Transposes.
    bool isNeededOutside(ValueId value, bool exceptTransposes) const {
        return model_[value].outputCount > 0 || model_.hasMoreUsesThan(value, mostReaders) ||
               std::ranges::any_of(model_.usesOf(value), [&](Use use) {
                   return nodes_.contains(use.node)
                              ? !std::ranges::contains(dataInputs(model_, model_[use.node]), use.input)
                              : !exceptTransposes || !permOf(&model_[use.node]);
               });
    }

    /// Adds nodes breadth first, from the input of the Transpose if `isExit`, and else from its output. Returns false
    /// if the region reached its size limit.
    bool grow(const Node& transpose, bool isExit, Direction direction) {
        const bool goesUp = isExit || direction == Direction::BothWays;
        const bool goesDown = !isExit || direction == Direction::BothWays;
        std::deque<ValueId> values{isExit ? transpose.input(0) : transpose.output(0)};
        const auto take = [&](NodeId id) {
            if (nodes_.size() == mostNodes || nodes_.contains(id) || model_[id].graph != graph_ ||
                !canTakeTransposed(model_, model_[id], permutation_.size()))
                return;
            nodes_.insert(id);
            values.append_range(dataOf(model_[id]));
            if (keepsRank(model_, model_[id]))
                values.append_range(model_[id].outputs);
        };
        for (; !values.empty(); values.pop_front()) {
            const ValueId id = values.front();
            const Value& value = model_[id];
            if (value.facts.constant || value.facts.rank() != std::ssize(permutation_))
                continue;
            const Node* producer = model_.producerOf(id);
            if (goesUp && producer && keepsRank(model_, *producer))
                take(value.producer);
            if (!goesDown || !(isInside(id) || permOf(producer)) || model_.hasMoreUsesThan(id, mostReaders))
                continue;
            // The order of uses depends on the history of edits, and the region must not.
            for (const NodeId reader : std::set(std::from_range, model_.usesOf(id) | std::views::transform(&Use::node)))
                take(reader);
        }
        return nodes_.size() < mostNodes;
    }

    Balance balance() const {
        Balance balance;
        std::set<ValueId> entries;
        for (const NodeId id : nodes_) {
            const Node& node = model_[id];
            entries.insert_range(dataOf(node));
            balance.volume -= addedWork(node, permutation_, elementsIn(model_[node.outputs.front()].facts));
            if (!keepsRank(model_, node)) {
                balance.add(isIdentity(orderAfterReduction(model_, node, permutation_)) ? 0 : 1,
                            model_[node.outputs.front()].facts);
                continue;
            }
            for (const ValueId output : node.outputs) {
                if (isNeededOutside(output, true))
                    balance.add(1, model_[output].facts);
                if (const NodeId exit = exitOf(output))
                    balance.remove(exit, model_[output].facts);
            }
        }
        for (const ValueId entry : entries) {
            const Facts& facts = model_[entry].facts;
            const auto perm = permOf(model_.producerOf(entry));
            if (isInside(entry) || facts.constant)
                continue;
            if (perm && !isNeededOutside(entry, false))
                balance.remove(model_[entry].producer, facts);
            if (!perm || !isIdentity(permuted(*perm, permutation_)))
                balance.add(facts.rank() == std::ssize(permutation_) ? 1 : 2, facts);
        }
        return balance;
    }

    /// The Transpose of the value that gives just what the transposed node would, or none.
    NodeId exitOf(ValueId value) const {
        NodeId exit;
        if (!model_.hasMoreUsesThan(value, mostReaders))
            for (const Use use : model_.usesOf(value))
                if (permOf(&model_[use.node]) == permutation_)
                    exit = exit ? std::min(exit, use.node) : use.node;
        return exit;
    }

    /// Whether a value leaves the region and comes straight back, as through a Transpose, which would be counted twice.
    bool feedsItself() const {
        return std::ranges::any_of(nodes_, [&](NodeId id) {
            return std::ranges::any_of(dataOf(model_[id]), [&](ValueId input) {
                const Node* producer = model_.producerOf(input);
                return (permOf(producer) && isInside(producer->input(0))) ||
                       (isInside(input) && !keepsRank(model_, *producer));
            });
        });
    }

    const Model& model_;
    /// Each new value of the region is the old one transposed by this.
    Integers permutation_;
    GraphId graph_;
    std::set<NodeId> nodes_;
};

class Relayout::Builder {
public:
    Builder(const Relayout& region, Rewrite& r)
        : region_(region), r_(r), model_(r.model), order_(region.permutation_) {}

    /// Makes the transposed node, after its producers in the region.
    void make(NodeId id) {
        if (!made_.insert(id).second)
            return;
        const Node& node = model_[id];
        Sketch sketch = Sketch::of(node);
        for (const std::size_t index : dataInputs(model_, node))
            sketch.inputs[index] = transposedValue(node.inputs[index]);
        transposed_[node.outputs.front()] = makeOnTransposed(r_, node, std::move(sketch), order_);
        for (const auto [index, output] : std::views::enumerate(node.outputs) | std::views::drop(1))
            transposed_[output] =
                r_.output(index, {model_[output].facts.type, permuted(*model_[output].facts.shape, order_)});
        if (keepsRank(model_, node)) {
            for (const ValueId output : node.outputs)
                serveReaders(output);
            return;
        }
        const Integers back = inverseOf(orderAfterReduction(model_, node, order_));
        r_.redefine(node.outputs.front(), transposed(transposed_[node.outputs.front()], back));
    }

private:
    Operand transposed(const Operand& x, const Integers& permutation) {
        return isIdentity(permutation) ? x : r_.transposed(x, permutation);
    }

    Operand transposedValue(ValueId value) {
        if (region_.isInside(value))
            make(model_[value].producer);
        else if (!transposed_.contains(value))
            transposed_[value] = entry(value);
        return transposed_.at(value);
    }

    Operand entry(ValueId value) {
        const Facts& facts = model_[value].facts;
        if (facts.constant)
            return r_.constant(transposedConstant(model_, facts.constant, order_));
        if (const auto perm = region_.permOf(model_.producerOf(value))) {
            r_.premises.push_back(model_[value].producer);
            return transposed(model_.producerOf(value)->input(0), permuted(*perm, order_));
        }
        Shape shape = *facts.shape;
        shape.insert(shape.begin(), order_.size() - shape.size(), 1);
        return transposed(r_.reshaped(value, shape), order_);
    }

    void serveReaders(ValueId value) {
        const Operand now = transposed_.at(value);
        const NodeId exit = region_.exitOf(value);
        if (exit)
            r_.redefine(model_[exit].output(0), now);
        if (region_.isNeededOutside(value, true)) {
            r_.redefine(value, transposed(now, inverseOf(order_)));
            return;
        }
        for (const NodeId reader : std::set(std::from_range, model_.usesOf(value) | std::views::transform(&Use::node)))
            if (const auto perm = region_.permOf(&model_[reader]); perm && reader != exit)
                r_.redefine(model_[reader].output(0), r_.transposed(now, permuted(inverseOf(order_), *perm)));
    }

    const Relayout& region_;
    Rewrite& r_;
    const Model& model_;
    const Integers& order_;
    std::set<NodeId> made_;
    std::map<ValueId, Operand> transposed_;
};

void Relayout::apply(Rewrite& r) const {
    for (Builder builder(*this, r); const NodeId id : nodes_)
        builder.make(id);
}

} // namespace

bool canRemoveTransposesAround(const Model& model, NodeId transpose) {
    return Relayout::around(model, transpose).has_value();
}

void removeTransposesAround(Rewrite& r) {
    Relayout::around(r.model, r.model[r.result].producer)->apply(r);
}

} // namespace fuselens
