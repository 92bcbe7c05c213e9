#include "core/files/check.h"

#include "core/base/channel.h"
#include "core/base/process.h"
#include "core/files/binary_format.h"
#include "core/files/read.h"
#include "core/model/proto/schema.h"

#include <algorithm>
#include <unordered_set>

namespace fuselens {
namespace {

std::string problemOf(const Model& model, const Node& node) {
    for (const ValueId input : node.inputs)
        if (input && model[input].kind == Value::Kind::Undefined)
            return formatted("it reads {}, which nothing defines", quote(model[input].name));
    if (!node.source || !node.domain.empty() || node.hasReferences() || model.operatorOf(node).has(trait::notStandard))
        return "";
    return isStandard(node) ? violationOfSchema(node)
                            : formatted("opset {} has no operator {}", node.opset, printable(node.op));
}

onnx::ModelProto protoToCheck(const Model& model) {
    onnx::ModelProto proto = modelProto(model);
    const Storages storages = storagesOf(model);
    // The checker gets the model as if its weights were external. For raw data, it only checks that some is present.
    const std::unordered_set<onnx::TensorProto*> weights(std::from_range, weightsOf(proto));
    forEach<onnx::TensorProto>(proto, [&](onnx::TensorProto& tensor) {
        const auto span = spanOnDisk(tensor, storages);
        if (weights.contains(&tensor) && tensor.has_raw_data())
            setOnDisk(tensor, 0, 0, 0);
        else if (!weights.contains(&tensor) && span && span->file->problem().empty())
            loadFromDisk(tensor, storages);
    });
    // ONNX Runtime keeps its RMS norm in the standard domain, where the checker cannot know it.
    const std::string runtime = "fuselens.runtime";
    forEach<onnx::NodeProto>(proto, [&](onnx::NodeProto& node) {
        if (model.operators()->named(node.op_type()).has(trait::notStandard))
            node.set_domain(runtime);
    });
    const auto importRuntime = [&](auto& importer) {
        onnx::OperatorSetIdProto& import = *importer.add_opset_import();
        import.set_domain(runtime);
        import.set_version(1);
    };
    if (proto.ir_version() >= 3)
        importRuntime(proto);
    std::ranges::for_each(*proto.mutable_functions(), importRuntime);
    return proto;
}

/// Adds a copy of the node to `graph`, with inputs of its own that carry the inferred types, shapes and small
/// constants.
void addIsolatedNode(onnx::GraphProto& graph, const Model& model, NodeId id) {
    const Node& node = model[id];
    onnx::NodeProto& proto = *graph.add_node() = nodeProto(node);
    proto.set_name(model.label(id));
    for (const auto [index, facts] : std::views::enumerate(model.inputFacts(node))) {
        proto.add_input(facts ? formatted("{} of {}", index, id.index) : "");
        const TensorPtr data = facts ? facts->tensor() : nullptr;
        if (data && data->isReadable() && data->count() > 0 && data->count() <= Facts::elementLimit) {
            *graph.add_initializer() = tensorProto(*data);
            graph.mutable_initializer()->rbegin()->set_name(proto.input(index));
        } else if (facts) {
            onnx::ValueInfoProto& input = *graph.add_input();
            input.set_name(proto.input(index));
            *input.mutable_type() = typeProto(*facts, &Dim::name);
        }
    }
    for (const ValueId output : node.outputs)
        proto.add_output(output ? formatted("result {}", output.index) : "");
}

bool canBeIsolated(const Model& model, const Node& node) {
    const auto isKnown = [](const Facts* input) {
        return !input || (input->type != ElementType::Unknown && input->shape);
    };
    return node.domain.empty() && !node.is("Constant") && schemaOf(node.op, node.opset) && node.bodies().empty() &&
           !node.hasReferences() && std::ranges::all_of(model.inputFacts(node), isKnown);
}

std::string runChecker(const onnx::ModelProto& proto, const Progress& progress) {
    const ChildProcess checker({libraryFolder() / "fuselens-checker"});
    const std::string bytes = proto.SerializeAsString();
    const std::chrono::seconds timeLimit(5 + bytes.size() / 1'000'000);
    const std::uint64_t memoryLimit = 1'000'000'000 + 50 * bytes.size();
    Channel channel(checker.socket(), "the checker", [&] {
        progress("Checking", 0, 0);
        if (checker.processorTime() >= timeLimit)
            throw Error("the checker did not finish within its limit of {} s", timeLimit.count());
        if (checker.residentBytes() > memoryLimit)
            throw Error("the checker did not finish within its limit of {}", byteSize(memoryLimit));
    });
    try {
        channel.write(bytes);
        std::string complaint = channel.readBytes();
        std::ranges::replace(complaint, '\n', ' ');
        return printable(complaint, 400);
    } catch (const Error& failure) {
        return failure.what();
    }
}

} // namespace

std::string checkerComplaint(const Model& model, const Progress& progress) {
    return runChecker(protoToCheck(model), progress);
}

std::string checkerComplaint(const Model& model, const std::vector<NodeId>& nodes, const Progress& progress) {
    std::map<int, onnx::ModelProto> byOpset;
    for (const NodeId id : nodes)
        if (model.has(id) && canBeIsolated(model, model[id]))
            addIsolatedNode(*byOpset[model[id].opset].mutable_graph(), model, id);
    for (auto& [opset, proto] : byOpset) {
        proto.set_ir_version(onnx::IR_VERSION);
        proto.add_opset_import()->set_version(opset);
        proto.mutable_graph()->set_name("nodes");
        if (std::string complaint = runChecker(proto, progress); !complaint.empty())
            return complaint;
    }
    return "";
}

std::vector<Problem> problemsOf(const Model& model, const Progress& progress) {
    std::vector<Problem> problems;
    for (const NodeId id : model.nodes())
        if (std::string text = problemOf(model, model[id]); !text.empty())
            problems.push_back({std::move(text), id});
    if (const std::string complaint = problems.empty() ? checkerComplaint(model, progress) : ""; !complaint.empty()) {
        auto nodes = model.nodes();
        const auto named = std::ranges::find_if(nodes, [&](NodeId id) {
            return !model[id].name.empty() && complaint.contains("node name: " + model[id].name + ")");
        });
        problems.push_back({complaint, named == nodes.end() ? NodeId() : *named});
    }
    for (const std::string& missing : missingWeightsOf(model))
        problems.push_back({missing});
    return problems;
}

} // namespace fuselens
