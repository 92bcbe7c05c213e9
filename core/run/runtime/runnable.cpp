#include "core/run/runtime/runnable.h"

#include "core/files/binary_format.h"
#include "core/files/convert/conversion.h"
#include "core/files/definitions.h"
#include "core/files/read.h"
#include "core/model/operators/coverage.h"
#include "core/model/operators/formula.h"
#include "core/run/runtime/choice.h"
#include "core/run/runtime/node_marks.h"

#include <onnx/defs/parser.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <unordered_set>

namespace fuselens {
namespace {

constexpr const char* definitionDomain = "fuselens.definitions";

/// Whether the node's operator has no CPU kernel, and a definition to run instead. Another provider gets the node
/// itself.
bool runsAsDefinition(const Model& model, const Node& node) {
    return node.input(0) && model.operatorOf(node).has(trait::lacksCpuKernel) &&
           RuntimeChoice::current()->isOnnxRuntimeOnCpu();
}

/// The function body for such a node, with its attributes built in. It is valid at any opset that can hold the node.
onnx::FunctionProto definitionOf(const Model& model, Node node) try {
    if (const std::string part = uncoveredPartOf(model.operatorOf(node), node, model.inputFacts(node)); !part.empty())
        throw Error("{}", lackOfCoverage("it", part));
    node.opset = model.requiredOpset();
    Formula formula(model, node);
    const Definition definition = model.operatorOf(node).definition(formula);
    const auto nameOf = [](ValueId place) { return place ? formatted("v{}", place.index) : ""; };
    onnx::FunctionProto function;
    for (std::uint32_t place = 0; place < definition.inputs.size(); ++place)
        function.add_input(nameOf({place}));
    for (const Node& step : definition.steps) {
        onnx::NodeProto& proto = *function.add_node() = nodeProto(step);
        for (const ValueId input : step.inputs)
            proto.add_input(nameOf(input));
        for (const ValueId output : step.outputs)
            proto.add_output(nameOf(output));
    }
    for (const ValueId output : definition.outputs | std::views::take(node.outputs.size()))
        function.add_output(nameOf(output));
    return function;
} catch (const Error& obstacle) {
    throw Error("{} cannot be run as its definition: {}", node.op, obstacle.what());
}

/// The size is a prime, so that the rows of a result differ.
constexpr std::int64_t tableSize = 4093;

TensorPtr randomTableFor(const Node& node, ElementType type) {
    std::mt19937_64 engine(std::hash<double>()(node.real("seed", 1)));
    std::normal_distribution<double> normal;
    std::uniform_real_distribution<double> uniform;
    std::vector<double> numbers(tableSize);
    for (double& number : numbers)
        number = node.op.contains("Normal") ? node.real("mean", 0) + node.real("scale", 1) * normal(engine)
                                            : std::lerp(node.real("low", 0), node.real("high", 1), uniform(engine));
    return Tensor::of(type, {tableSize}, numbers);
}

/// Gives a random operator a seed unless it has one, so that it draws the same numbers after each load. A seed that a
/// function takes from its caller may be absent, so it is replaced too.
void ensureSeed(const Model& model, onnx::NodeProto& node) {
    const bool isDropout = node.op_type() == "Dropout";
    if (!isStandardDomain(node.domain()) || !model.operators()->named(node.op_type()).has(trait::random) ||
        (isDropout && node.input_size() != 3))
        return;
    const auto own = std::ranges::find(*node.mutable_attribute(), "seed", &onnx::AttributeProto::name);
    const bool isAbsent = own == node.mutable_attribute()->end();
    if (isAbsent || !own->ref_attr_name().empty())
        (isAbsent ? *node.add_attribute() : *own) =
            attributeProto(isDropout ? Attribute{"seed", 1} : Attribute{"seed", 1.0F});
}

/// A function body that runs `call` only for its shape, and fills that from a fixed table with the same distribution.
/// This saves reloading the model for each run. Empty unless the node is one of the four Random operators.
std::optional<onnx::FunctionProto> repeatableDefinitionOf(const Model& model, const Node& node,
                                                          const onnx::NodeProto& call, int opset) {
    if (!node.domain.empty() || !node.op.starts_with("Random") || node.hasReferences() || !node.output(0) ||
        !isFloating(model[node.output(0)].facts.type) || opset < 11)
        return {};
    const std::string text = formatted(R"(f ({}) => (y) {{
        drawn = {}({})
        table = Constant <value = float {{0}}> ()
        zero = Constant <value = int64 {{0}}> ()
        one = Constant <value = int64 {{1}}> ()
        period = Constant <value = int64 {{{}}}> ()
        count = Size(drawn)
        places = Range(zero, count, one)
        wrapped = Mod(places, period)
        shape = Shape(drawn)
        indices = Reshape {} (wrapped, shape)
        y = Gather(table, indices) }})",
                                       node.input(0) ? "x" : "", node.op, node.input(0) ? "x" : "", tableSize,
                                       opset >= 14 ? "<allowzero = 1>" : "");
    onnx::FunctionProto function;
    if (!onnx::OnnxParser::Parse(function, text).IsOK())
        return {};
    *function.mutable_node(0)->mutable_attribute() = call.attribute();
    *function.mutable_node(1)->mutable_attribute(0)->mutable_t() =
        tensorProto(*randomTableFor(node, model[node.output(0)].facts.type));
    return function;
}

void turnIntoInput(const Value& constant, onnx::GraphProto& graph) {
    const auto hasItsName = [&](const auto& part) {
        return part.name() == constant.name;
    }; // a node has its output's name
    eraseIf(*graph.mutable_initializer(), hasItsName);
    eraseIf(*graph.mutable_input(), hasItsName);
    eraseIf(*graph.mutable_node(), hasItsName);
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
constexpr int newestLoadableOpset = 28;

/// The model at the nearest opset that ONNX Runtime loads. Throws Error naming a node that has no such form.
Model atLoadableOpset(Model model) {
    if (model.requiredOpset() <= newestLoadableOpset)
        return model;
    const auto lacksKernel = [&](NodeId id) {
        return model[id].op.ends_with("uantizeLinear") || model[id].is("SwiGLU");
    };
    Transaction transaction(model);
    convertToOpset(transaction, newestLoadableOpset - (std::ranges::any_of(model.nodes(), lacksKernel) ? 1 : 0));
    transaction.commit();
    return model;
}

/// Writes the model, with a call of a defining function for each node that needs one.
onnx::ModelProto prepare(const Model& given, Runnable& runnable, bool hasMarks = false) {
    const Model model = withFunctions(atLoadableOpset(given));
    const int opset = model.requiredOpset();
    std::vector<onnx::FunctionProto> functions;
    onnx::ModelProto proto = modelProto(model, [&](NodeId id, onnx::NodeProto& call) {
        const Node& node = model[id];
        // ONNX Runtime refuses repeated names.
        call.set_name(call.output().empty() ? "" : call.output(0));
        if (hasMarks)
            call.set_name(NodeMark{id}.text());
        call.clear_doc_string();
        call.clear_metadata_props();
        ensureSeed(model, call);
        std::optional<onnx::FunctionProto> function;
        if (runsAsDefinition(model, node)) {
            function = definitionOf(model, node);
            call.clear_attribute();
            if (!std::ranges::contains(runnable.byDefinition, node.op))
                runnable.byDefinition.push_back(node.op);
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

Runnable writtenToFile(Runnable runnable, onnx::ModelProto&& proto, const Model& model, const Progress& progress) {
    runnable.folder = std::make_shared<TemporaryFolder>();
    ExportReport report{.path = runnable.folder->path() / "model.onnx"};
    runnable.model = "@" + report.path.string();
    writeBinary(std::move(proto), model, {.progress = progress, .isScratch = true}, report);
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
        turnIntoInput(model[id], *proto.mutable_graph());
    return writtenToFile(runnable, std::move(proto), model, progress);
}

Runnable Runnable::inFile(onnx::ModelProto&& proto, const Model& model, const Progress& progress) {
    return writtenToFile({}, std::move(proto), model, progress);
}

Runnable Runnable::marked(const Model& model, const Progress& progress) {
    Runnable runnable;
    onnx::ModelProto proto = prepare(model, runnable, true);
    markResults(*proto.mutable_graph(), model);
    return writtenToFile(runnable, std::move(proto), model, progress);
}

Runnable Runnable::asExported(const Model& model, bool hasMarks, const Progress& progress) {
    if (!hasMarks)
        return inFile(modelProto(model), model, progress);
    onnx::ModelProto proto =
        modelProto(model, [](NodeId id, onnx::NodeProto& node) { node.set_name(NodeMark{id}.text()); });
    markResults(*proto.mutable_graph(), model);
    return inFile(std::move(proto), model, progress);
}

std::optional<Runnable> Runnable::asRead(const Model& model) {
    std::unordered_set<std::string_view> names;
    const auto needsChange = [&](NodeId id) {
        const Node& node = model[id];
        return drawsRandomNumbers(model, node) || runsAsDefinition(model, node) ||
               (!node.name.empty() && !names.insert(node.name).second);
    };
    if (isTextFormat(model.source().path) || model.requiredOpset() > newestLoadableOpset ||
        std::ranges::any_of(model.nodes(), needsChange))
        return {};
    return Runnable{"@" + model.source().path.string()};
}

bool drawsRandomNumbers(const Model& model, const Node& node) {
    if (node.is("Dropout"))
        return node.input(2) && model[node.input(2)].facts.number() != 0;
    return node.domain.empty() && model.operatorOf(node).has(trait::random);
}

} // namespace fuselens
