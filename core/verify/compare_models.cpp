#include "core/verify/compare_models.h"

#include "core/base/text.h"
#include "core/graph/order.h"
#include "core/io/read.h"
#include "core/shapes/assumptions.h"
#include "core/verify/runnable.h"

#include <algorithm>
#include <span>

namespace fuselens {
namespace {

constexpr int rounds = 2;
constexpr int variants = 3;
constexpr std::size_t probesPerRun = 512;

using Names = std::map<std::string, ValueId>;

Names namesOf(const Model& model, const std::vector<ValueId>& values) {
    Names names;
    for (const ValueId id : values)
        names.emplace(model[id].name, id);
    return names;
}

void checkInterfaces(const Model& first, const Model& second) {
    for (const auto& [one, other] : {std::pair{&first, &second}, {&second, &first}}) {
        const std::string which = one == &first ? "first" : "second";
        if (const auto problems = missingWeightsOf(*one); !problems.empty())
            throw Error("the {} model cannot run: {}", which, problems.front());
        const Names inputs = namesOf(*other, (*other)[Model::mainGraph].inputs);
        for (const ValueId id : (*one)[Model::mainGraph].inputs)
            if (!(*one)[id].stored && !inputs.contains((*one)[id].name))
                throw Error("only the {} model has the input {}", which, quote((*one)[id].name));
        const Names outputs = namesOf(*other, (*other)[Model::mainGraph].outputs);
        for (const ValueId id : (*one)[Model::mainGraph].outputs)
            if (!outputs.contains((*one)[id].name))
                throw Error("only the {} model has the output {}", which, quote((*one)[id].name));
    }
}

/// Errors add up over a whole model, and a quantised value that rounds the other way moves all that follows.
double toleranceOf(const Model& model) {
    double tolerance = 1e-3;
    for (const ValueId id : model.values())
        tolerance = std::max(tolerance, 2 * toleranceFor(model[id].facts.type));
    const auto quantizes = [&](NodeId id) { return model[id].op.ends_with("QuantizeLinear"); };
    return std::ranges::any_of(model.nodes(), quantizes) ? std::max(tolerance, 2e-2) : tolerance;
}

/// Both models, loaded, with their outputs and some inner values in one order.
class Bench {
public:
    Bench(const Model& first, const Model& second, const std::vector<std::string>& probes,
          const ComparisonOptions& options)
        : first_(first), options_(options), runtime_(options.runtime),
          a_(Runnable::inFile(first, folder_.path() / "a.onnx", probes, options.progress)),
          b_(Runnable::inFile(second, folder_.path() / "b.onnx", probes, options.progress)),
          tolerance_(std::max(toleranceOf(first), toleranceOf(second))) {
        const auto& outputs = second[Model::mainGraph].outputs;
        for (const ValueId id : first[Model::mainGraph].outputs)
            placeInSecond_.push_back(
                std::ranges::find(outputs, first[id].name, [&](ValueId o) { return second[o].name; }) -
                outputs.begin());
        placeInSecond_.append_range(std::views::iota(outputs.size(), outputs.size() + probes.size()));
    }

    const std::vector<std::string>& byDefinition() const { return b_.byDefinition; }

    Sizes sizesThatRun(const std::vector<Sizes>& candidates) {
        Sizes sizes = firstThatRuns(candidates, "the first model", [&](const Sizes& tried) {
            run(a_, generateInputs(first_, tried, options_.inputs, 0, 0));
        });
        try {
            run(b_, generateInputs(first_, sizes, options_.inputs, 0, 0));
        } // which keeps their random operators in step
        catch (const Refusal&) {
            return sizes;
        } // `compare` reports it
        return sizes;
    }

    std::vector<Proof> compare(const Sizes& sizes, int variant) {
        std::string refusal;
        auto proofs = compareDraws(
            [&](int draw) {
                const Feed feed = generateInputs(first_, sizes, options_.inputs, variant, draw);
                OutputPair outputs{run(a_, feed), {}};
                try {
                    const std::vector<Tensor> got = run(b_, feed);
                    for (const std::size_t place : placeInSecond_)
                        outputs.second.push_back(got.at(place));
                } catch (const Refusal& failure) {
                    refusal = failure.what();
                    return OutputPair();
                }
                return outputs;
            },
            tolerance_);
        proofs.resize(placeInSecond_.size(), {Proof::Answer::Differs, 0, "the second model does not run; " + refusal});
        return proofs;
    }

private:
    std::vector<Tensor> run(const Runnable& runnable, const Feed& feed) {
        const auto report = [&] { options_.progress("Running both models", 0, 0); };
        report();
        return runtime_.run(runnable.model, feed, report);
    }

    const Model& first_;
    const ComparisonOptions& options_;
    TemporaryFolder folder_;
    Runtime runtime_;
    Runnable a_;
    Runnable b_;
    double tolerance_;
    std::vector<std::size_t> placeInSecond_;
};

/// Narrows down the results that both models name alike, looking at a few hundred in each run.
ValueId findDivergence(const Model& first, const Model& second, const Sizes& sizes, int variant, ValueId output,
                       const ComparisonOptions& options) {
    const auto innerResults = [](const Model& model) {
        std::vector<ValueId> results;
        for (const Order order(model); const NodeId node : order.nodesOf(Model::mainGraph))
            for (const ValueId id : model[node].outputs)
                if (id && !model[id].added && !model[id].stored && model[id].outputCount == 0 &&
                    !model[id].uses.empty())
                    results.push_back(id);
        return results;
    };
    const Names inFirst = namesOf(first, innerResults(first));
    std::vector<ValueId> suspects = innerResults(second);
    std::erase_if(suspects, [&](ValueId id) { return !inFirst.contains(second[id].name); });
    ValueId found = output;
    while (!suspects.empty()) {
        const std::size_t stride = (suspects.size() + probesPerRun - 1) / probesPerRun;
        std::vector<std::string> probes;
        for (const ValueId id : suspects | std::views::stride(stride))
            probes.push_back(second[id].name);
        const auto proofs = Bench(first, second, probes, options).compare(sizes, variant);
        const auto probed = std::span(proofs).last(probes.size());
        const std::size_t bad = std::ranges::find(probed, Proof::Answer::Differs, &Proof::answer) - probed.begin();
        if (bad < probes.size())
            found = suspects[bad * stride];
        suspects.resize(std::min(suspects.size(), bad * stride));
        if (bad > 0)
            suspects.erase(suspects.begin(), suspects.begin() + (bad - 1) * stride + 1);
    }
    return found;
}

} // namespace

Comparison compareModels(const Model& first, const Model& second, const ComparisonOptions& options) {
    checkInterfaces(first, second);
    const Sizes fixed = fixedSizes(first, second, options.dims, options.inputs);
    Comparison comparison;
    std::optional<std::tuple<Sizes, int, std::string>> failure;
    {
        Bench bench(first, second, {}, options);
        for (int index = 0; index < rounds; ++index) {
            Comparison::Round round{bench.sizesThatRun(sizeCandidates(first, index, fixed))};
            if (index > 0 && sizesText(round.sizes) == sizesText(comparison.rounds[0].sizes))
                break;
            for (const ValueId id : first[Model::mainGraph].outputs)
                round.outputs.push_back({first[id].name, {Proof::Answer::Same}});
            for (int variant = 0; variant < variants; ++variant)
                for (auto [output, proof] : std::views::zip(round.outputs, bench.compare(round.sizes, variant))) {
                    output.proof.merge(proof);
                    comparison.proof.merge(proof);
                    if (!failure && proof.answer == Proof::Answer::Differs &&
                        !proof.note.starts_with("the second model"))
                        failure = {round.sizes, variant, output.name};
                }
            comparison.rounds.push_back(std::move(round));
        }
        if (!bench.byDefinition().empty() && comparison.proof.answer == Proof::Answer::Same)
            comparison.proof.note =
                std::format("without a CPU kernel, {} ran as its definition", joined(bench.byDefinition(), ", "));
    }
    if (failure) {
        const auto& [sizes, variant, output] = *failure;
        comparison.firstDivergence = findDivergence(
            first, second, sizes, variant, namesOf(second, second[Model::mainGraph].outputs).at(output), options);
    }
    return comparison;
}

std::string Comparison::summary(const Model& second) const {
    std::string text;
    for (const Round& round : rounds) {
        text += std::format("With {}:\n", sizesText(round.sizes));
        for (const Output& output : round.outputs)
            text += std::format("  {}: {}\n", printable(output.name), output.proof.text());
    }
    if (firstDivergence) {
        const Value& value = second[firstDivergence];
        text += std::format("The first value that diverges is {}{}.\n", quote(value.name),
                            value.producer ? std::format(", from the {} node {}", printable(second[value.producer].op),
                                                         quote(second.label(value.producer)))
                                           : "");
    }
    return text + std::format("Overall: {}\n", proof.text());
}

} // namespace fuselens
