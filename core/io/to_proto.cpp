#include "core/io/to_proto.h"

#include "core/base/error.h"
#include "core/edit/names.h"
#include "core/graph/order.h"
#include "core/io/definitions.h"
#include "core/io/interface.h"
#include "core/io/opset.h"

#include <onnx/defs/attr_proto_util.h>

#include <algorithm>
#include <set>
#include <unordered_set>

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

/// A wrong rank or size, such as -1 for an open one, passes the checker only as long as that cannot infer the true one.
void correctShape(onnx::ValueInfoProto& info, const Facts& known) {
    if (!known.shape || !info.type().tensor_type().has_shape())
        return;
    auto& dims = *info.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim();
    if (dims.size() != known.rank())
        dims = typeProto(known, [](const Dim&) { return ""; }).tensor_type().shape().dim();
    for (auto [declared, size] : std::views::zip(dims, *known.shape))
        if (declared.has_dim_value() && size.value())
            declared.set_dim_value(*size.value());
        else if (declared.dim_value() < 0)
            declared.clear_dim_value();
}

class Writer {
public:
    using Adjust = std::function<void(NodeId, onnx::NodeProto&)>;

    Writer(const Model& model, const Adjust& adjust)
        : model_(model), adjust_(adjust), order_(model), opset_(model.requiredOpset()),
          irVersion_(model.source().irVersion), valuesOf_(model.graphs().size()) {
        const auto isAhead = [&](NodeId id) { return model[id].opset > model[model[id].graph].opset; };
        if (opset_ > model[Model::mainGraph].opset || std::ranges::any_of(model.nodes(), isAhead)) {
            raise_.emplace(model, opset_);
            if (!raise_->obstacle().empty())
                throw Error("{}", raise_->obstacle());
            irVersion_ = std::max<std::int64_t>(irVersion_, irVersionFor(opset_));
        }
        const auto isFunction = [&](GraphId id) { return model[id].kind == Graph::Kind::Function; };
        if (model.isEditedByHand() || std::ranges::any_of(model.graphs(), isFunction))
            irVersion_ = std::max<std::int64_t>(irVersion_, 4); // from which on initializers are no inputs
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
        if (model_.isEditedByHand())
            rewriteInterface(*proto.mutable_graph(), model_, valueNames_);
        eraseIf(*proto.mutable_opset_import(),
                [this](const auto& import) { return std::ranges::contains(model_.droppedImports(), import.domain()); });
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
        if (!model_.fixedDims().empty())
            forEach<onnx::TensorShapeProto_Dimension>(proto, [this](auto& dim) {
                if (const auto fixed = model_.fixedDims().find(dim.dim_param()); fixed != model_.fixedDims().end())
                    dim.set_dim_value(fixed->second);
            });
        return proto;
    }

private:
    void importDomains(Repeated<onnx::OperatorSetIdProto>& imports) const {
        if (raise_)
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
            if (value.kind == Value::Kind::Initializer && (value.removed || irVersion_ >= 4))
                unlisted.insert(value.name);
            if (value.source && !value.removed)
                *proto.add_initializer() = constantProto(id);
        }
        eraseIf(*proto.mutable_input(), [&](const auto& input) { return unlisted.contains(input.name()); });
        if (isEdited_)
            updateDeclarations(proto, graph);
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

    /// The values of the graph that its declarations in the file may speak of, by the names that they had there.
    std::unordered_map<std::string_view, ValueId> declarableValues(GraphId graph) const {
        std::unordered_map<std::string_view, ValueId> values;
        for (const ValueId id : valuesOf_[graph.index])
            // A result that nothing reads, such as the mask of a Dropout, may have another type at a later opset.
            if (const Value& value = model_[id];
                !value.added && !value.removed && (!raise_ || !value.producer || model_.isRead(id)))
                values[value.name] = id;
        return values;
    }

    void updateDeclarations(auto& proto, GraphId graph) const {
        const auto values = declarableValues(graph);
        const auto update = [&](onnx::ValueInfoProto& info) {
            const auto found = values.find(info.name());
            if (found == values.end())
                return;
            info.set_name(nameOf(found->second));
            if (model_[found->second].producer)
                correctShape(info, model_[found->second].facts);
        };
        eraseIf(*proto.mutable_value_info(), [&](const auto& info) { return !values.contains(info.name()); });
        std::ranges::for_each(*proto.mutable_value_info(), update);
        if constexpr (std::same_as<decltype(proto), onnx::GraphProto&>) {
            std::ranges::for_each(*proto.mutable_input(), update);
            std::ranges::for_each(*proto.mutable_output(), update);
            for (onnx::SparseTensorProto& sparse : *proto.mutable_sparse_initializer())
                if (const auto found = values.find(sparse.values().name()); found != values.end())
                    sparse.mutable_values()->set_name(nameOf(found->second));
            if (model_[graph].owner) // a body may return a value from outside
                for (auto [info, id] : std::views::zip(*proto.mutable_output(), model_[graph].outputs))
                    info.set_name(nameOf(id));
        }
    }

    void fill(onnx::FunctionProto& proto, GraphId graph) {
        for (const ValueId id : addedConstants(graph))
            *proto.add_node() = constantNode(constantProto(id));
        if (isEdited_)
            updateDeclarations(proto, graph);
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
        if (!node.source) {
            proto.set_name(nodeNames_.unique(node.name.empty() ? node.op : node.name));
            if (!node.domain.empty())
                domains_.insert(node.domain);
        }
        for (const ValueId input : node.inputs)
            proto.add_input(nameOf(input));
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
    const bool isEdited_ =
        model_.isEditedByHand() ||
        std::ranges::any_of(std::views::iota(0UZ, model_.valueIdLimit()),
                            [this](std::uint32_t index) { return model_[ValueId{index}].removed; }) ||
        std::ranges::any_of(std::views::iota(0UZ, model_.nodeIdLimit()),
                            [this](std::uint32_t index) { return model_[NodeId{index}].removed; });
    std::int64_t irVersion_;
    std::optional<OpsetRaise> raise_;
    std::vector<std::vector<ValueId>> valuesOf_;
    std::unordered_map<const Storage*, std::size_t> storageIndexes_;
    ValueNames valueNames_{model_, isEdited_};
    UniqueNames nodeNames_;
    /// Those of the nodes added to the main graph or function that is being written.
    std::set<std::string> domains_;
};

} // namespace

onnx::ModelProto modelProto(const Model& model, const Writer::Adjust& adjust) {
    return Writer(withFunctions(model), adjust).write();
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
