#include "core/model/operators/coverage.h"

#include "core/base/text.h"
#include "core/model/proto/schema.h"

#include <algorithm>

namespace fuselens {
namespace {

bool covers(const Operator& op, const Node& node, const Attribute& attribute) {
    if (attribute.name.starts_with("__")) // ONNX leaves these to tools, for their notes
        return true;
    if (op.inputs.empty())
        return !node.domain.empty() || !isStandard(node) || hasAttribute(node, attribute.name);
    const auto known = std::ranges::find(op.attributes, attribute.name, &Attribute::name);
    return known != op.attributes.end() &&
           (std::holds_alternative<Attribute::Opaque>(known->value) || known->value == attribute.value);
}

} // namespace

std::string uncoveredPartOf(const Operator& op, const Node& node, const std::vector<const Facts*>& inputs) {
    if (node.definition)
        return "";
    for (const Attribute& attribute : node.attributes)
        if (!covers(op, node, attribute))
            return formatted("the attribute {} = {}", printable(attribute.name), attribute.text());
    for (std::size_t index = op.inputs.size(); !op.inputs.empty() && index < inputs.size(); ++index)
        if (inputs[index])
            return formatted("an input {}", index);
    return op.uncoveredForm ? op.uncoveredForm(node, inputs) : "";
}

std::string lackOfCoverage(std::string_view subject, const std::string& part) {
    return formatted("{} has {}, which Fuselens does not cover", subject, part);
}

} // namespace fuselens
