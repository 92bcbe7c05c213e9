#include "core/fuse/match/relayout.h"

#include "core/fuse/match/transposed_node.h"

#include <algorithm>
#include <deque>

namespace fuselens {
namespace {

/// A larger region is turned piece by piece.
constexpr std::size_t mostNodes = 64;
constexpr std::int64_t mostReaders = 32;

double volumeOf(const Facts& facts) {
    return product(*facts.shape).magnitudeAt(64);
}

bool isIdentity(const Integers& permutation) {
    return std::ranges::is_sorted(permutation);
}

} // namespace

/// The Transposes that would go, less those that would come.
struct Relayout::Balance {
    int count = 0;
    double volume = 0;
    /// Of those that would go.
    NodeId first;

    void remove(NodeId id, const Facts& facts) {
        first = first ? std::min(first, id) : id;
        add(-1, facts);
    }
    void add(int nodes, const Facts& facts) {
        count -= nodes;
        volume -= nodes * volumeOf(facts);
    }
};

bool Relayout::canTurn(const Node& node) const {
    return node.graph == graph_ && TransposedNode::isPossible(*model_, node, permutation_.size());
}

std::optional<Integers> Relayout::turnOf(const Node* node) const {
    const bool fits = node && node->is("Transpose") && node->graph == graph_ && !node->hasReferences() &&
                      node->output(0) && node->input(0) &&
                      (*model_)[node->input(0)].facts.rank() == std::ssize(permutation_);
    return fits ? permutationOf(*node, permutation_.size()) : std::nullopt;
}

std::vector<ValueId> Relayout::dataOf(const Node& node) const {
    return {std::from_range, TransposedNode::dataInputs(*model_, node) |
                                 std::views::transform([&](std::size_t index) { return node.inputs[index]; })};
}

bool Relayout::isNeededOutside(ValueId value, bool exceptTransposes) const {
    const Model& model = *model_;
    return model[value].outputCount > 0 || model.hasMoreUsesThan(value, mostReaders) ||
           std::ranges::any_of(model.usesOf(value), [&](Use use) {
               return nodes_.contains(use.node)
                          ? !std::ranges::contains(TransposedNode::dataInputs(model, model[use.node]), use.input)
                          : !exceptTransposes || !turnOf(&model[use.node]);
           });
}

bool Relayout::grow(const Node& transpose, bool isExit, DynamicAxes dynamicAxes) {
    const Model& model = *model_;
    const bool goesUp = isExit || dynamicAxes == DynamicAxes::BothWays;
    const bool goesDown = !isExit || dynamicAxes == DynamicAxes::BothWays;
    std::deque<ValueId> values{isExit ? transpose.input(0) : transpose.output(0)};
    const auto take = [&](NodeId id) {
        if (nodes_.size() == mostNodes || nodes_.contains(id) || !canTurn(model[id]))
            return;
        nodes_.insert(id);
        values.append_range(dataOf(model[id]));
        if (TransposedNode::keepsRank(model, model[id]))
            values.append_range(model[id].outputs);
    };
    for (; !values.empty(); values.pop_front()) {
        const ValueId id = values.front();
        const Value& value = model[id];
        if (value.facts.constant || value.facts.rank() != std::ssize(permutation_))
            continue;
        const Node* producer = model.producerOf(id);
        if (goesUp && producer && TransposedNode::keepsRank(model, *producer))
            take(value.producer);
        if (!goesDown || !(isInside(id) || turnOf(producer)) || model.hasMoreUsesThan(id, mostReaders))
            continue;
        // The order of uses depends on the history, and the region must not.
        for (const NodeId reader : std::set(std::from_range, model.usesOf(id) | std::views::transform(&Use::node)))
            take(reader);
    }
    return nodes_.size() < mostNodes;
}

Relayout::Balance Relayout::balance() const {
    const Model& model = *model_;
    Balance balance;
    std::set<ValueId> entries;
    for (const NodeId id : nodes_) {
        const Node& node = model[id];
        entries.insert_range(dataOf(node));
        balance.volume -= TransposedNode::addedWork(node, permutation_, volumeOf(model[node.outputs.front()].facts));
        if (!TransposedNode::keepsRank(model, node)) {
            balance.add(isIdentity(TransposedNode::orderAfterReduction(model, node, permutation_)) ? 0 : 1,
                        model[node.outputs.front()].facts);
            continue;
        }
        for (const ValueId output : node.outputs) {
            if (isNeededOutside(output, true))
                balance.add(1, model[output].facts);
            if (const NodeId exit = exitOf(output))
                balance.remove(exit, model[output].facts);
        }
    }
    for (const ValueId entry : entries) {
        const Facts& facts = model[entry].facts;
        const auto turn = turnOf(model.producerOf(entry));
        if (isInside(entry) || facts.constant)
            continue;
        if (turn && !isNeededOutside(entry, false))
            balance.remove(model[entry].producer, facts);
        if (!turn || !isIdentity(permuted(*turn, permutation_)))
            balance.add(facts.rank() == std::ssize(permutation_) ? 1 : 2, facts);
    }
    return balance;
}

NodeId Relayout::exitOf(ValueId value) const {
    NodeId exit;
    if (!model_->hasMoreUsesThan(value, mostReaders))
        for (const Use use : model_->usesOf(value))
            if (turnOf(&(*model_)[use.node]) == permutation_)
                exit = exit ? std::min(exit, use.node) : use.node;
    return exit;
}

/// A Transpose from the region straight back into it would be counted twice.
bool Relayout::feedsItself() const {
    return std::ranges::any_of(nodes_, [&](NodeId id) {
        return std::ranges::any_of(dataOf((*model_)[id]), [&](ValueId input) {
            const Node* producer = model_->producerOf(input);
            return (turnOf(producer) && isInside(producer->input(0))) ||
                   (isInside(input) && !TransposedNode::keepsRank(*model_, *producer));
        });
    });
}

std::optional<Relayout> Relayout::around(const Model& model, NodeId transpose) {
    const Node& node = model[transpose];
    const auto rank = node.input(0) ? model[node.input(0)].facts.rank() : std::nullopt;
    const auto own = rank ? permutationOf(node, *rank) : std::nullopt;
    if (!own || isIdentity(*own) || !node.output(0) || model[node.input(0)].facts.constant)
        return {};
    for (const DynamicAxes dynamicAxes : {DynamicAxes::BothWays, DynamicAxes::AwayFromTranspose})
        for (const bool isExit : {true, false}) {
            Relayout region(model, isExit ? *own : inverseOf(*own), node.graph);
            const bool isWhole = region.grow(node, isExit, dynamicAxes) && dynamicAxes == DynamicAxes::BothWays;
            if (region.nodes_.empty() || region.feedsItself())
                continue;
            const Balance balance = region.balance();
            if (balance.count <= 0 || balance.volume < 0)
                continue;
            // The others find the same region, if they turn it the same way.
            const Node& first = model[balance.first];
            const bool findsItToo =
                region.turnOf(&first) ==
                (region.isInside(first.input(0)) ? region.permutation_ : inverseOf(region.permutation_));
            if (isWhole && balance.first != transpose && findsItToo)
                return {};
            return region;
        }
    return {};
}

class Relayout::Builder {
public:
    Builder(const Relayout& region, Rewrite& r)
        : region_(region), r_(r), model_(r.model), order_(region.permutation_) {}

    /// Its recursion ends with the region.
    void make(NodeId id) {
        if (!made_.insert(id).second)
            return;
        const Node& node = model_[id];
        Sketch sketch = Sketch::of(node);
        for (const std::size_t index : TransposedNode::dataInputs(model_, node))
            sketch.inputs[index] = turned(node.inputs[index]);
        turned_[node.outputs.front()] = TransposedNode::make(r_, node, std::move(sketch), order_);
        for (const auto [index, output] : std::views::enumerate(node.outputs) | std::views::drop(1))
            turned_[output] =
                r_.output(index, {model_[output].facts.type, permuted(*model_[output].facts.shape, order_)});
        if (TransposedNode::keepsRank(model_, node)) {
            for (const ValueId output : node.outputs)
                serveReaders(output);
            return;
        }
        const Integers back = inverseOf(TransposedNode::orderAfterReduction(model_, node, order_));
        r_.redefine(node.outputs.front(), transposed(turned_[node.outputs.front()], back));
    }

private:
    Operand transposed(const Operand& x, const Integers& permutation) {
        return isIdentity(permutation) ? x : r_.make("Transpose", {x}, {{"perm", permutation}});
    }

    Operand turned(ValueId value) {
        if (region_.isInside(value))
            make(model_[value].producer);
        else if (!turned_.contains(value))
            turned_[value] = entry(value);
        return turned_.at(value);
    }

    Operand entry(ValueId value) {
        const Facts& facts = model_[value].facts;
        if (facts.constant)
            return r_.constant(TransposedNode::constant(model_, facts.constant, order_));
        if (const auto turn = region_.turnOf(model_.producerOf(value))) {
            r_.premises.push_back(model_[value].producer);
            return transposed(model_.producerOf(value)->input(0), permuted(*turn, order_));
        }
        Shape shape = *facts.shape;
        shape.insert(shape.begin(), order_.size() - shape.size(), 1);
        return transposed(r_.reshaped(value, shape), order_);
    }

    void serveReaders(ValueId value) {
        const Operand now = turned_.at(value);
        const NodeId exit = region_.exitOf(value);
        if (exit)
            r_.redefine(model_[exit].output(0), now);
        if (region_.isNeededOutside(value, true)) {
            r_.redefine(value, transposed(now, inverseOf(order_)));
            return;
        }
        for (const NodeId reader : std::set(std::from_range, model_.usesOf(value) | std::views::transform(&Use::node)))
            if (const auto turn = region_.turnOf(&model_[reader]); turn && reader != exit)
                r_.redefine(model_[reader].output(0),
                            r_.make("Transpose", {now}, {{"perm", permuted(inverseOf(order_), *turn)}}));
    }

    const Relayout& region_;
    Rewrite& r_;
    const Model& model_;
    const Integers& order_;
    std::set<NodeId> made_;
    std::map<ValueId, Operand> turned_;
};

void Relayout::apply(Rewrite& r) const {
    for (Builder builder(*this, r); const NodeId id : nodes_)
        builder.make(id);
}

} // namespace fuselens
