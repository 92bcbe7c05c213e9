#include "core/targets/target.h"

#include "core/base/text.h"

#include <algorithm>
#include <ranges>

namespace fuselens {
namespace {

bool isWithin(const Target::Limit& limit, const Node& node, const Target::Inputs& inputs) {
    const auto size = limit.measure(node, inputs);
    const auto number = size.and_then(&Dim::value);
    return size && exactQuotient(*size, limit.multipleOf) &&
           (!limit.rank || (!inputs.empty() && inputs[0] && inputs[0]->rank() == limit.rank)) &&
           (!limit.atMost || (number && number <= limit.atMost)) &&
           (limit.oneOf.empty() || (number && std::ranges::contains(limit.oneOf, *number)));
}

std::string obstacleToFused(const Target& target, const Target::Fused& row, const Node& node,
                            const Target::Inputs& inputs) {
    if (row.types.empty())
        return formatted("{} has no {} kernel", target.name, node.op);
    const Facts* typed = row.typedInput < inputs.size() ? inputs[row.typedInput] : nullptr;
    if (const ElementType type = typed ? typed->type : ElementType::Unknown; !std::ranges::contains(row.types, type))
        return formatted("{} has no {} kernel for {}", target.name, node.op, nameOf(type));
    if (row.limit && !isWithin(*row.limit, node, inputs))
        return formatted("the {} kernel of {} needs {}", node.op, target.name, row.limit->needs);
    return "";
}

} // namespace

bool Target::runs(const std::string& op, int opset, const Inputs& inputs) const {
    const auto accepts = [this](const Types& types, const Facts* input) {
        using enum ElementType;
        if (types.empty() || !input || input->type <= Unknown)
            return true;
        return std::ranges::contains(types, input->type <= UInt64 || input->type == BFloat16 ? input->type : Unknown) ||
               (widensFloat16 && input->type == Float16 && std::ranges::contains(types, Float32));
    };
    const auto fits = [&](const Kernel& kernel) {
        for (std::size_t input = 0; input < std::min(inputs.size(), kernel.inputs.size()); ++input)
            if (!accepts(kernel.inputs[input], inputs[input]))
                return false;
        // A runtime that opens a newer model has at least what this one has.
        return kernel.firstOpset <= opset && std::min(opset, newestOpset) <= kernel.lastOpset;
    };
    const auto found = kernels.find(op);
    return found != kernels.end() && std::ranges::any_of(found->second, fits);
}

std::string Target::obstacleTo(const Operator& op, const Node& node, const Inputs& inputs) const {
    if (node.definition) // it is written as a function of the nodes that it replaces
        return "";
    if (onlyStandard)
        return node.domain.empty() && !op.has(trait::notStandard)
                   ? ""
                   : formatted("{} is not a standard ONNX operator", node.op);
    const std::string kind = node.fullOp();
    if (const auto row = fused.find(kind); row != fused.end())
        return obstacleToFused(*this, row->second, node, inputs);
    const Target& last = host && !runs(kind, node.opset, inputs) ? *host : *this;
    if (!std::ranges::contains(last.domains, node.domain))
        return "";
    if (!last.runs(kind, node.opset))
        return formatted("{} has no {} kernel{}", name, printable(node.op),
                         node.domain.empty() ? formatted(" at opset {}", node.opset) : "");
    // One that has a host lists few of its kernels, and may have many more types.
    if (host || runs(kind, node.opset, inputs))
        return "";
    Inputs given = inputs;
    std::erase(given, nullptr);
    return formatted("{} has no {} kernel for {}", name, node.op,
                     joined(given, ", ", [](const Facts* input) { return nameOf(input->type); }));
}

std::string Target::lossAt(int opset, const Operator& op, const Node& node) const {
    if (!node.domain.empty() || node.opset >= opset)
        return "";
    if (std::string loss = host ? host->lossAt(opset, op, node) : ""; !loss.empty())
        return loss;
    const std::string& later = !op.successor.name.empty() && opset >= op.successor.opset ? op.successor.name : node.op;
    const auto isLost = [this](const std::string& kind, int at) {
        return lostAt.contains(kind) && lostAt.at(kind) <= at;
    };
    if ((runs(node.op, node.opset) && !runs(later, opset)) || (isLost(later, opset) && !isLost(node.op, node.opset)))
        return formatted("{} has no {} at opset {}", runtime, later, opset);
    return "";
}

} // namespace fuselens
