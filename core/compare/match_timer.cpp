#include "core/compare/match_timer.h"

#include "core/compare/match_subgraphs.h"
#include "core/files/submodel.h"
#include "core/model/graph/description.h"
#include "core/model/proto/protos.h"
#include "core/run/loaded_model.h"
#include "core/run/samples/model_inputs.h"

#include <algorithm>
#include <chrono>
#include <cmath>

namespace fuselens {
namespace {

/// The most that the weights and values of a match may take, and the longest that one run of it may last.
constexpr std::int64_t mostTimedBytes = 1'000'000'000;
constexpr double longestTimedRun = 1;

/// One form of a match, before or after, with the sizes at which it is to run.
class TimedForm {
public:
    /// Throws Error if it cannot be timed.
    TimedForm(const Model& model, const std::vector<NodeId>& nodes, const std::vector<ValueId>& outputs,
              const ActualSizes& sizes)
        : model_(model), nodes_(nodes), outputs_(outputs) {
        for (const ValueId id : boundaryOf(model, nodes)) {
            const Facts& facts = model[id].facts;
            if (const TensorPtr constant = facts.tensor()) {
                bytes += constant->byteCount();
                continue;
            }
            const auto shape = sizes.shapeOf(model, id);
            const auto elements = sizes.of(facts.elements.value_or(Shape()));
            if (!shape || !elements)
                throw Error("its sizes are not known");
            inputs_.push_back({id, *shape, *elements});
            addBytes(facts.type, *shape);
        }
        for (const NodeId id : nodes)
            if (const ValueId result = model[id].output(0))
                addBytes(model[result].facts.type, sizes.shapeOf(model, result).value_or(Integers()));
    }

    /// The size of its weights and values together.
    std::int64_t bytes = 0;

    /// Appends all that decides the time: operators, edges, sizes, and constants other than weights.
    void describe(std::string& key) const {
        using description::append;
        std::unordered_map<ValueId, std::size_t> numbers;
        const auto addValues = [&](const std::vector<ValueId>& values) {
            append(key, values.size());
            for (const ValueId id : values) {
                const auto [entry, isNew] = numbers.try_emplace(id, numbers.size());
                append(key, entry->second);
                if (const TensorPtr constant = isNew && id ? model_[id].facts.tensor() : nullptr) {
                    append(key, constant->type);
                    append(key, constant->dims);
                    if (constant->count() == 1 || !isFloating(constant->type))
                        description::appendContents(key, model_[id].facts);
                }
            }
        };
        append(key, nodes_.size());
        for (const NodeId id : nodes_) {
            // A node of a user's operator cannot be described, but the nodes that it replaces are its body.
            append(key, model_[id].op);
            description::appendOperation(key, model_[id]);
            addValues(model_[id].inputs);
            addValues(model_[id].outputs);
        }
        addValues(outputs_);
        for (const Input& input : inputs_) {
            append(key, model_[input.value].facts.type);
            append(key, input.shape);
            append(key, input.elements);
        }
    }

    /// The inputs declare their shapes as the whole model knows them, since the runtime's own fusions look at those.
    Runnable runnable(const Progress& progress) const {
        const Model part = anonymousSubmodel(
            model_, nodes_, {std::from_range, inputs_ | std::views::transform(&Input::value)}, outputs_);
        onnx::ModelProto proto = runnableProto(part);
        const auto nameOfSize = [](const Dim& size) { return formatted("size{}", size.hash()); };
        for (const auto [declaration, input] : std::views::zip(*proto.mutable_graph()->mutable_input(), inputs_))
            *declaration.mutable_type() = typeProto(model_[input.value].facts, nameOfSize);
        return Runnable::inFile(std::move(proto), part, progress);
    }

    Feed feed() const {
        Feed values;
        Random random(1);
        for (const auto& [index, input] : std::views::enumerate(inputs_)) {
            const Facts& facts = model_[input.value].facts;
            const auto rows = isShapeType(facts.type) ? rowsIndexedBy(model_, input.value) : std::nullopt;
            TensorPtr& tensor = values[formatted("in{}", index)];
            if (facts.elements)
                tensor = Tensor::of(facts.type, input.shape, {std::from_range, input.elements});
            else if (facts.fill)
                tensor = Tensor::of(facts.type, input.shape,
                                    std::vector(elementCount(input.shape).value_or(0), *facts.fill));
            else
                tensor = random.tensor(facts.type, input.shape, 1, rows.value_or(2));
        }
        return values;
    }

private:
    struct Input {
        ValueId value;
        Integers shape;
        /// The elements of a tensor that holds sizes.
        Integers elements;
    };

    void addBytes(ElementType type, const Integers& shape) {
        bytes += std::min(elementCount(shape).value_or(mostTimedBytes), mostTimedBytes) * bitsOf(type) / 8;
    }

    const Model& model_;
    const std::vector<NodeId>& nodes_;
    const std::vector<ValueId>& outputs_;
    std::vector<Input> inputs_;
};

/// The forms take turns, so that a busy machine slows both alike, until the ratio is known well or the time is up.
MatchTime timeInTurns(const std::array<TimedForm, 2>& forms, const Runtime& runtime, const Progress& progress) {
    constexpr std::size_t warmUps = 3;
    constexpr std::size_t roundsPerLook = 15;
    constexpr std::size_t mostRounds = 20 * roundsPerLook;
    constexpr std::chrono::milliseconds timeToSpend(300);
    const std::array models{LoadedModel(forms[0].runnable(progress), runtime),
                            LoadedModel(forms[1].runnable(progress), runtime)};
    const std::array feeds{forms[0].feed(), forms[1].feed()};
    const auto timeOf = [&](std::size_t side) {
        progress("Timing", 0, 0);
        const double seconds = models.at(side).time(feeds.at(side), progress);
        if (seconds > longestTimedRun)
            throw Error("one run of it takes over {} s", longestTimedRun);
        return std::max(seconds, 1e-9);
    };
    for (std::size_t run = 0; run < 2 * warmUps; ++run)
        timeOf(run % 2);
    const auto deadline = std::chrono::steady_clock::now() + timeToSpend;
    std::array<std::vector<double>, 2> times;
    for (std::size_t round = 1;; ++round) {
        for (const std::size_t side : {round % 2, 1 - round % 2})
            times.at(side).push_back(timeOf(side));
        if (round % roundsPerLook != 0)
            continue;
        MatchTime time = MatchTime::of(times[0], times[1]);
        if (round == mostRounds || std::chrono::steady_clock::now() > deadline ||
            time.interval[1] - time.interval[0] < time.negligible)
            return time;
    }
}

/// One load of a graph may be faster than another throughout, which more rounds do not show. So a small difference
/// counts only as far as a second load of both forms confirms it.
MatchTime confirmedTime(const std::array<TimedForm, 2>& forms, const Runtime& runtime, const Progress& progress) {
    constexpr double beyondDoubt = 6;
    MatchTime first = timeInTurns(forms, runtime, progress);
    if (first.clearChange() == 0 ||
        std::min(std::abs(first.interval[0]), std::abs(first.interval[1])) > beyondDoubt * first.negligible)
        return first;
    return MatchTime::ofBoth(first, timeInTurns(forms, runtime, progress));
}

} // namespace

MatchTimer::MatchTimer(RunSettings settings) : settings_(std::move(settings)) {
    const RuntimeChoice::Ptr choice = settings_.runtime.choice;
    settings_.runtime = modestLimits();
    settings_.runtime.choice = choice;
}

MatchTime MatchTimer::time(const Model& model, const Match& match, const Progress& progress) try {
    if (match.patch.needsNoCheck)
        return MatchTime::notTimed("no computation changes");
    const std::scoped_lock lock(mutex_);
    const ActualSizes& sizes = actualSizesOf(model, progress);
    if (!sizes.mayRun(model, model[match.patch.site].graph))
        return MatchTime::notTimed("its branch does not run at these sizes");
    const MatchSubgraphs cut(model, match, MatchSubgraphs::Extent::Changes);
    for (const NodeId id : cut.nodes[1])
        if (const Node& node = cut.changed[id];
            model.operatorOf(node).has(trait::lacksCpuKernel) && settings_.runtime.choice->isOnnxRuntimeOnCpu())
            return MatchTime::notTimed(formatted("{} has no CPU kernel", node.op));
    const std::array forms{TimedForm(model, cut.nodes[0], cut.outputs, sizes),
                           TimedForm(cut.changed, cut.nodes[1], cut.outputs, sizes)};
    const std::int64_t bytes = forms[0].bytes + forms[1].bytes;
    if (bytes > mostTimedBytes)
        return MatchTime::notTimed(formatted("it needs over {}", byteSize(mostTimedBytes)));
    std::string key;
    for (const TimedForm& form : forms)
        form.describe(key);
    if (const auto known = times_.find(key); known != times_.end())
        return known->second;
    try {
        const MatchTime measured = confirmedTime(forms, runtimeFor(bytes), progress.as("Timing"));
        return times_[key] = measured;
    } catch (const Error& failure) {
        return times_[key] = MatchTime::notTimed(failure.what());
    }
} catch (const Error& obstacle) {
    return MatchTime::notTimed(obstacle.what());
}

Sizes MatchTimer::sizesFor(const Model& model, const Progress& progress) {
    const std::scoped_lock lock(mutex_);
    return actualSizesOf(model, progress).ofInputs();
}

std::string MatchTimer::conditionsFor(const Model& model, const Progress& progress) {
    const Sizes sizes = sizesFor(model, progress);
    return formatted("{}on {}", sizes.empty() ? "" : formatted("at {}, ", sizesText(sizes)),
                     settings_.runtime.choice->text());
}

const ActualSizes& MatchTimer::actualSizesOf(const Model& model, const Progress& progress) {
    if (!sizes_ || sizes_->first != model.factsStamp()) {
        RunSettings settings = settings_;
        settings.progress = progress.as("Finding the sizes");
        sizes_.emplace(model.factsStamp(), ActualSizes(model, settings));
    }
    return sizes_->second;
}

/// A runner keeps the models that it has loaded, each with its threads, so it is replaced now and then.
Runtime MatchTimer::runtimeFor(std::int64_t bytes) {
    constexpr std::int64_t mostLoaded = 200'000'000;
    loadedBytes_ += std::max(bytes, mostLoaded / 16);
    if (!runtime_ || loadedBytes_ > mostLoaded) {
        runtime_.emplace(settings_.runtime);
        loadedBytes_ = bytes;
    }
    return *runtime_;
}

} // namespace fuselens
