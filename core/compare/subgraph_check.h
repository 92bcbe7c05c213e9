// A SubgraphCheck extracts two subgraphs that should be equivalent, and runs them on random inputs of several sizes and
// scales. Weights are fed as inputs, so that all layers with one structure share their runtime sessions.
#pragma once

#include "core/compare/judge.h"
#include "core/run/loaded_model.h"
#include "core/run/samples/concrete_sizes.h"

#include <set>

namespace fuselens {

class SubgraphCheck {
public:
    struct Input {
        Facts facts;
        /// If the input indexes a table, the number of its rows.
        std::optional<std::int64_t> rows;
    };
    struct Part {
        const Model& model;
        /// In topological order.
        std::vector<NodeId> nodes;
        /// The values that are fed, each with the index of its Input. All else that the nodes read is constant.
        std::vector<std::pair<ValueId, std::size_t>> fed;
        std::vector<ValueId> outputs;
    };

    enum class Effort { AllSizesAndScales, OneRun };

    /// Serialised parts, keyed by their structure. A cache is valid only for revisions with the same facts stamp.
    using RunnableCache = std::unordered_map<std::string, Runnable>;

    /// `graph` is the graph that holds `before`, and `sizeSets` refers to the model of `before`. Throws Error.
    SubgraphCheck(const Part& before, const Part& after, std::vector<Input> inputs, GraphId graph,
                  const std::vector<ConcreteSizes>& sizeSets, RunnableCache* cache = nullptr);

    /// Also tries random inputs of this magnitude.
    void addScale(double spread) { scales_.insert({spread, {}}); }

    /// Equal for checks that differ at most in the elements of their weights. A scalar does not count as a weight.
    std::size_t hashWithoutWeights() const;
    std::size_t hashOfWeights() const;
    /// Throws Error if ONNX Runtime crashes or passes a limit.
    CheckResult run(const Runtime& runtime, const Progress& progress, Effort effort = Effort::AllSizesAndScales) const;

private:
    struct Side {
        Runnable runnable;
        std::vector<std::size_t> inputs;
    };
    /// The shape of each input, and the elements of those that hold sizes.
    struct InputSizes {
        std::vector<Integers> shapes;
        std::vector<Integers> elements;
        /// Whether the sizes are guesses, which may never occur in the model.
        bool isGuessed = false;
    };
    /// The spread of random numbers, and a threshold that one of them is to hit exactly.
    using Scale = std::pair<double, std::optional<double>>;

    void chooseScales(const Part& part);
    void addInputSizes(const ConcreteSizes& concrete, std::int64_t commonSize, bool isGuessed);
    Feed feed(const InputSizes& sizes, const Scale& scale, int repeat) const;
    RunPair pairIn(const Runtime& runtime, const Progress& progress) const;
    std::optional<CheckResult> run(const InputSizes& sizes, bool atAllScales, const RunPair& pair) const;

    Side before_;
    Side after_;
    std::vector<Input> inputs_;
    std::size_t outputCount_;
    ElementType coarsest_ = ElementType::Float32;
    std::set<Scale> scales_;
    /// The sizes that occur in the model come first. From `fallbackStart_` on, they are guesses to fall back on.
    std::vector<InputSizes> inputSizes_;
    std::size_t fallbackStart_ = 0;
};

} // namespace fuselens
