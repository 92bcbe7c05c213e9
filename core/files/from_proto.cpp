#include "core/files/from_proto.h"

#include "core/model/graph/order.h"
#include "core/model/shapes/inference.h"

#include <algorithm>

namespace fuselens {
namespace {

template <typename T>
using Repeated = google::protobuf::RepeatedPtrField<T>;

int standardOpset(const Repeated<onnx::OperatorSetIdProto>& imports, int absent) {
    const auto found = std::ranges::find_if(imports, isStandardDomain, &onnx::OperatorSetIdProto::domain);
    return found == imports.end() ? absent : static_cast<int>(std::clamp<std::int64_t>(found->version(), 0, 9999));
}

/// Some exporters name every unknown size alike, without meaning that they are equal.
Dim dimNamed(const std::string& name) {
    const bool isPlaceholder = name.empty() || name == "?" || name == "None" || name == "-1" || name == "*";
    return isPlaceholder ? Dim::unknownSize(1) : Dim::named(name);
}

TensorPtr constantOf(const Node& node) {
    if (!node.is("Constant") || node.attributes.size() != 1 || node.outputs.size() != 1 || !node.outputs[0])
        return nullptr;
    if (const auto* tensor = node.find<TensorPtr>("value"))
        return *tensor;
    if (const auto* number = node.find<float>("value_float"))
        return Tensor::of(ElementType::Float32, {}, {*number});
    if (const auto* numbers = node.find<std::vector<float>>("value_floats"))
        return Tensor::of(ElementType::Float32, {std::ssize(*numbers)}, {numbers->begin(), numbers->end()});
    if (const auto* integer = node.find<std::int64_t>("value_int"))
        return Tensor::of({*integer})->reshaped({});
    if (const auto* integers = node.find<Integers>("value_ints"))
        return Tensor::of(*integers);
    return nullptr;
}

class ModelBuilder {
public:
    ModelBuilder(const std::shared_ptr<Source>& source, std::shared_ptr<const Operators> operators)
        : source_(*source), model_(source, std::move(operators)) {}

    Model build(onnx::ModelProto& proto) && {
        const int opset = standardOpset(proto.opset_import(), proto.ir_version() < 3 ? 1 : 0);
        addGraph(*proto.mutable_graph(), {.opset = opset}, nullptr);
        for (onnx::FunctionProto& function : *proto.mutable_functions())
            addFunction(function, standardOpset(function.opset_import(), opset));
        if (!isSorted_)
            renumberPositions(model_);
        inferFacts(model_);
        return std::move(model_);
    }

private:
    struct Scope {
        GraphId graph;
        Scope* outer = nullptr;
        /// The keys point into the message.
        std::unordered_map<std::string_view, ValueId> names;
    };

    GraphId addGraph(onnx::GraphProto& proto, Graph graph, Scope* outer) {
        Scope scope{model_.add(std::move(graph)), outer};
        scope.names.reserve(proto.initializer_size() + proto.node_size());
        for (const onnx::TensorProto& initializer : take(*proto.mutable_initializer())) {
            Value& value = model_.edit(define(scope, initializer.name(), Value::Kind::Initializer));
            value.source = &initializer;
            value.stored = tensorOf(initializer, source_.files);
            value.facts = Facts::of(value.stored);
        }
        for (const onnx::SparseTensorProto& sparse : proto.sparse_initializer())
            model_.edit(define(scope, sparse.values().name(), Value::Kind::Initializer)).facts = {
                .type = static_cast<ElementType>(sparse.values().data_type()),
                .shape = Shape(sparse.dims().begin(), sparse.dims().end())};
        for (const onnx::ValueInfoProto& input : proto.input())
            addInput(scope, input);
        addNodes(scope, take(*proto.mutable_node()));
        for (const onnx::ValueInfoProto& output : proto.output())
            addOutput(scope, output.name());
        declare(scope, proto.value_info());
        declare(scope, proto.output());
        declare(scope, proto.input());
        return scope.graph;
    }

    void addFunction(onnx::FunctionProto& proto, int opset) {
        Scope scope{model_.add(Graph{.kind = Graph::Kind::Function,
                                     .name = proto.name(),
                                     .domain = proto.domain(),
                                     .overload = proto.overload(),
                                     .opset = opset})};
        for (const std::string& input : proto.input()) {
            const ValueId id = define(scope, input, Value::Kind::Input);
            model_.edit(scope.graph).inputs.push_back(id);
        }
        addNodes(scope, take(*proto.mutable_node()));
        for (const std::string& output : proto.output())
            addOutput(scope, output);
        declare(scope, proto.value_info());
    }

    void addInput(Scope& scope, const onnx::ValueInfoProto& input) {
        const auto found = scope.names.find(input.name());
        const bool hasDefault = found != scope.names.end() && model_[found->second].kind == Value::Kind::Initializer;
        if (hasDefault && source_.irVersion < 4)
            return; // before IR version 4, every initializer had to be listed as an input
        const ValueId id = hasDefault ? found->second : define(scope, input.name(), Value::Kind::Input);
        model_.edit(id).kind = Value::Kind::Input;
        model_.edit(id).facts = factsOf(input.type(), dimNamed);
        model_.edit(scope.graph).inputs.push_back(id);
    }

    void addOutput(Scope& scope, const std::string& name) { model_.addOutput(scope.graph, find(scope, name)); }

    /// Defines all results first, since nodes may be listed in any order.
    void addNodes(Scope& scope, Repeated<onnx::NodeProto>& protos) {
        ValueId nextResult{static_cast<std::uint32_t>(model_.valueIdLimit())};
        for (const onnx::NodeProto& proto : protos)
            for (const std::string& output : proto.output())
                if (!output.empty())
                    define(scope, output, Value::Kind::Result);
        for (onnx::NodeProto& proto : protos)
            addNode(scope, proto, nextResult);
    }

    void addNode(Scope& scope, onnx::NodeProto& proto, ValueId& nextResult) {
        Node node{.op = proto.op_type(),
                  .domain = isStandardDomain(proto.domain()) ? "" : proto.domain(),
                  .overload = proto.overload(),
                  .name = proto.name(),
                  .graph = scope.graph,
                  .opset = model_[scope.graph].opset,
                  .source = &proto};
        node.inputs.reserve(proto.input_size());
        for (const std::string& input : proto.input())
            node.inputs.push_back(input.empty() ? ValueId() : find(scope, input));
        for (const std::string& output : proto.output())
            node.outputs.push_back(output.empty() ? ValueId() : ValueId{nextResult.index++});
        for (onnx::AttributeProto& attribute : *proto.mutable_attribute()) {
            auto* bodies = std::get_if<std::vector<GraphId>>(
                &node.attributes.emplace_back(attributeOf(attribute, source_.files)).value);
            const Graph body{.kind = Graph::Kind::Body, .name = attribute.name(), .opset = node.opset};
            if (bodies && attribute.has_g())
                bodies->push_back(addGraph(*attribute.mutable_g(), body, &scope));
            for (int i = 0; bodies && i < attribute.graphs_size(); ++i)
                bodies->push_back(addGraph(*attribute.mutable_graphs(i), body, &scope));
        }
        if (const TensorPtr constant = constantOf(node)) {
            model_.edit(node.outputs[0]).stored = constant;
            model_.edit(node.outputs[0]).facts = Facts::of(constant);
        }
        // Positions count through all graphs, so that a node moved out of a body sorts before the body's owner.
        node.position = static_cast<std::uint32_t>(model_.nodeIdLimit());
        const NodeId id = model_.add(std::move(node));
        for (const GraphId body : model_[id].bodies())
            model_.edit(body).owner = id;
    }

    ValueId define(Scope& scope, const std::string& name, Value::Kind kind) {
        const ValueId id = model_.add(Value{.name = name, .kind = kind, .graph = scope.graph});
        if (!scope.names.try_emplace(name, id).second)
            throw Error("the value \"{}\" is defined twice", printable(name));
        return id;
    }

    ValueId find(Scope& scope, const std::string& name) {
        for (const Scope* searched = &scope; searched; searched = searched->outer)
            if (const auto found = searched->names.find(name); found != searched->names.end()) {
                const Value& value = model_[found->second];
                isSorted_ &= value.kind != Value::Kind::Result || static_cast<bool>(value.producer);
                return found->second;
            }
        return define(scope, name, Value::Kind::Undefined);
    }

    void declare(const Scope& scope, const Repeated<onnx::ValueInfoProto>& infos) {
        for (const onnx::ValueInfoProto& info : infos)
            if (const auto found = scope.names.find(info.name()); found != scope.names.end())
                source_.declared[found->second] = factsOf(info.type(), [](const std::string&) { return Dim(1); });
    }

    /// Moves a list from the message to `Source::parts`, where its elements keep their addresses.
    template <typename T>
    Repeated<T>& take(Repeated<T>& list) {
        const auto taken = std::make_shared<Repeated<T>>();
        taken->Swap(&list);
        source_.parts.push_back(taken);
        return *taken;
    }

    Source& source_;
    Draft model_;
    bool isSorted_ = true;
};

} // namespace

Model modelFromProto(onnx::ModelProto proto, const std::shared_ptr<Source>& source,
                     std::shared_ptr<const Operators> operators) {
    const auto shell = std::make_shared<onnx::ModelProto>(std::move(proto));
    source->shell = shell;
    source->irVersion = shell->ir_version();
    for (const onnx::OperatorSetIdProto& import : shell->opset_import())
        if (!isStandardDomain(import.domain()))
            source->imports.push_back(import.domain());
    const auto hasDefaultBody = [](const onnx::FunctionProto& function) {
        return std::ranges::any_of(function.attribute_proto(), &onnx::AttributeProto::has_g);
    };
    source->refersToGraphElsewhere = shell->training_info_size() > 0 ||
                                     shell->graph().quantization_annotation_size() > 0 ||
                                     std::ranges::any_of(shell->functions(), hasDefaultBody);
    return ModelBuilder(source, std::move(operators)).build(*shell);
}

} // namespace fuselens
