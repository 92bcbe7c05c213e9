#pragma once

#include "core/compare/judge.h"
#include "core/run/loaded_model.h"
#include "core/run/samples/concrete_sizes.h"

#include <set>

namespace fuselens {

/// Two parts of models that should give the same values, as small models of their own. Weights are inputs too, so that
/// all layers of one structure share their sessions.
class SubgraphCheck {
public:
    struct Input {
        Facts facts;
        /// The rows of the table that it indexes.
        std::optional<std::int64_t> rows;
    };
    struct Part {
        const Model& model;
        /// Producers first.
        std::vector<NodeId> nodes;
        /// The values that are fed, each with the index of its Input. All else that the nodes read is constant.
        std::vector<std::pair<ValueId, std::size_t>> fed;
        std::vector<ValueId> outputs;
    };

    enum class Effort { AllSizesAndScales, OneRun };

    /// By their structure, parts that have been written out. It holds for revisions with one stamp on their facts.
    using RunnableCache = std::unordered_map<std::string, Runnable>;

    /// The inputs' sizes are those of the model of `before`, in which that lies in `graph`. Throws Error.
    SubgraphCheck(const Part& before, const Part& after, std::vector<Input> inputs, GraphId graph,
                  const std::vector<ConcreteSizes>& sizeSets, RunnableCache* cache = nullptr);

    /// Also tries inputs of this size.
    void addScale(double spread) { scales_.insert({spread, {}}); }

    /// Equal for experiments that differ at most in the elements of their weights. Single numbers are no weights.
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
        /// Whether the model may never give the part these.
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
    /// Those that the model gives it, then some to fall back on.
    std::vector<InputSizes> inputSizes_;
    std::size_t fallbackStart_ = 0;
};

} // namespace fuselens
