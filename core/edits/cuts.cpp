#include "core/edits/cuts.h"

#include "core/model/graph/source.h"
#include "core/model/transaction/transaction.h"
#include "core/run/inputs/arrays.h"
#include "core/run/samples/samples.h"

#include <algorithm>
#include <set>

namespace fuselens::edits {
namespace {

/// Moves the values into the main graph by replacing each If around them with their branch. Returns a warning per If.
std::vector<std::string> inlineBranches(Model& model, std::vector<ValueId>& values) {
    std::vector<std::string> remarks;
    for (const ValueId& id : values)
        while (model[id].graph != Model::mainGraph) {
            const GraphId branch = model[id].graph;
            const NodeId site = model[branch].owner;
            if (!model.has(id))
                throw Error("{} lies in the other branch of an If than an earlier value does", quote(model[id].name));
            if (!site || !model[site].is("If"))
                throw Error("{} lies in the {}, which may run any number of times. {}", quote(model[id].name),
                            model.label(branch), site ? "Cut before or after its node" : "Unfuse the call first");
            remarks.push_back(formatted("the model now always takes the {}", model.label(branch)));
            const Model before = model;
            Transaction transaction(model);
            transaction.apply({.site = site, .inlined = branch});
            transaction.commit();
            // A result of the branch may have become that of the If.
            for (const auto [given, result] : std::views::zip(before[branch].outputs, before[site].outputs))
                if (!model.has(given))
                    std::ranges::replace(values, given, result);
            if (!model.has(id))
                throw Error("no output needs {}", quote(before[id].name));
        }
    return remarks;
}

/// A file must give the type and the rank of its inputs and outputs. Where inference finds none, a run shows them.
void learnRanks(Model& model, const std::vector<ValueId>& values, const RunSettings& run, Claim& claim) {
    std::vector<ValueId> unknown;
    std::vector<std::string> probes;
    for (const ValueId id : values)
        if (const Facts& facts = model[id].facts;
            !facts.container && model[id].outputCount == 0 && (facts.type == ElementType::Unknown || !facts.shape)) {
            unknown.push_back(id);
            probes.push_back(model[id].name);
        }
    if (unknown.empty())
        return;
    std::vector<Facts> found;
    try {
        const std::vector<Feed> sets = inputsThatFit(run.inputs, model);
        const Outputs outputs =
            runOnSample(model, {model, run, probes}, sets.empty() ? Feed() : sets.front(), "the model", run.progress);
        for (const auto& [id, tensor] :
             std::views::zip(unknown, outputs | std::views::drop(outputs.size() - probes.size()))) {
            found.push_back({tensor.type, Shape(tensor.dims.size())});
            claim.warnings.push_back(formatted("the graph does not show the rank of {}; it is {}, as in a run",
                                               quote(model[id].name), tensor.dims.size()));
        }
    } catch (const Error& failure) {
        for (const ValueId id : unknown) {
            const auto declared = model.source().declared.find(id);
            if (declared == model.source().declared.end() || !declared->second.shape)
                throw Error("only a run can show the type and rank of {}, and {}", quote(model[id].name),
                            failure.what());
            found.push_back(declared->second);
        }
    }
    Transaction transaction(model);
    for (const auto& [id, facts] : std::views::zip(unknown, found))
        transaction.observe(id, {facts.type, unknownShape(facts.shape->size())});
    transaction.commit();
}

/// Resolves the places to values that can be inputs or outputs: in the main graph, and of known type and rank.
std::vector<ValueId> boundaryValues(Model& model, const std::vector<Place>& places, const RunSettings& run,
                                    Claim& claim) {
    std::vector<ValueId> values;
    for (const Place& place : places)
        values.push_back(place.valueIn(model));
    if (const std::vector<std::string> remarks = inlineBranches(model, values); !remarks.empty())
        claim = {.text = "It drops the other branch. Later checks compare with the edited model.",
                 .changesResults = true,
                 .warnings = remarks};
    learnRanks(model, values, run, claim);
    return values;
}

/// The inputs in `kept` come first and stay even if unread. Other inputs stay only if they are read.
void commitWithoutDeadCode(Transaction& transaction, std::vector<ValueId> kept) {
    transaction.dropUnreadNodes();
    const Model& model = transaction.model();
    const std::set<ValueId> listed(std::from_range, kept);
    for (const ValueId id : model[Model::mainGraph].inputs)
        if (model.isRead(id) && !listed.contains(id))
            kept.push_back(id);
    transaction.setInputs(kept);
    transaction.dropUnusedDomains();
    transaction.commit();
}

void endAt(Model& model, const std::vector<ValueId>& outputs) {
    if (outputs.empty())
        throw Error("a model needs an output");
    Transaction transaction(model);
    transaction.setOutputs(outputs);
    commitWithoutDeadCode(transaction, {});
}

} // namespace

Claim apply(Model& model, const CutAtInputs& edit, const RunSettings& run) {
    Claim claim = Claim::structural();
    const std::vector<ValueId> cut = boundaryValues(model, edit.values, run, claim);
    std::vector<ValueId> all = cut;
    std::ranges::copy_if(model[Model::mainGraph].inputs, std::back_inserter(all),
                         [&](ValueId id) { return !std::ranges::contains(cut, id); });
    Transaction transaction(model);
    transaction.setInputs(all);
    // A file can declare a size only as a number or a name, so a formula becomes a name.
    for (const ValueId id : cut) {
        Facts facts = transaction.model()[id].facts;
        for (Dim& size : facts.shape ? *facts.shape : std::span<Dim>())
            if (!size.value() && size.name().empty())
                size = size.text() == "?" ? Dim::unknownSize(1) : Dim::named(size.text());
        transaction.setInputFacts(id, facts);
    }
    transaction.outdateDeclarations();
    transaction.reinferAllFacts();
    commitWithoutDeadCode(transaction, cut);
    for (const ValueId id : cut)
        if (!model.isRead(id))
            claim.warnings.push_back(formatted("no output needs the input {}", quote(model[id].name)));
    return claim;
}

Claim apply(Model& model, const CutAtOutputs& edit, const RunSettings& run) {
    Claim claim = Claim::structural();
    endAt(model, boundaryValues(model, edit.values, run, claim));
    return claim;
}

Claim apply(Model& model, const AddOutput& edit, const RunSettings& run) {
    const ValueId id = edit.value.valueIn(model);
    if (model[id].graph != Model::mainGraph)
        throw Error("{} lies in the {}, and not in every run. The model can end there instead", quote(model[id].name),
                    model.label(model[id].graph));
    Claim claim = Claim::structural();
    learnRanks(model, {id}, run, claim);
    if (model[id].outputCount > 0 && std::ranges::contains(model[Model::mainGraph].outputs, id))
        throw Error("{} is an output already", quote(edit.value.name));
    std::vector<ValueId> outputs = model[Model::mainGraph].outputs;
    outputs.push_back(id);
    Transaction transaction(model);
    transaction.setOutputs(outputs);
    transaction.commit();
    return claim;
}

Claim apply(Model& model, const DropOutput& edit) {
    std::vector<ValueId> outputs = model[Model::mainGraph].outputs;
    if (std::erase(outputs, edit.value.valueIn(model)) == 0)
        throw Error("{} is no output", quote(edit.value.name));
    endAt(model, outputs);
    return Claim::structural();
}

const BuiltIn<Edit> cutEdits([] {
    return std::vector<Edit>{CutAtInputs(), CutAtOutputs(), AddOutput(), DropOutput()};
});

} // namespace fuselens::edits
