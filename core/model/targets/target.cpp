#include "core/model/targets/target.h"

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

using Lack = Target::Lack;
using Cause = Lack::Cause;

std::optional<Lack> missingKernel(const Target& target, const Node& node, Target::Inputs inputs) {
    const std::string kind = node.fullOp();
    if (target.runs(kind, node.opset, inputs))
        return {};
    const std::string none = formatted("{} has no {} kernel", target.name, printable(node.op));
    if (!target.kernels.contains(kind))
        return Lack{Cause::Operator, none};
    if (!target.runs(kind, node.opset))
        return Lack{Cause::Opset, formatted("{} at opset {}", none, node.opset)};
    std::erase(inputs, nullptr);
    return Lack{Cause::Type, formatted("{} for {}", none,
                                       joined(inputs, ", ", [](const Facts* input) { return nameOf(input->type); }))};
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

std::string Target::whySlow(const std::string& form) const {
    const auto row = slow.find(form);
    if (row == slow.end())
        return "";
    const auto [first, last] = row->second.releases;
    const std::size_t own = release ? release->index : Release::newest().index;
    return own >= first && own <= last ? row->second.reason : "";
}

Target Target::at(std::string_view version) const {
    if (!usesOnnxRuntime())
        throw Error("{} is not ONNX Runtime, so it takes no release", printable(name));
    Target older = *this;
    older.release = Release::named(version);
    older.name = formatted("{}@{}", baseName(), older.release->name);
    older.about += formatted(" What came after release {} is left out.", older.release->name);
    older.opsets[1] = std::min(opsets[1], older.release->newestOpset);
    older.newestIrVersion = std::min(newestIrVersion, older.release->newestIrVersion);
    if (host)
        older.host = std::make_shared<Target>(host->at(version));
    return older;
}

std::optional<Lack> Target::brokenRestriction(const Operator& op, const Node& node, const Inputs& inputs) const {
    if (const std::string obstacle = release ? release->obstacleTo(op, node, inputs, node.opset) : "";
        !obstacle.empty())
        return Lack{Cause::Attribute, obstacle, true};
    if (const auto found = restrictions.find(node.fullOp()); found != restrictions.end())
        for (const Restriction& restriction : found->second)
            if (!restriction.holds(node, inputs))
                return Lack{Cause::Attribute,
                            formatted("the {} kernel of {} needs {}", node.op, name, restriction.needs),
                            restriction.fails};
    return {};
}

std::optional<Lack> Target::lackOf(const Operator& op, const Node& node, const Inputs& inputs) const {
    if (onlyStandard && (op.has(trait::notStandard) || (!node.domain.empty() && node.domain != "ai.onnx.ml")))
        return Lack{Cause::Operator, formatted("{} is not a standard ONNX operator", printable(node.op)), true};
    if (node.domain.empty() && (node.opset < opsets[0] || node.opset > opsets[1]))
        return Lack{Cause::Opset,
                    formatted("{} opens opsets {} to {}, and this is {}", name, opsets[0], opsets[1], node.opset),
                    true};
    const auto row = fused.find(node.fullOp());
    if (row != fused.end() && (kernels.empty() || !runs(row->first, node.opset, inputs))) {
        if (const std::string obstacle = obstacleToFused(*this, row->second, node, inputs); !obstacle.empty())
            return Lack{row->second.types.empty() ? Cause::Operator : Cause::Type, obstacle};
        if (kernels.contains(row->first) && !runs(row->first, node.opset))
            return missingKernel(*this, node, inputs);
    } else if (auto lack = kernels.empty() ? std::nullopt : missingKernel(*this, node, inputs)) {
        return lack;
    } else if (const auto& limit = row == fused.end() ? std::nullopt : row->second.limit;
               limit && limit->measure(node, inputs) && !isWithin(*limit, node, inputs)) {
        return Lack{Cause::Attribute, obstacleToFused(*this, row->second, node, inputs), true};
    }
    return brokenRestriction(op, node, inputs);
}

std::string Target::obstacleTo(const Operator& op, const Node& node, const Inputs& inputs) const {
    if (node.definition) // it is written as a function of the nodes that it replaces
        return "";
    if (onlyStandard && (!node.domain.empty() || op.has(trait::notStandard)))
        return formatted("{} is not a standard ONNX operator", node.op);
    const std::string kind = node.fullOp();
    if (const auto broken = brokenRestriction(op, node, inputs))
        return broken->reason;
    if (const auto row = fused.find(kind); row != fused.end())
        return obstacleToFused(*this, row->second, node, inputs);
    // It is no gain to fuse what the host would then run.
    const bool mayHandOver = host && !onlyStandard && (kernels.empty() || !host->fused.contains(kind));
    const Target& last = mayHandOver && !runs(kind, node.opset, inputs) ? *host : *this;
    if (last.kernels.empty() || (!std::ranges::contains(last.domains, node.domain) && node.domain != microsoftDomain))
        return "";
    const auto lack = missingKernel(last, node, inputs);
    return lack ? missingKernel(kernels.empty() ? last : *this, node, inputs).value_or(*lack).reason : "";
}

std::string Target::lossAt(int opset, const Operator& op, const Node& node) const {
    if (!node.domain.empty() || node.opset >= opset)
        return "";
    if (const std::string obstacle = release ? release->obstacleTo(op, node, {}, opset) : "";
        !obstacle.empty() && release->obstacleTo(op, node, {}, node.opset).empty())
        return formatted("at opset {}, {}", opset, obstacle);
    if (opset > opsets[1] && !host && !runsDefinitions)
        return formatted("{} opens no opset after {}", runtime, opsets[1]);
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
