#include "core/verify/experiment.h"

#include "core/io/extract.h"
#include "core/verify/model_inputs.h"
#include "core/verify/random.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>
#include <utility>

namespace fuselens {
namespace {

/// The nodes that give `outputs`, producers first: those in `within`, and the shape arithmetic that they read.
std::vector<NodeId> nodesGiving(const Model& model, const std::vector<ValueId>& outputs,
                                const std::unordered_set<NodeId>& within) {
    const GraphId graph = model[outputs.front()].graph;
    std::vector<NodeId> order;
    std::unordered_set<NodeId> seen;
    std::vector<std::pair<NodeId, std::size_t>> stack;
    const auto enter = [&](ValueId id) {
        const NodeId producer = id && !model[id].stored ? model[id].producer : NodeId();
        if (producer && (within.contains(producer) || model[id].facts.elements) && model[id].graph == graph &&
            model[producer].bodies().empty() && seen.insert(producer).second)
            stack.emplace_back(producer, 0);
    };
    for (const ValueId output : outputs)
        for (enter(output); !stack.empty();)
            if (const auto [node, next] = stack.back(); next < model[node].inputs.size()) {
                ++stack.back().second;
                enter(model[node].inputs[next]);
            } else {
                order.push_back(node);
                stack.pop_back();
            }
    return order;
}

/// With an Identity in place of a forward, so that both sides give the same value.
Patch spelledOut(const Model& model, Patch patch) {
    if (const auto forward = std::exchange(patch.forward, {})) {
        patch.nodes.push_back({{.op = "Identity", .opset = model[model[patch.site].graph].opset},
                               {forward->to},
                               {Patch::New{patch.values.size()}}});
        patch.values.push_back({.redefines = forward->from});
    }
    return patch;
}

} // namespace

Experiment::Experiment(const Model& model, const Match& match) {
    const Patch patch = spelledOut(model, match.patch);
    Model changed = model;
    std::unordered_set<NodeId> within(std::from_range, match.nodes);
    within.insert_range(match.premises);
    within.insert_range(applyPatch(changed, patch).added);

    std::vector<ValueId> outputs;
    for (const Patch::NewValue& value : patch.values)
        if (value.redefines)
            outputs.push_back(value.redefines);
    for (const Patch::Move& move : patch.moves) {
        within.insert(move.use.node);
        outputs.push_back(model[move.use.node].outputs.front());
    }
    const auto oldNodes = nodesGiving(model, outputs, within);
    const auto newNodes = nodesGiving(changed, outputs, within);

    std::vector<ValueId> fed = boundaryOf(model, oldNodes);
    for (const ValueId id : boundaryOf(changed, newNodes))
        if (!std::ranges::contains(fed, id))
            fed.push_back(id);
    std::erase_if(fed, [&](ValueId id) { return changed[id].facts.integers().has_value(); });
    for (const ValueId id : fed) {
        const bool isIndex = id.index < model.valueIdLimit() && isShapeType(model[id].facts.type) && !model[id].stored;
        inputs_.push_back({changed[id].facts, isIndex ? rowsIndexedBy(model, id).value_or(2) : 2});
    }

    // The changed revision still holds the removed nodes, and it has the new constants too.
    before = Runnable::inMemory(extract(changed, oldNodes, fed, outputs));
    after = Runnable::inMemory(extract(changed, newNodes, fed, outputs));
    chooseScales(model, oldNodes);
    alignSizes(model, oldNodes);
}

void Experiment::chooseScales(const Model& model, const std::vector<NodeId>& nodes) {
    std::vector<double> epsilons;
    for (const NodeId id : nodes) {
        if (const auto* epsilon = model[id].find<float>("epsilon"))
            epsilons.push_back(*epsilon);
        for (const ValueId input : model[id].inputs) {
            const Facts facts = input ? model[input].facts : Facts();
            if (roundingOf(facts.type) > roundingOf(coarsest))
                coarsest = facts.type;
            if (model[id].is("Add") && isFloating(facts.type) && facts.number() >= 0 && facts.number() < 0.1)
                epsilons.push_back(*facts.number());
        }
    }
    // Squares underflow early in float16.
    const double smallest = coarsest == ElementType::Float16 ? 4e-3 : 1e-9;
    for (const double epsilon : epsilons)
        spreads.insert(std::max(std::sqrt(epsilon), smallest));
}

/// A mask often has sizes that inference cannot relate to those of the scores that it is added to.
void Experiment::alignSizes(const Model& model, const std::vector<NodeId>& nodes) {
    std::unordered_set<ValueId> inner;
    for (const NodeId id : nodes) {
        const Node& node = model[id];
        const auto lead = std::ranges::find_if(node.inputs, [&](ValueId input) { return inner.contains(input); });
        if (node.is("MatMul") || lead != node.inputs.end())
            inner.insert_range(node.outputs);
        if (lead == node.inputs.end() || !(node.is("Add") || node.is("Where")))
            continue;
        const Shape wanted = model[*lead].facts.shape.value_or(Shape());
        for (const ValueId other : node.inputs)
            for (const auto& [own, size] : std::views::zip(
                     model[other].facts.shape.value_or(Shape()) | std::views::reverse, wanted | std::views::reverse))
                if (!own.value() && own != size && size != 1)
                    aliases_.try_emplace(own.hash(), aliases_.contains(size.hash()) ? aliases_[size.hash()] : size);
        for (const auto& [own, size] :
             std::views::zip(model[node.outputs.front()].facts.shape.value_or(Shape()) | std::views::reverse,
                             wanted | std::views::reverse))
            if (!own.value() && own != size && size != 1)
                aliases_.try_emplace(own.hash(), size);
    }
}

std::vector<Integers> Experiment::sizes(std::int64_t commonSize) const {
    std::map<std::uint64_t, std::int64_t> chosen;
    const auto sizeOf = [&](std::uint64_t symbol) {
        constexpr std::array primes{2, 3, 5, 7, 11, 13};
        return chosen.try_emplace(symbol, commonSize > 0 ? commonSize : primes.at(chosen.size() % primes.size()))
            .first->second;
    };
    // A value of unknown rank gets the shape of the widest constant, under one more axis.
    Integers guess{8};
    for (const Input& input : inputs_)
        if (input.facts.constant && input.facts.constant->count() > 1)
            guess = input.facts.constant->dims;
    guess.insert(guess.begin(), 3);

    std::vector<Integers> all;
    for (const Input& input : inputs_) {
        all.push_back(input.facts.shape ? Integers() : guess);
        for (const Dim& dim : input.facts.shape.value_or(Shape()))
            all.back().push_back((aliases_.contains(dim.hash()) ? aliases_.at(dim.hash()) : dim).evaluate(sizeOf));
    }
    return all;
}

Feed Experiment::feed(const std::vector<Integers>& dims, double spread, int draw) const {
    Random random(draw + 1);
    Feed values;
    for (const auto& [i, input] : std::views::enumerate(inputs_)) {
        const Facts& facts = input.facts;
        TensorPtr tensor = facts.constant ? facts.constant : random.tensor(facts.type, dims[i], spread, input.limit);
        if (facts.fill)
            tensor = Tensor::of(facts.type, dims[i], std::vector(tensor->count(), *facts.fill));
        values[std::format("in{}", i)] = tensor;
    }
    return values;
}

std::size_t Experiment::hash() const {
    std::string all = before.model + after.model;
    for (const auto& [input, dims] : std::views::zip(inputs_, sizes(0)))
        all += std::format("{}{} {} {}", dims, input.limit, input.facts.fill.value_or(NAN),
                           input.facts.constant ? std::hash<std::string>()(input.facts.constant->bytes()) : 0);
    return std::hash<std::string>()(all);
}

} // namespace fuselens
