#include "core/shrink/stages.h"

#include "core/base/progress_parts.h"
#include "core/base/sort_unique.h"
#include "core/model/graph/order.h"
#include "core/model/proto/protos.h"
#include "core/model/transaction/transaction.h"
#include "core/run/inputs/reader.h"

#include <algorithm>

namespace fuselens {
namespace {

/// A stage ends at the first possible place after it has this many bytes of weights, or this many watched values.
constexpr double bytesOfStage = 128e6;
constexpr std::size_t watchedInStage = 48;

/// A node of the main graph that computes on the inputs. Nodes that only prepare constants run in any stage that needs
/// them, and so are no steps.
struct StageStep {
    std::vector<ValueId> reads;
    std::vector<ValueId> results;
    double bytes = 0;
};

double bytesInBodies(const Model& model, const Node& node) {
    double bytes = 0;
    for (const GraphId body : node.bodies())
        for (const NodeId inner : model.nodesWithin(body))
            for (const ValueId input : model[inner].inputs)
                if (input && model[input].stored && model[input].graph != Model::mainGraph)
                    bytes += static_cast<double>(model[input].stored->byteCount());
    return bytes;
}

/// The steps that the `wanted` values depend on, in topological order.
std::vector<StageStep> stepsFor(const Model& model, std::set<ValueId> wanted) {
    const Order order(model);
    std::map<ValueId, double> constantBytes;
    for (const ValueId id : model.values())
        if (model[id].isStoredConstant())
            constantBytes[id] = static_cast<double>(model[id].stored->byteCount());
    std::vector<StageStep> steps;
    for (const NodeId id : order.nodesOf(Model::mainGraph)) {
        StageStep step{.results = model[id].outputs, .bytes = bytesInBodies(model, model[id])};
        std::erase(step.results, ValueId());
        for (const auto* values : {&model[id].inputs, &order.captures(id)})
            for (const ValueId value : *values)
                if (const auto constant = constantBytes.find(value); constant != constantBytes.end())
                    step.bytes += constant->second;
                else if (value)
                    step.reads.push_back(value);
        if (step.reads.empty())
            for (const ValueId result : step.results)
                constantBytes.try_emplace(result, step.bytes);
        else
            steps.push_back(std::move(step));
    }
    std::vector<StageStep> needed;
    for (StageStep& step : steps | std::views::reverse)
        if (std::ranges::any_of(step.results, [&](ValueId id) { return wanted.contains(id); })) {
            wanted.insert_range(step.reads);
            needed.push_back(std::move(step));
        }
    std::ranges::reverse(needed);
    return needed;
}

/// The stage of each step. A stage can end only where all that later steps read are tensors of a known type and rank.
std::vector<std::size_t> stagesOf(const Model& model, const std::vector<StageStep>& steps,
                                  const std::set<ValueId>& watched) {
    std::map<ValueId, std::size_t> lastReads;
    for (const auto [index, step] : std::views::enumerate(steps))
        for (const ValueId id : step.reads)
            lastReads[id] = index;
    std::vector<std::size_t> stages;
    std::size_t stage = 0;
    std::size_t earliestEnd = 0;
    std::size_t watchedCount = 0;
    for (double bytes = 0; const StageStep& step : steps) {
        if (stages.size() > earliestEnd && step.bytes > 0 &&
            (bytes + step.bytes > bytesOfStage || watchedCount >= watchedInStage)) {
            ++stage;
            bytes = 0;
            watchedCount = 0;
        }
        stages.push_back(stage);
        bytes += step.bytes;
        for (const ValueId id : step.results) {
            watchedCount += watched.count(id);
            if (const Facts& facts = model[id].facts; !isNumeric(facts.type) || !facts.shape || facts.container)
                earliestEnd = std::max(earliestEnd, lastReads[id]);
        }
    }
    return stages;
}

/// Lists an initializer among the inputs, which makes it a default that a run may replace.
void makeReplaceable(const Value& weights, onnx::ModelProto& proto) {
    proto.set_ir_version(std::max<std::int64_t>(proto.ir_version(), 4));
    if (std::ranges::contains(proto.graph().input(), weights.name, &onnx::ValueInfoProto::name))
        return;
    onnx::ValueInfoProto& input = *proto.mutable_graph()->add_input();
    input.set_name(weights.name);
    *input.mutable_type() = typeProto(weights.facts, &Dim::text);
}

} // namespace

Stages::Stages(Model model, const std::vector<ValueId>& watched, std::vector<Feed> feeds, const RunSettings& settings,
               std::set<ValueId> replaceable)
    : model_(std::move(model)), watched_(std::from_range, watched), replaceable_(std::move(replaceable)),
      runtime_(settings.runtime), feeds_(std::move(feeds)) {
    if (!runtime_.choice->isOnnxRuntime()) // no other runtime replaces initializers
        runtime_.choice = std::make_shared<RuntimeChoice>();
    plan();
}

void Stages::plan() {
    const std::vector<StageStep> steps = stepsFor(model_, watched_);
    std::map<ValueId, std::size_t> origins;
    stages_.resize(watched_.empty() ? 0 : 1);
    double bytes = 0;
    for (const auto [step, stage] : std::views::zip(steps, stagesOf(model_, steps, watched_))) {
        stages_.resize(stage + 1);
        stages_[stage].bytesSoFar = bytes += step.bytes;
        for (const ValueId id : step.reads) {
            const auto origin = origins.find(id);
            if (origin != origins.end() && origin->second == stage)
                continue;
            stages_[stage].inputs.push_back(id);
            lastReads_[id] = stage;
            if (origin != origins.end())
                stages_[origin->second].outputs.push_back(id);
        }
        for (const ValueId id : step.results)
            origins[id] = stage;
    }
    for (const ValueId id : watched_) {
        stages_[origins[id]].outputs.push_back(id);
        if (model_[id].kind == Value::Kind::Input) {
            stages_.front().inputs.push_back(id);
            lastReads_.try_emplace(id, 0);
        }
    }
    for (Stage& stage : stages_) {
        sortUnique(stage.inputs);
        sortUnique(stage.outputs);
    }
}

bool Stages::loadNext(const Progress& progress) {
    loaded_.reset();
    if (loadedCount_ == stages_.size())
        return false;
    const Stage& stage = stages_[loadedCount_++];
    Transaction cut = Transaction::trialOn(model_);
    cut.setOutputs(stage.outputs);
    cut.setInputs(stage.inputs);
    cut.dropUnreadNodes();
    cut.outdateDeclarations();
    cut.settle();
    onnx::ModelProto proto = runnableProto(cut.model());
    replaced_ = replaceable_;
    std::erase_if(replaced_, [&](ValueId id) { return !cut.model().has(id); });
    for (const ValueId id : replaced_)
        makeReplaceable(model_[id], proto);
    loaded_.emplace(Runnable::inFile(std::move(proto), cut.model(), partOf(progress).as("Loading a part of the model")),
                    Runtime(runtime_));
    spool_ = {};
    return true;
}

Stages::Results Stages::run(std::size_t index, Feed replacements, const Progress& progress) {
    const std::size_t now = loadedCount_ - 1;
    Feed& feed = feeds_[index];
    for (const ValueId id : stages_[now].inputs)
        if (const auto given = feed.find(model_[id].name); given != feed.end()) {
            replacements.insert(*given);
            if (lastReads_.at(id) == now)
                feed.erase(given);
        }
    Outputs outputs = loaded_->run(replacements, progress);
    Results results;
    for (auto [id, output] : std::views::zip(stages_[now].outputs, outputs)) {
        if (model_[id].producer && lastReads_.contains(id))
            feed[model_[id].name] = spooled(output, spool_);
        if (watched_.contains(id))
            results[id] = std::make_shared<Tensor>(std::move(output));
    }
    return results;
}

Progress Stages::partOf(const Progress& whole) const {
    const double all = stages_.back().bytesSoFar + 1;
    return fuselens::partOf(whole, loadedCount_ > 1 ? stages_[loadedCount_ - 2].bytesSoFar / all : 0,
                            stages_[loadedCount_ - 1].bytesSoFar / all);
}

} // namespace fuselens
