#include "core/verify/rows.h"

#include "core/runtime/runnable.h"
#include "core/verify/judge.h"
#include "core/verify/pair_runner.h"

#include <algorithm>

namespace fuselens {
namespace {

constexpr int batchCount = 3;

/// How many runs of bytes a tensor has before an axis.
std::int64_t runsBefore(const Tensor& tensor, std::size_t axis) {
    if (bitsOf(tensor.type) < 8)
        throw Error("rows of {} cannot be put together", nameOf(tensor.type));
    return elementCount({tensor.dims.begin(), tensor.dims.begin() + axis}).value();
}

Tensor stackedAlong(const std::vector<Tensor>& parts, std::size_t axis) {
    Tensor whole{parts.front().type, parts.front().dims};
    if (std::ranges::any_of(parts, [&](const Tensor& part) { return part.dims != whole.dims; }))
        throw Error("the shape of a result depends on the data");
    std::string bytes;
    for (std::int64_t run = 0, runs = runsBefore(whole, axis); run < runs; ++run)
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
    for (std::int64_t run = 0, runs = runsBefore(whole, axis); run < runs; ++run)
        bytes += whole.bytes((run * batchCount + batch) * (part.byteCount() / runs), part.byteCount() / runs);
    part.data = std::move(bytes);
    return std::make_shared<Tensor>(std::move(part));
}

/// Why the rows of a batch may differ from single runs although nothing is wrong, or "".
std::string excuseFor(const Model& model) {
    for (const NodeId id : model.nodes())
        if (const Node& node = model[id]; node.op.starts_with("DynamicQuantize") || node.is("NonMaxSuppression") ||
                                          model.operatorOf(node).has(trait::selects) || drawsRandomNumbers(model, node))
            return formatted("the rows differ from single runs, which they may with a {} node", printable(node.op));
    return "";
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
        const JudgingRules rules{
            .coarsest = {got.size(),
                         std::ranges::any_of(fixed_.values(), isHalf) ? ElementType::Float16 : ElementType::Float32},
            .isQuantised =
                std::ranges::any_of(fixed_.nodes(), [this](NodeId id) { return fixed_[id].op.contains("Quantize"); })};
        const RunPair pair{[this](const Feed& values) { return runInBatches(values); },
                           [this](const Feed& values) { return runner_.runSecond(values, RunMode::Plain); },
                           [this](const Feed& values, int draw) { return runInBatches(values, draw); }};
        CheckResult total{CheckResult::Answer::Same};
        for (const CheckResult& check : judge(pair, feed, runInBatches(feed), rules))
            total.merge(check);
        if (const std::string excuse = total.answer == CheckResult::Answer::Differs ? excuseFor(open_) : "";
            !excuse.empty())
            return {CheckResult::Answer::NotChecked, 0, excuse};
        return total;
    }

private:
    /// With positions and masks of its own, if the model takes those.
    Feed batchUnlikeOthers(const Sizes& sizes, int batch) try {
        Feed wild = generateInputs(fixed_, sizes, {}, {.index = batch, .isWild = batch > 0});
        runner_.runFirst(wild);
        return wild;
    } catch (const Refusal&) {
        return generateInputs(fixed_, sizes, {}, {.index = batch});
    }

    Feed largeFeed() {
        const Sizes sizes = firstThatRuns(Dimensions(fixed_, {}).candidates(0), "the model", [this](const Sizes& some) {
            single_ = runner_.runFirst(generateInputs(fixed_, some, {}));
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

    /// A result that does not grow with the batch is that of the last, so that a pick of the first row shows.
    Outputs runInBatches(const Feed& feed, int draw = 0) {
        std::vector<std::vector<Tensor>> rows(single_.size());
        for (int batch = 0; batch < batchCount; ++batch) {
            Feed part = feed;
            for (auto& [name, tensor] : part)
                if (inputAxes_.contains(name))
                    tensor = batchOf(*tensor, inputAxes_[name], batch);
            for (Outputs results = draw == 0 ? runner_.runFirst(part) : runner_.runFirstOtherwise(part, draw);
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
    return RowComparer(fixed, open, batches, options).run();
} catch (const SecondFails& failure) {
    return {CheckResult::Answer::Differs, 0, formatted("with a larger batch, {}", failure.what())};
} catch (const Error& obstacle) {
    return {CheckResult::Answer::NotChecked, 0, obstacle.what()};
}

std::string failureToRun(const Model& model, const ComparisonOptions& options) try {
    const TemporaryFolder folder;
    const Runnable runnable = Runnable::inFile(model, folder.path() / "model.onnx", {}, options.progress);
    Runtime runtime(options.runtime);
    firstThatRuns(Dimensions(model, {}).candidates(0), "it", [&](const Sizes& sizes) {
        runtime.run(runnable.model, generateInputs(model, sizes, {}),
                    [&] { options.progress("Running the model", 0, 0); });
    });
    return "";
} catch (const Error& failure) {
    return failure.what();
}

} // namespace fuselens
