#include "core/probe/staged_run.h"

#include "core/files/binary_format.h"
#include "core/files/read.h"
#include "core/model/transaction/names.h"
#include "core/run/loaded_model.h"
#include "core/run/samples/size_constraints.h"

#include <algorithm>
#include <set>
#include <utility>

namespace fuselens {
namespace {

/// With those of its bodies, whose own names do no harm.
void addReads(const onnx::NodeProto& node, std::set<std::string>& names) {
    names.insert_range(node.input());
    for (const onnx::AttributeProto& attribute : node.attribute()) {
        for (const onnx::NodeProto& inner : attribute.g().node())
            addReads(inner, names);
        for (const onnx::ValueInfoProto& output : attribute.g().output())
            names.insert(output.name());
    }
}

} // namespace

class StagedRun::State {
public:
    State(const Model& model, Feed inputs, Runtime runtime, Progress progress)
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

    bool isDone() const { return hasBegun_ && next_ == whole_.node_size(); }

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
    /// The model without its main graph, and that.
    onnx::ModelProto shell_;
    onnx::GraphProto whole_;
    // By their names in those.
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

StagedRun::StagedRun(const Model& model, Feed inputs, Runtime runtime, Progress progress)
    : state_(std::make_unique<State>(model, std::move(inputs), std::move(runtime), std::move(progress))) {}

StagedRun::~StagedRun() = default;

bool StagedRun::isDone() const {
    return state_->isDone();
}

StagedRun::Results StagedRun::next() {
    return state_->next();
}

} // namespace fuselens
