#include "core/probe/values.h"

#include "core/compare/diff/alignment.h"
#include "core/files/binary_format.h"
#include "core/files/read.h"
#include "core/model/transaction/names.h"
#include "core/run/inputs/arrays.h"
#include "core/run/loaded_model.h"
#include "core/run/samples/samples.h"
#include "core/run/samples/size_constraints.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace fuselens {
namespace {

/// Adds the names that the node and its bodies read. Names local to a body are added too, which does no harm.
void addReads(const onnx::NodeProto& node, std::set<std::string>& names) {
    names.insert_range(node.input());
    for (const onnx::AttributeProto& attribute : node.attribute()) {
        for (const onnx::NodeProto& inner : attribute.g().node())
            addReads(inner, names);
        for (const onnx::ValueInfoProto& output : attribute.g().output())
            names.insert(output.name());
    }
}

/// Runs the main graph in stages of a few nodes, so that every result can be seen while only live values stay in
/// memory. ONNX Runtime's optimisations are off.
class StagedRun {
public:
    using Results = std::vector<std::pair<ValueId, TensorPtr>>;

    StagedRun(const Model& model, Feed inputs, Runtime runtime, Progress progress)
        : model_(withInputSizes(
              model,
              [&](const Value& input, std::size_t axis) -> Dim { return inputs.at(input.name)->dims.at(axis); })),
          shell_(runnableProto(model)), live_(std::move(inputs)), runtime_(std::move(runtime)),
          progress_(std::move(progress)) {
        if (const auto missing = missingWeightsOf(model); !missing.empty())
            throw Error("{}", missing.front());
        whole_.Swap(shell_.mutable_graph());
        shell_.set_ir_version(std::max<std::int64_t>(shell_.ir_version(), 4));
        for (const ValueNames names(model, false); const ValueId id : model.values())
            if (model[id].graph == Model::mainGraph)
                values_[names.of(id)] = id;
        for (const onnx::TensorProto& weights : whole_.initializer())
            weights_[weights.name()] = &weights;
        for (const auto [index, node] : std::views::enumerate(whole_.node())) {
            std::set<std::string> reads;
            addReads(node, reads);
            for (const std::string& name : reads)
                lastReader_[name] = static_cast<int>(index);
            if (node.op_type() == "Constant" && node.output_size() == 1)
                constants_[node.output(0)] = &node;
        }
    }

    StagedRun(const StagedRun&) = delete;
    StagedRun& operator=(const StagedRun&) = delete;

    bool isDone() const { return hasBegun_ && next_ == whole_.node_size(); }

    /// Runs the next stage and returns its tensors in order. The first call returns the inputs. Throws Error.
    Results next() {
        Results results;
        if (!std::exchange(hasBegun_, true)) {
            for (const ValueId id : model_[Model::mainGraph].inputs)
                if (live_.contains(model_[id].name))
                    results.emplace_back(id, live_[model_[id].name]);
            return results;
        }
        const int first = std::exchange(next_, endOfStage());
        const Progress progress = progress_.as("Running the model", first, whole_.node_size());
        progress({}, 0, 0);
        Feed feed;
        onnx::ModelProto stage = stageOf(first, feed);
        const std::vector<std::string> names(std::from_range, stage.graph().output() |
                                                                  std::views::transform(&onnx::ValueInfoProto::name));
        if (names.empty())
            return results;
        const LoadedModel loaded(Runnable::inFile(std::move(stage), model_, progress), runtime_);
        for (Outputs outputs = loaded.run(feed, progress, RunMode::Once);
             auto [name, output] : std::views::zip(names, outputs)) {
            const TensorPtr tensor = live_[name] = std::make_shared<Tensor>(std::move(output));
            if (values_.contains(name) && tensor->type != ElementType::Unknown)
                results.emplace_back(values_[name], tensor);
        }
        std::erase_if(live_, [this](const auto& entry) {
            return !lastReader_.contains(entry.first) || lastReader_[entry.first] < next_;
        });
        return results;
    }

private:
    /// Sequences and strings cannot be fed, so they stay within one stage.
    int endOfStage() {
        constexpr std::int64_t mostBytes = 48'000'000;
        constexpr int mostNodes = 400;
        int end = next_;
        std::int64_t bytes = 0;
        for (int needed = end + 1;
             end < whole_.node_size() && (end < needed || (bytes < mostBytes && end < next_ + mostNodes)); ++end) {
            for (const std::string& name : whole_.node(end).input())
                if (weights_.contains(name))
                    bytes += static_cast<std::int64_t>(rawSize(*weights_[name]).value_or(0));
            for (const std::string& name : whole_.node(end).output()) {
                const Facts facts = values_.contains(name) ? model_[values_[name]].facts : Facts();
                bytes += facts.sizes().and_then(elementCount).value_or(1 << 18) * bitsOf(facts.type) / 8;
                if (facts.container || facts.type == ElementType::String)
                    needed = std::max(needed, lastReader_[name] + 1);
            }
        }
        return end;
    }

    onnx::ModelProto stageOf(int first, Feed& feed) {
        onnx::ModelProto stage = shell_;
        onnx::GraphProto& graph = *stage.mutable_graph();
        *graph.mutable_sparse_initializer() = whole_.sparse_initializer();
        std::set<std::string> reads;
        for (int index = first; index < next_; ++index)
            addReads(whole_.node(index), reads);
        for (const std::string& name : reads)
            if (live_.contains(name)) {
                const Tensor& tensor = *(feed[name] = live_[name]);
                onnx::ValueInfoProto& input = *graph.add_input();
                input.set_name(name);
                *input.mutable_type() = typeProto({tensor.type, unknownShape(tensor.dims.size())}, &Dim::name);
            } else if (weights_.contains(name)) {
                *graph.add_initializer() = *weights_[name];
            } else if (constants_.contains(name)) {
                *graph.add_node() = *constants_[name];
            }
        for (int index = first; index < next_; ++index)
            if (const onnx::NodeProto& node = whole_.node(index); node.op_type() != "Constant")
                for (const std::string& name : (*graph.add_node() = node).output())
                    if (!name.empty())
                        graph.add_output()->set_name(name);
        return stage;
    }

    const Model model_;
    /// The serialised model without its main graph, and that graph.
    onnx::ModelProto shell_;
    onnx::GraphProto whole_;
    // The keys are the names in the serialised graph.
    std::unordered_map<std::string, ValueId> values_;
    std::unordered_map<std::string, const onnx::TensorProto*> weights_;
    std::unordered_map<std::string, const onnx::NodeProto*> constants_;
    std::unordered_map<std::string, int> lastReader_;
    Feed live_;
    int next_ = 0;
    bool hasBegun_ = false;
    Runtime runtime_;
    const Progress progress_;
};

/// Maps values of the first model to their counterparts in the second: by aligned producers, else by name, else by
/// aligned readers.
std::unordered_map<ValueId, ValueId> counterparts(const Model& first, const Model& second) {
    const Alignment alignment(first, second);
    std::unordered_map<ValueId, ValueId> pairs(std::from_range, alignment.inputs);
    const auto pairBy = [&](std::vector<ValueId> Node::* list) {
        for (const NodeId id : first.nodes())
            if (const NodeId other = alignment.inSecond[id.index]; other && first[id].op == second[other].op)
                pairs.insert_range(std::views::zip(first[id].*list, second[other].*list));
    };
    pairs.insert_range(pairUp(first, Model::mainGraph, second, Model::mainGraph, &Graph::outputs));
    pairBy(&Node::outputs);
    for (const ValueId id : first.values())
        for (const ValueId other : first[id].added ? std::vector<ValueId>() : second.valuesNamed(first[id].name))
            if (second[other].graph == Model::mainGraph)
                pairs.emplace(id, other);
    pairBy(&Node::inputs);
    std::erase_if(pairs, [&](const auto& pair) {
        return !pair.first || !pair.second || first[pair.first].stored || second[pair.second].stored;
    });
    return pairs;
}

/// Runs the other model only as far as needed, and keeps each tensor until it has been asked for.
class CounterpartRun {
public:
    CounterpartRun(const Model& model, const Model& other, const std::unordered_map<ValueId, ValueId>& pairs,
                   const Feed& inputs, const Runtime& runtime, const Progress& progress)
        : pairs_(pairs), run_(other, inputsOf(other, model, inputs), runtime, progress.as("Running both models")) {
        for (const ValueId id : pairs | std::views::values)
            ++wanted_[id];
    }

    /// Returns null if the value has no counterpart.
    TensorPtr counterpartOf(ValueId value) {
        if (!pairs_.contains(value))
            return nullptr;
        const ValueId id = pairs_.at(value);
        while (!kept_.contains(id) && !run_.isDone())
            for (const auto& [result, tensor] : run_.next())
                if (wanted_.contains(result))
                    kept_[result] = tensor;
        TensorPtr tensor = kept_[id];
        if (--wanted_[id] == 0)
            kept_.erase(id);
        return tensor;
    }

private:
    static Feed inputsOf(const Model& other, const Model& model, const Feed& inputs) {
        Feed renamed;
        for (const auto& [own, theirs] : pairUp(model, Model::mainGraph, other, Model::mainGraph, &Graph::inputs))
            if (own && theirs && inputs.contains(model[own].name))
                renamed[other[theirs].name] = inputs.at(model[own].name);
        const std::vector<Feed> fitting = inputsThatFit({renamed}, other);
        for (const ValueId id : other[Model::mainGraph].inputs)
            if (!other[id].stored && (fitting.empty() || !fitting.front().contains(other[id].name)))
                throw Error("the other model's input {} is not like any of this one", quote(other[id].name));
        return fitting.empty() ? Feed() : fitting.front();
    }

    const std::unordered_map<ValueId, ValueId>& pairs_;
    StagedRun run_;
    std::unordered_map<ValueId, int> wanted_;
    std::unordered_map<ValueId, TensorPtr> kept_;
};

void mergeInto(Statistics& total, const Statistics& more) {
    const auto finite = static_cast<double>(total.finite + more.finite);
    if (more.finite > 0)
        total.mean += (more.mean - total.mean) * (static_cast<double>(more.finite) / finite);
    total.lowest = std::min(total.lowest, more.lowest);
    total.highest = std::max(total.highest, more.highest);
    for (const auto count : {&Statistics::finite, &Statistics::zeros, &Statistics::notANumber, &Statistics::infinite})
        total.*count += more.*count;
}

/// Counterparts of another kind or shape are skipped, since a name may have passed to an unrelated value.
void noteCloseness(Values::Record& record, const Tensor& theirs, const Tensor& own, bool isOutput) {
    if (isFloating(theirs.type) == isFloating(own.type) && (theirs.dims == own.dims || isOutput))
        (record.closeness ? *record.closeness : record.closeness.emplace()).merge(Closeness::of(theirs, own));
}

const Values::Record* firstOf(const std::vector<Values::Record>& records, const auto& test) {
    const auto found = std::ranges::find_if(records, test);
    return found == records.end() ? nullptr : &*found;
}

} // namespace

double Values::Record::magnitude() const {
    return statistics.finite == 0 ? 0 : std::max(-statistics.lowest, statistics.highest);
}

bool Values::Record::overflowsFloat16() const {
    return isFloating(type) && magnitude() > 65504;
}

Values Values::of(const Model& model, const Model* other, const RunSettings& settings) {
    const std::vector<Feed> sets = samplesFor(model, settings, 1);
    const Progress& progress = settings.progress;
    const Runtime runtime(settings.runtime);
    Values values;
    values.firstRun = {.inputs = {sets.front()}, .runtime = settings.runtime};
    values.isCompared = other != nullptr;
    const auto pairs = other ? counterparts(model, *other) : std::unordered_map<ValueId, ValueId>();
    for (const Feed& inputs : sets) {
        std::optional<CounterpartRun> otherRun;
        if (other)
            otherRun.emplace(model, *other, pairs, inputs, runtime, progress);
        for (StagedRun run(model, inputs, runtime, progress); !run.isDone();)
            for (const auto& [id, tensor] : run.next()) {
                const auto [place, isNew] = values.places_.try_emplace(id, values.records.size());
                if (isNew)
                    values.records.emplace_back(id, tensor->type, tensor->dims, Statistics::of(*tensor));
                Record& record = values.records[place->second];
                if (!isNew)
                    mergeInto(record.statistics, Statistics::of(*tensor));
                if (const TensorPtr theirs = otherRun ? otherRun->counterpartOf(id) : nullptr)
                    noteCloseness(record, *theirs, *tensor, model[id].outputCount > 0);
            }
    }
    return values;
}

TensorPtr Values::elementsOf(const Model& model, ValueId value, const Progress& progress) const {
    for (StagedRun run(model, firstRun.inputs.front(), Runtime(firstRun.runtime), progress); !run.isDone();)
        for (const auto& [id, tensor] : run.next())
            if (id == value)
                return tensor;
    throw Error("{} is no tensor of the main graph", quote(model[value].name));
}

const Values::Record* Values::find(ValueId value) const {
    return places_.contains(value) ? &records[places_.at(value)] : nullptr;
}

const Values::Record* Values::firstNotFinite() const {
    return firstOf(records, [](const Record& record) { return !record.isFinite(); });
}

const Values::Record* Values::firstNaN() const {
    return firstOf(records, [](const Record& record) { return record.statistics.notANumber > 0; });
}

const Values::Record* Values::firstOverflow() const {
    return firstOf(records, [](const Record& record) {
        return record.overflowsFloat16() && (record.statistics.highest > 65504 || record.statistics.lowest > -1e38);
    });
}

const Values::Record* Values::firstParting() const {
    const auto errorOf = [](const Record& record) {
        return record.closeness ? std::min(record.closeness->relativeError, 1.0) : 0;
    };
    const double largest = records.empty() ? 0 : errorOf(std::ranges::max(records, {}, errorOf));
    return firstOf(records, [&](const Record& record) {
        return errorOf(record) > std::max(toleranceFor(ElementType::Float32), largest / 10);
    });
}

} // namespace fuselens
