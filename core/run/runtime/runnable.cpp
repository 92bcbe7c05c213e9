#include "core/run/runtime/runnable.h"

#include "core/base/text.h"
#include "core/files/binary_format.h"
#include "core/files/convert/conversion.h"
#include "core/files/convert/standard_definition.h"
#include "core/files/definitions.h"
#include "core/files/read.h"
#include "core/run/runtime/runnable_definitions.h"
#include "core/run/runtime/runnable_random.h"

#include <algorithm>
#include <charconv>
#include <unordered_set>

namespace fuselens {
namespace {

constexpr const char* definitionDomain = "fuselens.definitions";
constexpr std::string_view traceMark = "fuselens node ";

void expose(const Value& constant, onnx::GraphProto& graph) {
    const auto isIt = [&](const auto& part) { return part.name() == constant.name; }; // a node has its output's name
    eraseIf(*graph.mutable_initializer(), isIt);
    eraseIf(*graph.mutable_input(), isIt);
    eraseIf(*graph.mutable_node(), isIt);
    onnx::ValueInfoProto& input = *graph.add_input();
    input.set_name(constant.name);
    *input.mutable_type() = typeProto(constant.facts, &Dim::text);
}

void addFunctions(onnx::ModelProto& proto, std::vector<onnx::FunctionProto> functions) {
    const auto import = [](auto& importer, std::string_view domain) {
        if (std::ranges::contains(importer.opset_import(), domain, &onnx::OperatorSetIdProto::domain))
            return;
        importer.add_opset_import()->set_domain(domain);
        importer.mutable_opset_import()->rbegin()->set_version(1);
    };
    import(proto, microsoftDomain);
    import(proto, definitionDomain);
    for (onnx::FunctionProto& caller : *proto.mutable_functions())
        import(caller, definitionDomain);
    for (onnx::FunctionProto& function : functions) {
        *function.mutable_opset_import() = proto.opset_import();
        *proto.add_functions() = std::move(function);
    }
}

/// No release of ONNX Runtime loads a later opset.
constexpr int newestLoadedOpset = 28;

/// The model at the nearest opset that ONNX Runtime loads. Throws Error naming a node that has no such form.
Model atLoadedOpset(Model model) {
    if (model.requiredOpset() <= newestLoadedOpset)
        return model;
    const auto lacksKernel = [&](NodeId id) {
        return model[id].op.ends_with("uantizeLinear") || model[id].is("SwiGLU");
    };
    Transaction transaction(model);
    convertToOpset(transaction, newestLoadedOpset - (std::ranges::any_of(model.nodes(), lacksKernel) ? 1 : 0));
    transaction.commit();
    return model;
}

/// The model with each node that needs it as a call of a function that defines it. A trace has `spelledOut` nodes.
onnx::ModelProto prepare(const Model& given, Runnable& runnable, const std::set<NodeId>* spelledOut = nullptr) {
    const Model model = withFunctions(atLoadedOpset(given));
    const int opset = model.requiredOpset();
    std::vector<onnx::FunctionProto> functions;
    onnx::ModelProto proto = modelProto(model, [&](NodeId id, onnx::NodeProto& call) {
        const Node& node = model[id];
        // ONNX Runtime refuses repeated names.
        call.set_name(call.output().empty() ? "" : call.output(0));
        if (spelledOut)
            call.set_name(formatted("{}{}:", traceMark, id.index));
        call.clear_doc_string();
        call.clear_metadata_props();
        seed(model, call);
        std::optional<onnx::FunctionProto> function;
        if (runsAsDefinition(model, node)) {
            function = definitionOf(model, node);
            call.clear_attribute();
            if (!std::ranges::contains(runnable.byDefinition, node.op))
                runnable.byDefinition.push_back(node.op);
        } else if (spelledOut) {
            function = spelledOut->contains(id) ? standardDefinitionOf(node, model.inputFacts(node), call, opset)
                                                : std::nullopt;
        } else if (drawsRandomNumbers(model, node)) {
            function = repeatableDefinitionOf(model, node, call, opset);
            runnable.needsReloading |= !function;
            if (function)
                call.clear_attribute();
        }
        if (!function)
            return;
        call.set_op_type(formatted("{}{}", node.op, functions.size()));
        call.set_domain(definitionDomain);
        function->set_name(call.op_type());
        function->set_domain(definitionDomain);
        for (auto [index, part] : std::views::enumerate(*function->mutable_node()))
            part.set_name(formatted("{}{}", call.name(), index));
        functions.push_back(std::move(*function));
    });
    if (!functions.empty())
        addFunctions(proto, std::move(functions));
    return proto;
}

Runnable written(Runnable runnable, onnx::ModelProto&& proto, const Model& model, const Progress& progress) {
    runnable.folder = std::make_shared<TemporaryFolder>();
    const std::filesystem::path path = runnable.folder->path() / "model.onnx";
    runnable.model = "@" + path.string();
    writeBinary(std::move(proto), model, path, progress);
    return runnable;
}

} // namespace

onnx::ModelProto runnableProto(const Model& model) {
    Runnable unused;
    return prepare(model, unused);
}

Runnable Runnable::inMemory(const Model& model) {
    Runnable runnable;
    onnx::ModelProto proto = prepare(model, runnable);
    const Storages storages = storagesOf(model);
    forEach<onnx::TensorProto>(proto, [&](onnx::TensorProto& tensor) { loadFromDisk(tensor, storages); });
    runnable.model = proto.SerializeAsString();
    return runnable;
}

Runnable Runnable::inFile(const Model& model, const Progress& progress, const std::vector<std::string>& probes,
                          const std::vector<ValueId>& exposed) {
    Runnable runnable;
    onnx::ModelProto proto = prepare(model, runnable);
    for (const std::string& probe : probes)
        proto.mutable_graph()->add_output()->set_name(probe);
    for (const ValueId id : exposed)
        expose(model[id], *proto.mutable_graph());
    return written(runnable, std::move(proto), model, progress);
}

Runnable Runnable::inFile(onnx::ModelProto&& proto, const Model& model, const Progress& progress) {
    return written({}, std::move(proto), model, progress);
}

Runnable Runnable::traced(const Model& model, const std::set<NodeId>& spelledOut, const Progress& progress) {
    Runnable runnable;
    onnx::ModelProto proto = prepare(model, runnable, &spelledOut);
    return written(runnable, std::move(proto), model, progress);
}

NodeId Runnable::nodeInTrace(std::string_view event) {
    NodeId node;
    if (const std::size_t mark = event.rfind(traceMark); mark != std::string_view::npos)
        std::from_chars(event.begin() + mark + traceMark.size(), event.end(), node.index);
    return node;
}

std::optional<Runnable> Runnable::asRead(const Model& model) {
    std::unordered_set<std::string_view> names;
    const auto needsChange = [&](NodeId id) {
        const Node& node = model[id];
        return drawsRandomNumbers(model, node) || runsAsDefinition(model, node) ||
               (!node.name.empty() && !names.insert(node.name).second);
    };
    if (isTextFormat(model.source().path) || model.requiredOpset() > newestLoadedOpset ||
        std::ranges::any_of(model.nodes(), needsChange))
        return {};
    return Runnable{"@" + model.source().path.string()};
}

} // namespace fuselens
