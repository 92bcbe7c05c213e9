#include "core/files/submodel.h"

#include "core/files/opset.h"
#include "core/model/graph/draft.h"
#include "core/model/graph/order.h"
#include "core/model/proto/protos.h"

#include <algorithm>
#include <set>
#include <unordered_set>
#include <utility>

namespace fuselens {
namespace {

std::shared_ptr<Source> sourceFor(const Model& model, int opset, const std::shared_ptr<onnx::ModelProto>& shell) {
    shell->mutable_graph()->set_name("part");
    shell->add_opset_import()->set_version(opset);
    for (const onnx::OperatorSetIdProto& import : model.source().shell->opset_import())
        if (!isStandardDomain(import.domain()))
            *shell->add_opset_import() = import;
    // `parts` keeps alive the messages that the copied nodes point to.
    return std::make_shared<Source>(Source{.files = model.source().files,
                                           .shell = shell,
                                           .parts = model.source().parts,
                                           .irVersion = std::max(irVersionFor(opset), 8)});
}

class SubmodelCutter {
public:
    SubmodelCutter(const Model& model, const std::vector<NodeId>& nodes)
        : model_(model), part_(model), order_(model), kept_(std::from_range, nodes) {
        shell_->mutable_graph()->Clear();
        shell_->mutable_graph()->set_name("excerpt");
        *shell_->mutable_graph()->mutable_sparse_initializer() = model.source().shell->graph().sparse_initializer();
        shell_->clear_training_info();
        for (const ValueId id : model.values())
            if (model[id].graph == Model::mainGraph)
                names_.insert(model[id].name);
    }

    Model cut() && {
        const std::set<NodeId> chosen = kept_;
        const std::set<ValueId> boundary = keepConstantProducers();
        for (const NodeId id : model_.nodes())
            if (model_.rootOf(model_[id].graph) == Model::mainGraph && !isWithinKeptNode(id))
                part_.remove(id);
        for (const NodeId id : kept_)
            moveToMainGraph(id);
        for (const ValueId id : model_.values())
            if (model_[id].graph == Model::mainGraph && !part_.has(part_[id].producer) && !boundary.contains(id))
                part_.edit(id).removed = true;

        for (const ValueId id : boundary) {
            moveToMainGraph(id);
            Value& value = part_.edit(id);
            value.producer = {};
            if (!value.isStoredConstant() && value.kind != Value::Kind::Initializer) {
                value.kind = Value::Kind::Input;
                declare(id, *shell_->mutable_graph()->add_input());
            }
        }
        const auto isOutside = [&](Use use) { return !isWithinKeptNode(use.node); };
        for (const NodeId id : chosen)
            for (const ValueId output : model_[id].outputs)
                if (output &&
                    (model_[output].outputCount > 0 || std::ranges::any_of(model_.usesOf(output), isOutside) ||
                     (!model_.isRead(output) && output == model_[id].output(0))))
                    declare(output, *shell_->mutable_graph()->add_output());

        auto source = std::make_shared<Source>(model_.source());
        source->shell = shell_;
        source->irVersion = std::max<std::int64_t>(source->irVersion, 4);
        part_.setSource(source);
        return std::move(part_);
    }

private:
    bool isWithinKeptNode(NodeId id) const {
        while (id && !kept_.contains(id))
            id = model_[model_[id].graph].owner;
        return static_cast<bool>(id);
    }

    /// Also keeps the nodes that compute the constants and shapes that are read. Returns the other values read.
    std::set<ValueId> keepConstantProducers() {
        std::set<ValueId> boundary;
        for (std::vector<NodeId> worklist(std::from_range, kept_); !worklist.empty();) {
            const NodeId id = worklist.back();
            worklist.pop_back();
            for (const ValueId value : readsOf(id)) {
                const Value& read = model_[value];
                const bool isDerived = read.producer && (read.facts.constant || read.facts.elements || read.stored);
                if (isDerived && kept_.insert(read.producer).second)
                    worklist.push_back(read.producer);
                else if (!read.producer || !isWithinKeptNode(read.producer))
                    boundary.insert(value);
            }
        }
        std::erase_if(boundary, [&](ValueId id) {
            return kept_.contains(model_[id].producer) || isWithinKeptNode(model_[model_[id].graph].owner);
        });
        return boundary;
    }

    /// The values that the node reads, including from within its bodies.
    std::vector<ValueId> readsOf(NodeId id) const {
        std::vector<ValueId> reads = model_[id].inputs;
        for (const GraphId body : model_[id].bodies()) {
            reads.append_range(model_[body].outputs);
            for (const NodeId inner : order_.nodesOf(body))
                reads.append_range(readsOf(inner));
        }
        std::erase(reads, ValueId());
        return reads;
    }

    void moveToMainGraph(NodeId id) {
        Node node = model_[id];
        node.graph = Model::mainGraph;
        part_.remove(id);
        const NodeId moved = part_.add(node);
        for (const GraphId body : node.bodies())
            part_.edit(body).owner = moved;
        for (const ValueId output : node.outputs)
            if (output)
                moveToMainGraph(output);
    }

    /// If the value's name is taken in the main graph, it is marked as added, so that the writer renames it.
    void moveToMainGraph(ValueId id) {
        if (Value& value = part_.edit(id);
            std::exchange(value.graph, Model::mainGraph) != Model::mainGraph && !names_.insert(value.name).second)
            value.added = true;
    }

    void declare(ValueId id, onnx::ValueInfoProto& info) {
        Value& value = part_.edit(id);
        if (!value.facts.container && (value.facts.type == ElementType::Unknown || !value.facts.shape))
            throw Error("the type and rank of {} are not known, so it can be no input or output", quote(value.name));
        if (std::exchange(value.added, false))
            part_.rename(id, formatted("{}_{}", value.name, id.index));
        info.set_name(value.name);
        *info.mutable_type() =
            typeProto(value.facts, [](const Dim& dim) { return dim.text() == "?" ? "" : dim.text(); });
    }

    const Model& model_;
    Draft part_;
    const Order order_;
    std::set<NodeId> kept_;
    std::set<std::string> names_;
    std::shared_ptr<onnx::ModelProto> shell_ = std::make_shared<onnx::ModelProto>(*model_.source().shell);
};

} // namespace

Model submodel(const Model& model, const std::vector<NodeId>& nodes) {
    if (nodes.empty())
        throw Error("no node is selected");
    if (model.rootOf(model[nodes.front()].graph) != Model::mainGraph)
        throw Error("the nodes lie in a function, whose types depend on its caller; select the call instead");
    return SubmodelCutter(model, nodes).cut();
}

std::vector<ValueId> boundaryOf(const Model& model, const std::vector<NodeId>& nodes) {
    std::unordered_set<ValueId> seen{ValueId()};
    for (const NodeId id : nodes)
        seen.insert_range(model[id].outputs);
    std::vector<ValueId> boundary;
    for (const NodeId id : nodes)
        for (const ValueId input : model[id].inputs)
            if (seen.insert(input).second)
                boundary.push_back(input);
    return boundary;
}

Model anonymousSubmodel(const Model& model, const std::vector<NodeId>& nodes, const std::vector<ValueId>& inputs,
                        const std::vector<ValueId>& outputs) {
    const int opset = model[model[outputs.front()].graph].opset;
    const auto shell = std::make_shared<onnx::ModelProto>();
    Draft part(sourceFor(model, opset, shell), model.operators());
    part.add(Graph{.opset = opset});
    std::unordered_map<ValueId, ValueId> copies{{ValueId(), ValueId()}};
    const auto copy = [&](ValueId id, Value value) {
        value.graph = Model::mainGraph;
        value.facts = model[id].facts;
        if (value.name.empty())
            value.name = formatted("v{}", copies.size());
        return copies[id] = part.add(std::move(value));
    };
    const auto declare = [&](ValueId id, const std::string& name, onnx::ValueInfoProto& info) {
        info.set_name(name);
        if (model[id].facts.type != ElementType::Unknown)
            info.mutable_type()->mutable_tensor_type()->set_elem_type(static_cast<int>(model[id].facts.type));
        return name;
    };
    for (const auto [i, id] : std::views::enumerate(inputs))
        copy(id, {declare(id, formatted("in{}", i), *shell->mutable_graph()->add_input()), Value::Kind::Input});
    std::unordered_set<ValueId> produced;
    for (const NodeId id : nodes)
        produced.insert_range(model[id].outputs);
    std::vector<ValueId> read = boundaryOf(model, nodes);
    std::ranges::copy_if(outputs, std::back_inserter(read), [&](ValueId id) { return !produced.contains(id); });
    for (const ValueId id : read)
        if (!copies.contains(id))
            copy(id, {.kind = Value::Kind::Initializer, .stored = model[id].facts.tensor(), .added = true});
    for (const auto [i, id] : std::views::enumerate(outputs)) {
        Value output{declare(id, formatted("out{}", i), *shell->mutable_graph()->add_output())};
        output.graph = Model::mainGraph;
        if (copies.contains(id))
            part.add(Node{.op = "Identity",
                          .inputs = {copies[id]},
                          .outputs = {part.add(output)},
                          .graph = Model::mainGraph,
                          .opset = opset});
        else
            copy(id, output);
    }
    for (const auto [position, id] : std::views::enumerate(nodes)) {
        Node node = model[id];
        node.graph = Model::mainGraph;
        node.position = position;
        node.removed = false;
        for (auto* values : {&node.inputs, &node.outputs})
            for (ValueId& value : *values)
                value = copies.contains(value) ? copies[value] : copy(value, {});
        part.add(std::move(node));
    }
    return part;
}

} // namespace fuselens
