#include "core/verify/prover.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/io/extract.h"
#include "core/verify/random.h"
#include "core/verify/runnable.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_set>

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

/// A match and its replacement as two models with the same inputs. Weights are inputs too, so that all layers of one
/// structure share their sessions.
struct Experiment {
    std::vector<Facts> inputs;
    Runnable before;
    Runnable after;
    ElementType coarsest = ElementType::Float32;
    /// The sizes of random input to try. An epsilon shows only where the input is as small as its root.
    std::set<double> spreads{1.5};

    Experiment(const Model& model, const Match& match) {
        Model changed = model;
        std::unordered_set<NodeId> within(std::from_range, match.nodes);
        within.insert_range(applyPatch(changed, match.patch).added);
        std::vector<ValueId> outputs;
        for (const Patch::NewValue& value : match.patch.values)
            if (value.redefines)
                outputs.push_back(value.redefines);
        for (const Patch::Move& move : match.patch.moves) {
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
        for (const ValueId id : fed)
            inputs.push_back(changed[id].facts);
        // The changed revision still holds the removed nodes, and it has the new constants too.
        before = Runnable::inMemory(extract(changed, oldNodes, fed, outputs));
        after = Runnable::inMemory(extract(changed, newNodes, fed, outputs));
        chooseScales(model, oldNodes);
    }

    void chooseScales(const Model& model, const std::vector<NodeId>& nodes) {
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

    /// Symbols get distinct sizes above 1, so that a mix-up of axes shows, or else all `commonSize`.
    std::vector<Integers> sizes(std::int64_t commonSize) const {
        std::map<std::uint64_t, std::int64_t> chosen;
        const auto sizeOf = [&](std::uint64_t symbol) {
            constexpr std::array primes{2, 3, 5, 7, 11, 13};
            return chosen.try_emplace(symbol, commonSize > 0 ? commonSize : primes.at(chosen.size() % primes.size()))
                .first->second;
        };
        // A value of unknown rank gets the shape of the widest constant, under one more axis.
        Integers guess{8};
        for (const Facts& facts : inputs)
            if (facts.constant && facts.constant->count() > 1)
                guess = facts.constant->dims;
        guess.insert(guess.begin(), 3);
        std::vector<Integers> all;
        for (const Facts& facts : inputs) {
            all.push_back(facts.shape ? Integers() : guess);
            for (const Dim& dim : facts.shape.value_or(Shape()))
                all.back().push_back(dim.evaluate(sizeOf));
        }
        return all;
    }

    std::size_t hash() const {
        std::string all = before.model + after.model;
        for (const auto& [facts, dims] : std::views::zip(inputs, sizes(0)))
            all += std::format("{}{}", dims, facts.constant ? std::hash<std::string>()(facts.constant->bytes()) : 0);
        return std::hash<std::string>()(all);
    }

    Feed feed(const std::vector<Integers>& dims, double spread, int draw) const {
        Random random(draw + 1);
        Feed values;
        for (const auto [i, facts] : std::views::enumerate(inputs))
            values[std::format("in{}", i)] =
                facts.constant ? facts.constant : random.tensor(facts.type, dims[i], spread);
        return values;
    }
};

Proof conduct(const Experiment& experiment, std::int64_t commonSize, Runtime& runtime,
              const std::function<void()>& whileWaiting) {
    Proof proof{Proof::Answer::Same};
    const auto dims = experiment.sizes(commonSize);
    for (const double spread : experiment.spreads) {
        const auto run = [&](int draw) {
            const Feed feed = experiment.feed(dims, spread, draw);
            OutputPair outputs{runtime.run(experiment.before.model, feed, whileWaiting), {}};
            try {
                outputs.second = runtime.run(experiment.after.model, feed, whileWaiting);
            } catch (const Refusal& refusal) {
                if (refusal.lacksKernel())
                    throw;
                proof = {Proof::Answer::Differs, 0, std::format("the replacement does not run; {}", refusal.what())};
                return OutputPair();
            }
            return outputs;
        };
        for (const Proof& output : compareDraws(run, toleranceFor(experiment.coarsest)))
            proof.merge(output);
    }
    if (const auto& defined = experiment.after.byDefinition; !defined.empty() && proof.answer == Proof::Answer::Same)
        proof.note = std::format("{} has no CPU kernel, and ran as its definition", joined(defined, ", "));
    return proof;
}

} // namespace

Proof Prover::prove(const Model& model, const Match& match, const std::function<void()>& whileWaiting) {
    try {
        const Experiment experiment(model, match);
        const std::size_t key = experiment.hash();
        const std::scoped_lock lock(mutex_);
        if (const auto found = known_.find(key); found != known_.end())
            return found->second;
        try {
            return known_[key] = conduct(experiment, 0, runtime_, whileWaiting);
        } catch (const Refusal&) {
            // The original needs sizes to agree that we do not know to be related.
            return known_[key] = conduct(experiment, 8, runtime_, whileWaiting);
        }
    } catch (const Error& error) {
        return {Proof::Answer::NotChecked, 0, error.what()};
    }
}

} // namespace fuselens
