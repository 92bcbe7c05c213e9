#include "core/files/to_proto.h"

#include "core/files/declarations.h"
#include "core/files/definitions.h"
#include "core/files/metadata.h"
#include "core/files/opset.h"
#include "core/model/graph/order.h"
#include "core/model/transaction/names.h"

#include <onnx/defs/attr_proto_util.h>

#include <algorithm>
#include <set>
#include <unordered_set>
#include <utility>

namespace fuselens {
namespace {

template <typename T>
using Repeated = google::protobuf::RepeatedPtrField<T>;

void importDomain(Repeated<onnx::OperatorSetIdProto>& imports, const std::string& domain, int version) {
    bool found = false;
    for (onnx::OperatorSetIdProto& import : imports)
        if (domain.empty() ? isStandardDomain(import.domain()) : import.domain() == domain) {
            import.set_version(std::max<std::int64_t>(import.version(), version));
            found = true;
        }
    if (!found) {
        imports.Add()->set_domain(domain);
        imports.rbegin()->set_version(version);
    }
}

/// The IR version that the model's local functions and their overloads need, or 0 if it has none.
int irVersionForFunctions(const Model& model) {
    int version = 0;
    for (const GraphId id : model.graphs())
        if (model[id].kind == Graph::Kind::Function && model.has(id))
            version = std::max(version, model[id].overload.empty() ? 9 : 10);
    return version;
}

class ProtoWriter {
public:
    using Adjust = std::function<void(NodeId, onnx::NodeProto&)>;

    ProtoWriter(const Model& model, const Adjust& adjust)
        : model_(model), adjust_(adjust), order_(model), opset_(model.requiredOpset()),
          irVersion_(model.source().irVersion), valuesOf_(model.graphs().size()) {
        const auto isAhead = [&](NodeId id) { return model[id].opset > model[model[id].graph].opset; };
        if (opset_ > model[Model::mainGraph].opset || std::ranges::any_of(model.nodes(), isAhead)) {
            raise_.emplace(model, opset_);
            if (!raise_->obstacle().empty())
                throw Error("{}", raise_->obstacle());
            irVersion_ = std::max<std::int64_t>(irVersion_, irVersionFor(opset_));
        }
        // A runtime that needs an older opset knows only the IR versions of its time.
        if (setsOpset_)
            irVersion_ = std::max(irVersionFor(opset_), irVersionForFunctions(model));
        if (model.handEdits() || irVersionForFunctions(model) > 0)
            irVersion_ = std::max<std::int64_t>(irVersion_, 4); // initializers need not be listed as inputs
        for (const auto& storage : storagesOf(model))
            storageIndexes_.try_emplace(storage.get(), storageIndexes_.size());
        for (const NodeId id : model.nodes())
            if (model[id].source)
                nodeNames_.reserve(model[id].name);
        for (ValueId id{0}; id.index < model.valueIdLimit(); ++id.index)
            valuesOf_[model[id].graph.index].push_back(id);
    }

    onnx::ModelProto write() {
        onnx::ModelProto proto = *model_.source().shell;
        proto.set_ir_version(irVersion_);
        fill(*proto.mutable_graph(), Model::mainGraph);
        if (model_.handEdits())
            applyMetadata(proto, *model_.handEdits());
        eraseIf(*proto.mutable_opset_import(), [this](const auto& import) {
            return std::ranges::contains(model_.droppedImports(), import.domain()) &&
                   !domains_.contains(import.domain());
        });
        importDomains(*proto.mutable_opset_import());
        int index = 0;
        for (const GraphId id : model_.graphs())
            if (model_[id].removed && index < proto.functions_size()) {
                proto.mutable_functions()->DeleteSubrange(index, 1);
            } else if (model_[id].kind == Graph::Kind::Function && !model_[id].removed) {
                domains_.clear();
                if (index == proto.functions_size())
                    addFunction(proto, id);
                fill(*proto.mutable_functions(index), id);
                importDomains(*proto.mutable_functions(index++)->mutable_opset_import());
                importDomains(*proto.mutable_opset_import());
            }
        if (!model_.fixedDims().empty() && !model_.handEdits())
            forEach<onnx::TensorShapeProto_Dimension>(proto, [this](auto& dim) {
                if (const auto fixed = model_.fixedDims().find(dim.dim_param()); fixed != model_.fixedDims().end())
                    dim.set_dim_value(fixed->second);
            });
        return proto;
    }

private:
    void importDomains(Repeated<onnx::OperatorSetIdProto>& imports) const {
        if (setsOpset_)
            eraseIf(imports, [](const auto& import) { return isStandardDomain(import.domain()); });
        if (raise_ || setsOpset_)
            importDomain(imports, "", opset_);
        for (const std::string& domain : domains_)
            importDomain(imports, domain, 1);
    }

    void addFunction(onnx::ModelProto& proto, GraphId id) const {
        const Graph& graph = model_[id];
        onnx::FunctionProto& function = *proto.add_functions();
        function.set_name(graph.name);
        function.set_domain(graph.domain);
        function.mutable_attribute()->Assign(graph.attributes.begin(), graph.attributes.end());
        importDomain(*function.mutable_opset_import(), "", graph.opset);
        for (const ValueId input : graph.inputs)
            function.add_input(nameOf(input));
        for (const ValueId output : graph.outputs)
            function.add_output(nameOf(output));
        importDomain(*proto.mutable_opset_import(), graph.domain, 1);
        proto.set_ir_version(std::max<std::int64_t>(proto.ir_version(), 8));
    }

    void fill(onnx::GraphProto& proto, GraphId graph) {
        // Before IR version 4, initializers are listed as inputs. From then on, that would make them overridable.
        std::unordered_set<std::string> unlisted;
        for (const ValueId id : valuesOf_[graph.index]) {
            const Value& value = model_[id];
            if (value.added)
                continue;
            // After a user's edit, another value may have this name, and Declarations rewrites the model's inputs.
            if (value.kind == Value::Kind::Initializer && (value.removed || irVersion_ >= 4) &&
                (!model_.handEdits() || graph != Model::mainGraph))
                unlisted.insert(value.name);
            if (value.source && !value.removed)
                *proto.add_initializer() = constantProto(id);
        }
        eraseIf(*proto.mutable_input(), [&](const auto& input) { return unlisted.contains(input.name()); });
        if (isEdited_)
            declarations_.update(proto, graph, declarableValues(graph));
        for (const ValueId id : addedConstants(graph)) {
            *proto.add_initializer() = constantProto(id);
            if (irVersion_ < 4) {
                onnx::ValueInfoProto& input = *proto.add_input();
                input.set_name(nameOf(id));
                *input.mutable_type() = typeProto(model_[id].facts, &Dim::text);
            }
        }
        fillNodes(proto, graph);
    }

    /// The values of the graph whose declarations in the file may be kept.
    std::vector<ValueId> declarableValues(GraphId graph) const {
        const auto isDeclarable = [this](ValueId id) {
            // A result that nothing reads, such as the mask of a Dropout, may have another type at a later opset.
            const Value& value = model_[id];
            return !value.added && !value.removed && (!(raise_ || setsOpset_) || !value.producer || model_.isRead(id));
        };
        return valuesOf_[graph.index] | std::views::filter(isDeclarable) | std::ranges::to<std::vector>();
    }

    void fill(onnx::FunctionProto& proto, GraphId graph) {
        for (const ValueId id : addedConstants(graph))
            *proto.add_node() = constantNode(constantProto(id));
        if (isEdited_)
            declarations_.update(proto, graph, declarableValues(graph));
        fillNodes(proto, graph);
    }

    void fillNodes(auto& proto, GraphId graph) {
        for (const NodeId id : order_.nodesOf(graph))
            addNode(*proto.mutable_node(), id);
        // Nodes from an inlined branch may bring names that are taken, which ONNX Runtime refuses.
        std::unordered_set<std::string_view> taken;
        for (onnx::NodeProto& node : *proto.mutable_node())
            if (isEdited_ && !node.name().empty() && !taken.insert(node.name()).second)
                node.set_name(nodeNames_.unique(node.name()));
    }

    void addNode(Repeated<onnx::NodeProto>& list, NodeId id) {
        const Node& node = model_[id];
        onnx::NodeProto proto = nodeProto(node);
        if (!node.source)
            proto.set_name(nodeNames_.unique(node.name.empty() ? node.op : node.name));
        if (node.inherited)
            *proto.mutable_metadata_props() = node.inherited->metadata_props();
        if (!node.domain.empty() && (!node.source || node.editedSource))
            domains_.insert(node.domain);
        for (const ValueId input : node.inputs)
            proto.add_input(nameOf(input));
        if (const auto inputsToWrite = model_.operatorOf(node).inputsToWrite;
            inputsToWrite && (!node.source || changesShapes_))
            for (const std::size_t count = inputsToWrite(node, model_.inputFacts(node));
                 std::cmp_less(proto.input_size(), count);)
                proto.add_input("");
        for (const ValueId output : node.outputs)
            proto.add_output(nameOf(output));
        for (auto [attribute, written] : std::views::zip(node.attributes, *proto.mutable_attribute()))
            if (const auto* bodies = std::get_if<std::vector<GraphId>>(&attribute.value))
                for (const auto [i, body] : std::views::enumerate(*bodies))
                    fill(written.has_g() && i == 0 ? *written.mutable_g()
                                                   : *written.mutable_graphs(i - written.has_g()),
                         body);
        if (const onnx::GraphProto* replacement = raise_ ? raise_->replacement(id) : nullptr)
            addConverted(list, proto, *replacement);
        else
            list.Add(std::move(proto));
        if (adjust_)
            adjust_(id, *list.rbegin());
    }

    void addConverted(Repeated<onnx::NodeProto>& list, const onnx::NodeProto& original, const onnx::GraphProto& steps) {
        std::unordered_map<std::string, std::string> names{{"", ""}};
        for (const auto [i, input] : std::views::enumerate(original.input()))
            names[formatted("in{}", i)] = input;
        for (const auto [i, output] : std::views::enumerate(original.output()))
            names[formatted("out{}", i)] = output;
        const auto actual = [&](const std::string& name) {
            if (!names.contains(name))
                names[name] = valueNames_.unique(original.output(0) + "_" + original.op_type());
            return names[name];
        };
        for (const onnx::NodeProto& step : steps.node()) {
            onnx::NodeProto& added = *list.Add();
            if (&step == &*steps.node().rbegin())
                added = original; // its name, doc string and metadata
            added.set_op_type(step.op_type());
            *added.mutable_attribute() = step.attribute();
            added.clear_input();
            added.clear_output();
            for (const std::string& input : step.input())
                added.add_input(actual(input));
            for (const std::string& output : step.output())
                added.add_output(actual(output));
        }
    }

    std::vector<ValueId> addedConstants(GraphId graph) const {
        const auto isNew = [this](ValueId id) {
            return model_[id].added && model_[id].stored && !model_[id].producer && !model_[id].removed;
        };
        return valuesOf_[graph.index] | std::views::filter(isNew) | std::ranges::to<std::vector>();
    }

    onnx::TensorProto constantProto(ValueId id) const {
        if (model_[id].source) {
            onnx::TensorProto proto = *model_[id].source;
            if (std::string name = nameOf(id); name != proto.name())
                proto.set_name(std::move(name));
            return proto;
        }
        const Tensor& tensor = *model_[id].stored;
        const auto* span = std::get_if<FileSpan>(&tensor.data);
        onnx::TensorProto proto = tensorProto(span ? Tensor{tensor.type, tensor.dims} : tensor);
        if (span)
            setOnDisk(proto, storageIndexes_.at(span->file.get()), span->offset, span->length);
        proto.set_name(nameOf(id));
        return proto;
    }

    std::string nameOf(ValueId id) const { return valueNames_.of(id); }

    const Model& model_;
    const Adjust& adjust_;
    const Order order_;
    const int opset_;
    const bool setsOpset_ = model_.handEdits() && model_.handEdits()->setsOpset;
    const bool changesShapes_ = model_.handEdits() && model_.handEdits()->changesShapes;
    const bool isEdited_ =
        model_.handEdits() != nullptr ||
        std::ranges::any_of(std::views::iota(0UZ, model_.valueIdLimit()),
                            [this](std::uint32_t index) { return model_[ValueId{index}].removed; }) ||
        std::ranges::any_of(std::views::iota(0UZ, model_.nodeIdLimit()),
                            [this](std::uint32_t index) { return model_[NodeId{index}].removed; });
    std::int64_t irVersion_;
    std::optional<OpsetRaise> raise_;
    std::vector<std::vector<ValueId>> valuesOf_;
    std::unordered_map<const Storage*, std::size_t> storageIndexes_;
    ValueNames valueNames_{model_, isEdited_};
    const Declarations declarations_{model_, valueNames_};
    UniqueNames nodeNames_;
    /// The domains of the nodes that were added to the main graph or function now being written.
    std::set<std::string> domains_;
};

} // namespace

onnx::ModelProto modelProto(const Model& model, const ProtoWriter::Adjust& adjust) {
    return ProtoWriter(withFunctions(model), adjust).write();
}

Storages storagesOf(const Model& model) {
    Storages storages = model.source().files;
    std::unordered_set seen(std::from_range, storages);
    for (const ValueId id : model.values())
        if (const auto* span =
                model[id].added && model[id].stored ? std::get_if<FileSpan>(&model[id].stored->data) : nullptr;
            span && seen.insert(span->file).second)
            storages.push_back(span->file);
    return storages;
}

onnx::NodeProto constantNode(const onnx::TensorProto& tensor) {
    onnx::NodeProto node;
    node.set_op_type("Constant");
    node.add_output(tensor.name());
    *node.add_attribute() = onnx::MakeAttribute("value", tensor);
    return node;
}

} // namespace fuselens
