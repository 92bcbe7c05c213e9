// This file implements `compareRowByRow`, which checks that a model with a newly dynamic batch keeps its rows apart.
#include "core/compare/pair_runner.h"
#include "core/compare/reach.h"
#include "core/files/convert/conversion.h"
#include "core/files/convert/expansion.h"
#include "core/model/operators/formula.h"
#include "core/model/transaction/names.h"
#include "core/run/samples/samples.h"

#include <algorithm>

namespace fuselens {
namespace {

constexpr int batchCount = 3;

/// The product of the dimensions before `axis`, which is the number of contiguous blocks from that axis on.
std::int64_t blocksBefore(const Tensor& tensor, std::size_t axis) {
    if (bitsOf(tensor.type) < 8)
        throw Error("rows of {} cannot be put together", nameOf(tensor.type));
    return elementCount({tensor.dims.begin(), tensor.dims.begin() + axis}).value();
}

Tensor stackedAlong(const std::vector<Tensor>& parts, std::size_t axis) {
    Tensor whole{parts.front().type, parts.front().dims};
    if (std::ranges::any_of(parts, [&](const Tensor& part) { return part.dims != whole.dims; }))
        throw Error("the shape of a result depends on the data");
    std::string bytes;
    for (std::int64_t run = 0, runs = blocksBefore(whole, axis); run < runs; ++run)
        for (const Tensor& part : parts)
            bytes += part.bytes(run * (part.byteCount() / runs), part.byteCount() / runs);
    whole.dims[axis] *= std::ssize(parts);
    whole.data = std::move(bytes);
    return whole;
}

TensorPtr batchOf(const Tensor& whole, std::size_t axis, int batch) {
    Tensor part{whole.type, whole.dims};
    part.dims[axis] /= batchCount;
    std::string bytes;
    for (std::int64_t run = 0, runs = blocksBefore(whole, axis); run < runs; ++run)
        bytes += whole.bytes((run * batchCount + batch) * (part.byteCount() / runs), part.byteCount() / runs);
    part.data = std::move(bytes);
    return std::make_shared<Tensor>(std::move(part));
}

/// Whether the rows of a batch may differ from single runs after this node, although nothing is wrong.
bool mayCoupleRows(const Model& model, const Node& node) {
    const bool selectsByData =
        model.operatorOf(node).has(trait::selects) && !(node.input(0) && model[node.input(0)].facts.fill);
    return node.op.starts_with("DynamicQuantize") || node.is("NonMaxSuppression") || selectsByData ||
           drawsRandomNumbers(model, node);
}

std::vector<NodeId> nodesOfMainGraph(const Model& model, std::string_view op) {
    return {std::from_range, model.nodes() | std::views::filter([&](NodeId id) {
                                 return model[id].op == op && model[id].graph == Model::mainGraph && model[id].input(0);
                             })};
}

/// A DynamicQuantizeLinear has one scale for the whole batch, so each row depends a little on the others. That would
/// hide rows that are really mixed. So both models get a constant scale instead, with headroom over a sample run.
void fixScales(std::array<Model, 2>& models, const ComparisonOptions& options) {
    for (Model& model : models) {
        Transaction transaction(model);
        unfuse(transaction, nodesOfMainGraph(model, "DynamicQuantizeMatMul"));
        transaction.commit();
    }
    std::map<ValueId, double> scales;
    for (const NodeId id : nodesOfMainGraph(models[0], "DynamicQuantizeLinear"))
        scales[models[0][id].input(0)] = 0;
    if (scales.empty())
        return;
    Transaction trial = Transaction::trialOn(models[0]);
    std::vector<std::string> probes;
    const auto add = [&](const char* op, ValueId input) {
        const std::string name = freeName(trial.model(), formatted("range {}", trial.model().valueIdLimit()));
        return trial.model()[trial.addNode({.op = op, .inputs = {input}, .graph = Model::mainGraph}, {name})].output(0);
    };
    for (const ValueId value : scales | std::views::keys)
        probes.push_back(trial.model()[add("ReduceMax", add("Abs", value))].name);
    const Outputs outputs =
        runOnSample(trial.model(), {trial.model(), options.run, probes}, {}, "the model", options.run.progress);
    for (auto [scale, largest] :
         std::views::zip(scales | std::views::values, outputs | std::views::drop(outputs.size() - probes.size())))
        scale = std::max(largest.numbers().at(0), 1e-6) * 2 / 127;
    for (Model& model : models) {
        Transaction transaction(model);
        for (const NodeId id : nodesOfMainGraph(model, "DynamicQuantizeLinear")) {
            if (!scales.contains(model[id].input(0)))
                continue;
            Formula f(model, model[id]);
            const ValueId scale = f.constant(Tensor::of(ElementType::Float32, {}, {scales[model[id].input(0)]}));
            const ValueId zero = f.constant(Tensor::of(ElementType::UInt8, {}, {128}));
            expand(transaction, id, f.giving({f("QuantizeLinear", {f.in(0), scale, zero}), scale, zero}));
        }
        transaction.commit();
    }
}

class RowComparer {
public:
    RowComparer(const Model& fixed, const Model& open, const std::vector<std::string>& batches,
                const ComparisonOptions& options)
        : fixed_(fixed), open_(open), runner_(fixed, open, {}, options) {
        for (const ValueId id : open[Model::mainGraph].inputs)
            for (const auto [axis, size] : std::views::enumerate(open[id].facts.shape.value_or(Shape())))
                if (std::ranges::contains(batches, size.name()))
                    inputAxes_.try_emplace(open[id].name, axis);
    }

    CheckResult run() {
        const Feed feed = largeFeed();
        const Outputs got = runner_.runSecond(feed, RunMode::Plain);
        for (const auto& [one, all] : std::views::zip(single_, got))
            outputAxes_.push_back(std::ranges::mismatch(one.dims, all.dims).in1 - one.dims.begin());
        const auto isHalf = [this](ValueId id) { return fixed_[id].facts.type == ElementType::Float16; };
        const JudgingRules rules{.coarsest = {got.size(), std::ranges::any_of(fixed_.values(), isHalf)
                                                              ? ElementType::Float16
                                                              : ElementType::Float32},
                                 .isQuantised = quantises(fixed_)};
        const RunPair pair{[this](const Feed& values) { return runInBatches(values); },
                           [this](const Feed& values) { return runner_.runSecond(values, RunMode::Plain); },
                           [this](const Feed& values, int noiseRun) { return runInBatches(values, noiseRun); }};
        const std::set<std::string> excused =
            outputsDependingOn(open_, [this](NodeId id) { return mayCoupleRows(open_, open_[id]); });
        CheckResult total{CheckResult::Answer::Same};
        for (const auto& [id, check] :
             std::views::zip(fixed_[Model::mainGraph].outputs, judge(pair, feed, runInBatches(feed), rules)))
            total.merge(
                check.answer == CheckResult::Answer::Differs && excused.contains(fixed_[id].name)
                    ? CheckResult{CheckResult::Answer::NotChecked, 0,
                                  formatted("the rows of {} differ from single runs, which they may after a node that "
                                            "selects elements or draws random numbers",
                                            quote(fixed_[id].name))}
                    : check);
        return total;
    }

private:
    /// Inputs for one batch. Later batches get random positions and masks, if the model accepts them.
    Feed batchUnlikeOthers(const Sizes& sizes, int batch) try {
        Feed wild = generateInputs(fixed_, sizes, {}, {.index = batch, .isIrregular = batch > 0});
        runner_.runFirstAlone(wild);
        return wild;
    } catch (const Refusal&) {
        return generateInputs(fixed_, sizes, {}, {.index = batch});
    }

    Feed largeFeed() {
        const Sizes sizes = firstThatRuns(Dimensions(fixed_, {}).candidates(0), "the model", [this](const Sizes& some) {
            single_ = runner_.runFirstAlone(generateInputs(fixed_, some, {}));
        });
        Feed feed = generateInputs(fixed_, sizes, {});
        std::map<std::string, std::vector<Tensor>> rows;
        for (int batch = 0; batch < batchCount; ++batch)
            for (const auto& [name, tensor] : batchUnlikeOthers(sizes, batch))
                rows[name].push_back(*tensor);
        for (const auto& [name, axis] : inputAxes_)
            if (rows.contains(name))
                feed[name] = std::make_shared<Tensor>(stackedAlong(rows[name], axis));
        return feed;
    }

    /// Runs the fixed model on each batch and stacks the results. A result without a batch axis is taken from the last
    /// batch, which exposes a model that reads only the first row.
    Outputs runInBatches(const Feed& feed, int noiseRun = 0) {
        std::vector<std::vector<Tensor>> rows(single_.size());
        for (int batch = 0; batch < batchCount; ++batch) {
            Feed part = feed;
            for (auto& [name, tensor] : part)
                if (inputAxes_.contains(name))
                    tensor = batchOf(*tensor, inputAxes_[name], batch);
            for (Outputs results = noiseRun == 0 ? runner_.runFirstAlone(part)
                                                 : runner_.runFirstPerturbed(part, noiseRun);
                 auto [list, result] : std::views::zip(rows, results))
                list.push_back(std::move(result));
        }
        if (rows.front().size() < batchCount)
            return {};
        Outputs outputs;
        for (const auto& [list, axis] : std::views::zip(rows, outputAxes_))
            outputs.push_back(axis < list.back().dims.size() ? stackedAlong(list, axis) : list.back());
        return outputs;
    }

    const Model& fixed_;
    const Model& open_;
    PairRunner runner_;
    std::map<std::string, std::size_t> inputAxes_;
    /// The results of one batch, and the axis along which each grows.
    Outputs single_;
    std::vector<std::size_t> outputAxes_;
};

} // namespace

CheckResult compareRowByRow(const Model& fixed, const Model& open, const std::vector<std::string>& batches,
                            const ComparisonOptions& options) try {
    std::array models{fixed, open};
    fixScales(models, options);
    return RowComparer(models[0], models[1], batches, options).run();
} catch (const SecondFails& failure) {
    return {CheckResult::Answer::Differs, 0, formatted("with a larger batch, {}", failure.what())};
} catch (const Error& obstacle) {
    return {CheckResult::Answer::NotChecked, 0, obstacle.what()};
}

} // namespace fuselens
