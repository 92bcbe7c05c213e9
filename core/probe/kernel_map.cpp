#include "core/probe/kernel_map.h"

#include "core/base/error.h"
#include "core/files/convert/conversion.h"
#include "core/model/graph/order.h"
#include "core/model/transaction/patch.h"
#include "core/run/runtime/node_marks.h"

#include <algorithm>
#include <unordered_set>

namespace fuselens {
namespace {

class KernelMapper {
public:
    KernelMapper(const Model& model, const std::vector<Execution::Kernel>& kernels)
        : model_(model), kernels_(kernels), groupOf_(model.nodeIdLimit()), isResultGone_(model.nodeIdLimit(), true),
          isConstant_(model.nodeIdLimit()) {
        const Order order(model);
        for (const GraphId graph : model.graphs())
            if (model.has(graph) && model.rootOf(graph) == Model::mainGraph)
                nodes_.append_range(order.nodesOf(graph));
        map_.groupOfKernel.resize(kernels.size());
    }

    KernelMap run() && {
        findResults();
        followNames();
        // Without the runtime's graph, nothing tells a fused node from one that a provider has compiled.
        if (std::ranges::any_of(kernels_, [](const Execution::Kernel& kernel) { return !kernel.outputs.empty(); })) {
            addEpilogues();
            followResults();
            followReaders();
            addFusedProducers();
        }
        for (KernelMap::Group& group : map_.groups)
            std::ranges::stable_sort(group.nodes, {}, [&](NodeId id) { return rankIn(group, id); });
        return std::move(map_);
    }

private:
    using GroupIndex = std::optional<std::size_t>;

    /// The node whose result this is. Where the runtime has inlined an If, it is the one in the branch that remains.
    NodeId producerOf(const std::string& result) const {
        const NodeMark mark = NodeMark::in(result, model_);
        NodeId id = mark.node;
        for (std::size_t index = mark.output.value_or(0); id && index < model_[id].outputs.size();) {
            const GraphId branch = liveBranchOf(model_, model_[id]);
            const ValueId inner = branch ? model_[branch].outputs[index] : ValueId();
            if (!inner || !model_[inner].producer || model_[inner].graph != branch)
                break;
            id = model_[inner].producer;
            index = std::ranges::find(model_[id].outputs, inner) - model_[id].outputs.begin();
        }
        return id;
    }

    /// Notes which nodes' results the runtime still has, and which it can compute as it loads.
    void findResults() {
        for (const Execution::Kernel& kernel : kernels_)
            for (const auto* values : {&kernel.inputs, &kernel.outputs})
                for (const std::string& value : *values)
                    if (const NodeId id = producerOf(value))
                        isResultGone_[id.index] = false;
        const auto isKnown = [this](ValueId id) {
            return !id || model_[id].isStoredConstant() ||
                   (model_[id].producer && isConstant_[model_[id].producer.index]);
        };
        for (const NodeId id : nodes_) {
            const Node& node = model_[id];
            isConstant_[id.index] = (node.output(0) && model_[node.output(0)].facts.integers()) ||
                                    (node.bodies().empty() && std::ranges::all_of(node.inputs, isKnown));
        }
    }

    /// Adds the node to the group, unless it has one already.
    void join(NodeId id, GroupIndex group) {
        if (!id || !group || groupOf_[id.index])
            return;
        groupOf_[id.index] = group;
        map_.groups[*group].nodes.push_back(id);
    }

    /// Gives the kernel to the group of `id`, which is started if need be, and adds the nodes whose results it gives.
    void attach(std::size_t index, NodeId id) {
        const Execution::Kernel& kernel = kernels_[index];
        if (!groupOf_[id.index]) {
            map_.groups.push_back({{}, kernel.name.empty() ? model_[id].op : kernel.op});
            join(id, map_.groups.size() - 1);
        }
        map_.groupOfKernel[index] = groupOf_[id.index];
        for (const std::string& output : kernel.outputs)
            join(producerOf(output), groupOf_[id.index]);
    }

    void followNames() {
        for (const auto [index, kernel] : std::views::enumerate(kernels_))
            if (const NodeId id = NodeMark::in(kernel.name, model_).node)
                attach(index, id);
    }

    /// In a blocked layout all values are renamed, so no result shows that a Conv has taken in the Add and the Relu
    /// after it. An elementwise node is taken to be fused into the node before it, if it alone read a result that is
    /// gone.
    void addEpilogues() {
        for (const NodeId id : nodes_)
            if (model_.operatorOf(model_[id]).has(trait::elementwise))
                for (const ValueId input : model_[id].inputs)
                    if (const NodeId producer = input ? model_[input].producer : NodeId();
                        producer && isResultGone_[producer.index] && !model_.hasMoreUsesThan(input, 1))
                        join(id, groupOf_[producer.index]);
    }

    void followResults() {
        for (const auto [index, kernel] : std::views::enumerate(kernels_))
            for (const std::string& output : kernel.outputs)
                if (const NodeId id = producerOf(output); id && !map_.groupOfKernel[index])
                    attach(index, id);
    }

    /// The remaining kernels are inner steps of a definition, or convert an input for the kernel that reads them.
    void followReaders() {
        std::unordered_map<std::string_view, GroupIndex> firstReaders;
        for (auto [kernel, group] : std::views::zip(kernels_, map_.groupOfKernel) | std::views::reverse) {
            for (const std::string& output : kernel.outputs)
                if (!group && !output.empty())
                    group = firstReaders[output];
            for (const std::string& input : kernel.inputs)
                firstReaders[input] = group;
        }
    }

    void addFusedProducers() {
        for (const NodeId id : nodes_ | std::views::reverse)
            if (groupOf_[id.index])
                for (const ValueId input : model_[id].inputs)
                    if (const NodeId producer = input ? model_[input].producer : NodeId();
                        producer && isResultGone_[producer.index] && !isConstant_[producer.index])
                        join(producer, groupOf_[id.index]);
    }

    /// The lower, the more of the group's work the node is likely to do.
    int rankIn(const KernelMap::Group& group, NodeId id) const {
        const Node& node = model_[id];
        if (node.op == group.op)
            return 0;
        constexpr Traits light = trait::movesElements | trait::computesNothing | trait::quantizes;
        if (model_.isPassThrough(node) || model_.operatorOf(node).has(light))
            return 3;
        return model_.operatorOf(node).has(trait::elementwise) ? 2 : 1;
    }

    const Model& model_;
    const std::vector<Execution::Kernel>& kernels_;
    /// Those of the main graph and its bodies, each graph in topological order.
    std::vector<NodeId> nodes_;
    // These three are by node.
    std::vector<GroupIndex> groupOf_;
    std::vector<bool> isResultGone_;
    std::vector<bool> isConstant_;
    KernelMap map_;
};

} // namespace

InlinedModel::InlinedModel(const Model& original) : model_(original), originalLimit_(original.nodeIdLimit()) {
    try {
        Transaction transaction(model_);
        auto originals = inlineFunctions(transaction);
        transaction.commit();
        originals_ = std::move(originals);
    } catch (const Error&) {
        model_ = original; // the runtime then expands the calls, and each counts as one node
    }
}

NodeId InlinedModel::originalOf(NodeId id) const {
    if (id.index < originalLimit_)
        return id;
    const auto found = originals_.find(id);
    return found == originals_.end() ? NodeId() : found->second;
}

KernelMap KernelMap::of(const Model& model, const std::vector<Execution::Kernel>& kernels) {
    return KernelMapper(model, kernels).run();
}

std::vector<Execution::Kernel> kernelsOf(const Execution& execution) {
    if (!execution.kernels.empty())
        return execution.kernels;
    std::vector<Execution::Kernel> kernels;
    for (std::unordered_set<std::string_view> seen; const Execution::Event& event : execution.events)
        if (seen.insert(event.key()).second)
            kernels.push_back({event.name, event.op});
    return kernels;
}

} // namespace fuselens
