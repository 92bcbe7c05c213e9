#include "core/probe/support.h"

#include "core/base/sort_unique.h"
#include "core/edits/conversions.h"
#include "core/edits/cuts.h"
#include "core/files/convert/conversion.h"
#include "core/files/convert/expansion.h"
#include "core/fuse/registry.h"
#include "core/model/graph/source.h"
#include "core/model/operators/shape_rules.h"
#include "core/model/proto/schema.h"
#include "core/model/targets/releases.h"

#include <algorithm>
#include <set>

namespace fuselens {
namespace {

using Lack = Target::Lack;
using Cause = Lack::Cause;

class KernelLookup {
public:
    explicit KernelLookup(const Model& model) : model_(model), opset_(std::max(model.requiredOpset(), 1)) {}

    /// Why the target cannot run the node at the opset that the export will have. Empty if it can.
    std::optional<Lack> lackOf(const Target& target, NodeId id) const {
        Node node = model_[id];
        if (const std::string fault = faultOf(target, node); !fault.empty())
            return Lack{Cause::Attribute, fault, true};
        for (const auto* values : {&node.inputs, &node.outputs})
            for (const ValueId value : *values)
                if (const std::string lack = value ? lackOfType(target, model_[value]) : ""; !lack.empty())
                    return Lack{Cause::Type, lack, true};
        if (const Operator::Successor& later = model_.operatorOf(node).successor;
            node.opset < later.opset && opset_ >= later.opset)
            node.op = later.name;
        node.opset = opset_;
        return lackOf(target, node, model_.inputFacts(node));
    }

private:
    /// What is wrong with the node whatever its types are, or "".
    std::string faultOf(const Target& target, const Node& node) const {
        for (const ValueId input : node.inputs)
            if (input && model_[input].kind == Value::Kind::Undefined)
                return formatted("it reads {}, which nothing defines", quote(model_[input].name));
        if (isStandard(node))
            return violationOfSchema(node);
        const auto known = target.usesOnnxRuntime() ? attributesInOnnxRuntime(node.fullOp()) : std::nullopt;
        for (const Attribute& attribute : node.attributes)
            if (known && !std::ranges::contains(*known, attribute.name) && !attribute.name.starts_with("__"))
                return formatted("the operator has no attribute {}", quote(attribute.name));
        return "";
    }

    static std::string lackOfType(const Target& target, const Value& value) {
        const ElementType type = value.facts.type;
        if (std::ranges::contains(target.lacksTypes, type))
            return formatted("{} has no type {}", target.name, nameOf(type));
        if (std::ranges::contains(target.interfaceTypes, type) && value.producer && !value.stored &&
            (value.outputCount == 0 || value.graph != Model::mainGraph))
            return formatted("{} has {} only at a model's inputs and outputs", target.name, nameOf(type));
        return "";
    }

    /// The recursion is only as deep as definitions are nested.
    std::optional<Lack> lackOf(const Target& target, const Node& node, const Target::Inputs& inputs) const {
        if (node.definition)
            return lackWithin(target, node, inputs);
        if (target.onlyStandard && !isStandard(node) && !target.kernels.contains(node.op))
            return Lack{Cause::Operator,
                        formatted("{} is not a standard ONNX operator{}", printable(node.op),
                                  signatureOf(node.domain, node.op) ? formatted(" at opset {}", node.opset) : ""),
                        true};
        auto lack = target.lackOf(model_.operatorOf(node), node, inputs);
        // The table lists an operator that runs as its definition without types.
        const auto rows = target.kernels.find(node.op);
        const bool isUntyped = rows != target.kernels.end() && rows->second.back().inputs.empty();
        const bool runsDefinitions = target.runsDefinitions || (target.host && target.host->runsDefinitions && !lack);
        if (!runsDefinitions || (lack ? lack->fails : !isUntyped))
            return lack;
        // ONNX Runtime drops a definition once an operator in it has changed, and the table's row ends there.
        if (lack && lack->cause == Cause::Opset && isUntyped && target.usesOnnxRuntime())
            return lack;
        Node call = node;
        if (const auto definition = standardDefinition(model_, node, inputs))
            call.definition = std::make_shared<Definition>(*definition);
        const auto inner = call.definition ? lackWithin(target, call, inputs) : lack;
        return inner && lack ? lack : inner;
    }

    std::optional<Lack> lackWithin(const Target& target, const Node& call, const Target::Inputs& inputs) const {
        const std::vector<Facts> places = inferWithin(call, inputs);
        for (Node step : call.definition->steps) {
            Target::Inputs reads;
            for (const ValueId input : step.inputs)
                reads.push_back(input ? &places[input.index] : nullptr);
            step.opset = opset_;
            if (auto lack = step.is("Constant") ? std::nullopt : lackOf(target, step, reads)) {
                lack->reason = formatted("{} runs as its definition, and {}", printable(call.op), lack->reason);
                return lack;
            }
        }
        return {};
    }

    const Model& model_;
    int opset_;
};

/// Up to three other opsets that may let the target run the node, nearest first, and the earlier one in a tie.
std::vector<int> opsetsThatRun(const Model& model, const Target& target, Node node) {
    const int now = model.requiredOpset();
    std::vector<int> opsets;
    for (node.opset = edits::SetOpset::earliest; node.opset <= edits::SetOpset::latest; ++node.opset)
        if (const auto lack = target.lackOf(model.operatorOf(node), node, model.inputFacts(node));
            node.opset != now && (!lack || (lack->cause != Cause::Opset && lack->fails)))
            opsets.push_back(node.opset);
    std::ranges::stable_sort(opsets, {}, [&](int opset) { return std::abs(opset - now); });
    opsets.resize(std::min(opsets.size(), 3UZ));
    return opsets;
}

/// An edit that cuts off these nodes and all after them, so that the application can compute the rest.
edits::CutAtOutputs cutBefore(const Model& model, const std::vector<NodeId>& nodes) {
    std::set<NodeId> gone(std::from_range, nodes);
    for (std::vector<NodeId> open = nodes; !open.empty();) {
        const Node& node = model[open.back()];
        open.pop_back();
        for (const ValueId output : node.outputs)
            for (const Use use : output ? model.usesOf(output) : std::vector<Use>())
                if (const NodeId reader = model.ownerIn(Model::mainGraph, use.node);
                    reader && gone.insert(reader).second)
                    open.push_back(reader);
    }
    std::vector<ValueId> ends = model[Model::mainGraph].outputs;
    for (const NodeId id : gone)
        ends.append_range(model[id].inputs);
    edits::CutAtOutputs cut;
    for (std::set<ValueId> seen; const ValueId id : ends)
        if (id && model[id].producer && !gone.contains(model[id].producer) && !model[id].facts.tensor() &&
            seen.insert(id).second)
            cut.values.push_back(Place::of(model, id));
    // A cut is a remedy only if it removes at most a quarter of the model.
    return 4 * gone.size() <= model.operatorCount() ? cut : edits::CutAtOutputs();
}

std::vector<Edit> candidatesFor(const Model& model, const Target& target, const Support::Group& group) {
    const Node& node = model[group.nodes.front()];
    const std::vector<Place> places = Place::of(model, group.nodes);
    std::vector<Edit> all;
    if (group.lack.cause != Cause::Attribute)
        for (const int opset : opsetsThatRun(model, target, node))
            all.emplace_back(edits::SetOpset{opset});
    if (group.lack.cause == Cause::Type && canComputeInAnotherType(node) && node.input(0)) {
        const bool isFloat = isFloating(model[node.input(node.is("Where") ? 1 : 0)].facts.type);
        for (const char* type : isFloat ? std::vector{"float32", "float16"} : std::vector{"int64", "int32", "float32"})
            all.emplace_back(edits::ComputeIn{places, type});
    }
    if (canUnfuse(model, node))
        all.emplace_back(edits::Unfuse{places});
    if (!group.isOnHost)
        all.emplace_back(cutBefore(model, group.nodes));
    return all;
}

void sortByWeight(std::vector<Support::Group>& groups) {
    std::ranges::stable_sort(
        groups, {}, [](const Support::Group& group) { return std::pair(group.isOnHost, -std::ssize(group.nodes)); });
}

/// Drops from the table's groups the nodes that a runtime which has loaded the model shows to be no trouble.
void dropDisproved(std::vector<Support::Group>& groups, const Placement& placement) {
    for (Support::Group& group : groups)
        // A kernel may look at its attributes and inputs only when it runs, so loading does not clear those.
        if (group.isOnHost || group.lack.cause != Cause::Attribute)
            std::erase_if(group.nodes, [&](NodeId id) { return !std::ranges::binary_search(placement.onCpu, id); });
    std::erase_if(groups, [](const Support::Group& group) { return group.nodes.empty(); });
    for (Support::Group& group : groups)
        group.isOnHost |= group.lack.cause != Cause::Attribute;
}

/// Groups for the nodes that the runtime refuses or leaves to the CPU, and that are not in the `known` ones.
std::vector<Support::Group> groupsBeyond(const std::vector<Support::Group>& known, const Model& model,
                                         const Placement& placement) {
    std::set<NodeId> listed;
    for (const Support::Group& group : known)
        listed.insert_range(group.nodes);
    const bool loads = placement.refusal.empty();
    std::map<std::pair<std::string, std::string>, Support::Group> groups;
    for (const NodeId id : loads ? placement.onCpu : placement.refused) {
        if (listed.contains(id))
            continue;
        const Node& node = model[id];
        const Facts result = node.output(0) ? model[node.output(0)].facts : Facts();
        std::string reason = "the runtime refuses it";
        if (loads)
            reason = isShapeType(result.type) && result.rank().value_or(2) <= 1
                         ? "the runtime keeps arithmetic on sizes there"
                         : formatted("{} did not take it", placement.provider);
        const Support::Group first{loads, node.fullOp(), {.reason = reason}, {}, {}, /*isInTable=*/false};
        groups.try_emplace({first.op, reason}, first).first->second.nodes.push_back(id);
    }
    return {std::from_range, groups | std::views::values};
}

} // namespace

Support Support::of(const Model& original, const Target& target, const Progress& progress) {
    Transaction trial = Transaction::trialOn(original);
    Support support;
    // Each call of a function has types and attributes of its own, and a function that nothing calls is not loaded.
    std::unordered_map<NodeId, NodeId> originals;
    try {
        originals = inlineFunctions(trial);
    } catch (const Error& obstacle) {
        trial = Transaction::trialOn(original);
        support.problem = obstacle.what();
    }
    trial.dropUnusedDomains();
    const Model& model = trial.model();
    const KernelLookup lookup(model);
    std::map<std::pair<std::string, std::string>, Group> groups;
    for (const NodeId id : model.nodes()) {
        progress("Looking up kernels", id.index, model.nodeIdLimit());
        auto lack = model.calledBy(model[id]) && !model[id].definition ? std::nullopt : lookup.lackOf(target, id);
        if (!lack)
            continue;
        const bool handsOver = target.host && !target.onlyStandard && !lack->fails;
        const auto lackOfHost = handsOver ? lookup.lackOf(*target.host, id) : std::nullopt;
        if (lackOfHost)
            lack = lackOfHost->fails ? lackOfHost
                                     : Lack{lack->cause, formatted("{}, and {}", lack->reason, lackOfHost->reason)};
        const std::string op = model[id].fullOp();
        groups.try_emplace({op, lack->reason}, handsOver && !lackOfHost, op, *lack)
            .first->second.nodes.push_back(originals.contains(id) ? originals[id] : id);
    }
    support.groups.append_range(groups | std::views::values);
    for (Group& group : support.groups)
        sortUnique(group.nodes);
    for (const ValueId id : model[Model::mainGraph].outputs)
        if (model[id].kind == Value::Kind::Undefined)
            support.problem = formatted("nothing defines its output {}", quote(model[id].name));
    sortByWeight(support.groups);
    const bool keepsIrVersion = !model.handEdits() || !model.handEdits()->setsOpset;
    for (const Target* each : {&target, target.onlyStandard ? nullptr : target.host.get()})
        if (each && keepsIrVersion && model.source().irVersion > each->newestIrVersion)
            support.problem = formatted("{} opens IR versions up to {}, and this is {}; setting the opset lowers it",
                                        each->runtime, each->newestIrVersion, model.source().irVersion);
    return support;
}

void Support::findRemedies(const Model& model, const Target& target, const Progress& progress) {
    constexpr std::size_t mostGroups = 20;
    const auto severityOf = [](const Support& support) { return std::pair(support.count(false), support.count(true)); };
    const auto helps = [&](const Edit& edit) {
        try {
            Model edited = model;
            edit.applyTo(edited, progress);
            return severityOf(of(edited, target, progress)) < severityOf(*this);
        } catch (const Error&) {
            return false;
        }
    };
    std::map<int, bool> opsetHelps;
    const auto helpsCached = [&](const Edit& edit) {
        const auto* set = edit.as<edits::SetOpset>();
        if (set && !opsetHelps.contains(set->opset))
            opsetHelps[set->opset] = helps(edit);
        return set ? opsetHelps[set->opset] : helps(edit);
    };
    for (Group& group : groups | std::views::take(mostGroups)) {
        const std::vector<Edit> candidates = candidatesFor(model, target, group);
        if (const auto found = std::ranges::find_if(candidates, helpsCached); found != candidates.end())
            group.remedy = *found;
    }
}

bool Support::canAsk(const RuntimeChoice& runtime, const Target& target) {
    const Registry& registry = *Registry::builtIn();
    const auto own = registry.target(registry.targetFor(runtime));
    const auto releaseOf = [](const Target& one) { return one.release.value_or(Release::newest()).index; };
    return target.ownText.empty() && target.baseName() == own->baseName() && releaseOf(target) == releaseOf(*own);
}

void Support::ask(const Model& model, const RunSettings& settings) {
    if (!problem.empty())
        return;
    try {
        placement = Placement::of(model, settings);
    } catch (const Error& failure) {
        notAsked = failure.what();
        return;
    }
    if (placement->refusal.empty())
        dropDisproved(groups, *placement);
    groups.append_range(groupsBeyond(groups, model, *placement));
    sortByWeight(groups);
}

std::size_t Support::count(bool isOnHost) const {
    std::size_t nodes = 0;
    for (const Group& group : groups)
        nodes += group.isOnHost == isOnHost ? group.nodes.size() : 0;
    return nodes;
}

std::string Support::verdict(const Target& target) const {
    // A provider without a target of its own has that of the CPU.
    const bool lacksTarget = placement && placement->provider != "CPU" && !target.host;
    const std::string name = lacksTarget ? placement->provider : printable(target.name);
    const std::string handed =
        count(true) == 0 ? "" : formatted("{} would go to the CPU", counted(count(true), "node"));
    if (!problem.empty())
        return formatted("It will not run on {}: {}.", name, problem);
    if (!runs() && count(false) == 0)
        return formatted("It will not run on {}: it does not load.", name);
    if (!runs())
        return formatted("It will not run on {}: {} cannot{}{}.", name, counted(count(false), "node"),
                         handed.empty() ? "" : ", and ", handed);
    return handed.empty() ? formatted("All of it can run on {}.", name)
                          : formatted("It can run on {}, but {}.", name, handed);
}

std::string Support::source() const {
    if (!placement)
        return notAsked.empty()
                   ? "This answer is from the target's table."
                   : formatted("This answer is from the target's table, as the runtime gave none: {}.", notAsked);
    if (!placement->refusal.empty())
        return formatted("The runtime was asked, and refused the model. {}.", placement->refusal);
    if (placement->provider == "CPU")
        return "The runtime was asked, and loaded the model.";
    const std::size_t toCpu = std::ranges::count(placement->crossings, true, &Placement::Crossing::isToCpu);
    return formatted("The runtime was asked. {0} took {1}. Values copied: {2} to the CPU, {3} to {0}.",
                     placement->provider, counted(placement->onDevice.size(), "node"), toCpu,
                     placement->crossings.size() - toCpu);
}

std::string_view Support::Group::cause() const {
    constexpr std::array names{"operator", "opset", "type", "attribute"};
    return isInTable ? names.at(static_cast<std::size_t>(lack.cause)) : "runtime";
}

} // namespace fuselens
