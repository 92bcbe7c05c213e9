#include "core/run/runtime/node_marks.h"

#include "core/base/text.h"
#include "core/model/proto/protos.h"

#include <charconv>

namespace fuselens {
namespace {

constexpr std::string_view startOfMark = "fuselens<";

/// The new names of one graph's values. Sibling bodies may use the same name, and a body may hide an outer one.
struct MarkedNames {
    const MarkedNames* outer = nullptr;
    std::unordered_map<std::string, std::string> own;

    std::string of(const std::string& name) const {
        for (const MarkedNames* scope = this; scope; scope = scope->outer)
            if (const auto found = scope->own.find(name); found != scope->own.end())
                return found->second;
        return name;
    }
};

/// The recursion is only as deep as bodies are nested.
void markResultsWithin(onnx::GraphProto& graph, const Model& model, const MarkedNames* outer) {
    MarkedNames names{outer};
    for (const onnx::ValueInfoProto& input : graph.input())
        names.own.emplace(input.name(), input.name());
    for (const onnx::TensorProto& weight : graph.initializer())
        names.own.emplace(weight.name(), weight.name());
    for (onnx::NodeProto& node : *graph.mutable_node()) {
        for (std::string& input : *node.mutable_input())
            input = names.of(input);
        for (onnx::AttributeProto& attribute : *node.mutable_attribute())
            if (attribute.has_g())
                markResultsWithin(*attribute.mutable_g(), model, &names);
        const NodeId id = NodeMark::in(node.name(), model).node;
        for (auto [index, output] : std::views::enumerate(*node.mutable_output()))
            if (!output.empty())
                output = names.own.emplace(output, id ? NodeMark{id, index}.text() : output).first->second;
    }
    for (auto* declarations : {graph.mutable_output(), graph.mutable_value_info()})
        for (onnx::ValueInfoProto& value : *declarations)
            value.set_name(names.of(value.name()));
}

} // namespace

NodeMark NodeMark::in(std::string_view name, const Model& model) {
    const std::size_t start = name.rfind(startOfMark);
    if (start == std::string_view::npos)
        return {};
    NodeMark mark;
    const char* end = std::to_address(name.end());
    const char* next =
        std::from_chars(std::to_address(name.begin() + start + startOfMark.size()), end, mark.node.index).ptr;
    if (next != end && *next == '.')
        next = std::from_chars(next + 1, end, mark.output.emplace()).ptr;
    return next != end && *next == '>' && model.has(mark.node) ? mark : NodeMark();
}

std::string NodeMark::text() const {
    return formatted("{}{}{}>", startOfMark, node.index, output ? formatted(".{}", *output) : "");
}

void markResults(onnx::GraphProto& graph, const Model& model) {
    markResultsWithin(graph, model, nullptr);
}

std::string withoutMarks(std::string message, const Model& model) {
    for (std::size_t end = message.size(); end > 0;) {
        const std::size_t start = message.rfind(startOfMark, end - 1);
        if (start == std::string::npos)
            break;
        if (const NodeMark mark = NodeMark::in(std::string_view(message).substr(start, end - start), model);
            mark.node) {
            const ValueId value = mark.output ? model[mark.node].output(*mark.output) : ValueId();
            message.replace(start, mark.text().size(), value ? printable(model[value].name) : model.label(mark.node));
        }
        end = start;
    }
    return message;
}

} // namespace fuselens
