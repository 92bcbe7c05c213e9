#include "core/io/schema.h"

#include <onnx/defs/schema.h>

namespace fuselens {

std::string inputName(const Node& node, std::size_t index) {
    const auto* schema = node.domain.empty() ? onnx::OpSchemaRegistry::Schema(node.op, node.opset) : nullptr;
    const bool isNamed =
        schema && index < schema->inputs().size() && schema->inputs()[index].GetOption() != onnx::OpSchema::Variadic;
    return isNamed ? schema->inputs()[index].GetName() : std::to_string(index);
}

} // namespace fuselens
