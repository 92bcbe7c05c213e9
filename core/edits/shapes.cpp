// The new shapes are reached in up to three stages, so that each has a model to be checked against: dynamic sizes get
// their numbers, numbers that are to change become dynamic, and those get their new numbers.
#include "core/edits/shapes.h"

#include "core/compare/compare_models.h"
#include "core/edits/parsing.h"
#include "core/edits/sizes/baked_sizes.h"
#include "core/files/convert/conversion.h"
#include "core/files/convert/disputed_sizes.h"
#include "core/files/convert/expansion.h"
#include "core/run/inputs/arrays.h"
#include "core/run/samples/samples.h"

#include <algorithm>
#include <set>
#include <utility>

namespace fuselens::edits {
namespace {

using Shapes = std::map<ValueId, Shape>;
using enum CheckResult::Answer;

Dim parseSize(const std::string& item, const Value& input, std::size_t axis) {
    const bool hasAxis = std::cmp_less(axis, input.facts.rank().value_or(0));
    if (item == "?" || item == "-1" || item == "None" || item == "*")
        return hasAxis && !(*input.facts.shape)[axis].value()
                   ? (*input.facts.shape)[axis]
                   : Dim::named(axis == 0 ? "batch" : formatted("{}_{}", input.name, axis));
    const auto number = parseInteger(item);
    if (number.value_or(0) < 0)
        throw Error("a size is a number of 0 or more, a name or ?, and not {}", quote(item));
    if (!number && std::isdigit(static_cast<unsigned char>(item.front())) != 0 &&
        item.find_first_not_of("0123456789.") == std::string::npos)
        throw Error("{} is no whole number that a size can be", quote(item));
    return number ? Dim(*number) : Dim::named(item);
}

/// Splits a list of sizes. It also takes "1x3x224x224", as TensorRT's tools do, and the window's "1×3×224×224".
std::vector<std::string> splitSizes(std::string text) {
    for (std::size_t at = 0; (at = text.find("×")) != std::string::npos;)
        text.replace(at, std::string_view("×").size(), ",");
    if (text.find_first_not_of("0123456789x-? ") == std::string::npos)
        std::ranges::replace(text, 'x', ',');
    return text == "scalar" ? std::vector<std::string>() : parseList(text);
}

/// Equal names mean equal sizes, so an input that is not mentioned follows those that are.
Shapes wantedShapes(const Model& model, const SetShapes& edit) {
    Shapes wanted;
    std::map<std::string, std::optional<Dim>> becomes;
    const auto& inputs = model[Model::mainGraph].inputs;
    for (const auto& [name, text] : edit.shapes) {
        const auto found = std::ranges::find(inputs, name, [&](ValueId id) { return model[id].name; });
        if (found == inputs.end())
            throw Error("there is no input {}; there are {}", quote(name),
                        joined(inputs | std::views::take(12), ", ", [&](ValueId id) { return quote(model[id].name); }));
        const Value& input = model[*found];
        if (input.facts.container || input.stored)
            throw Error("{} is no tensor, or has a default", quote(name));
        Shape& shape = wanted[*found];
        for (const std::string& item : splitSizes(text))
            shape.push_back(parseSize(item, input, shape.size()));
        if (input.facts.shape && input.facts.shape->size() != shape.size())
            throw Error("{} is {}, so it takes {} and not {}", quote(name), shapeText(*input.facts.shape),
                        counted(input.facts.shape->size(), "size"), shape.size());
        for (const auto& [old, size] : std::views::zip(input.facts.shape.value_or(Shape()), shape))
            if (auto& entry = becomes.try_emplace(old.name(), size).first->second; entry != size || old.name().empty())
                entry.reset();
    }
    for (const ValueId id : inputs)
        if (!wanted.contains(id) && model[id].facts.shape && !model[id].stored)
            for (Dim& size : wanted[id] = *model[id].facts.shape)
                size = becomes[size.name()].value_or(size);
    return wanted;
}

Model withShapes(Model model, const Shapes& shapes) {
    Transaction transaction(model);
    for (const auto& [id, shape] : shapes)
        transaction.setInputFacts(id, {model[id].facts.type, shape});
    transaction.outdateDeclarations();
    transaction.reinferAllFacts();
    const Model before = model;
    transaction.commit();
    settleDisputedSizes(model, before);
    return model;
}

/// Returns nothing if the model calls no local function.
std::optional<Model> withCallsInlined(Model model) {
    Transaction transaction(model);
    if (inlineFunctions(transaction).empty())
        return {};
    transaction.dropUnusedDomains();
    transaction.commit();
    return model;
}

BakedSizes::Answers parseAnswers(const SetShapes& edit, const Model& model) {
    BakedSizes::Answers answers;
    std::vector<Place> named;
    for (const auto& [node, word] : edit.baked) {
        if (!std::ranges::contains(meaningNames, word))
            throw Error("the answer for {} is one of {}, and not {}", quote(node), joined(meaningNames, ", "),
                        quote(word));
        if (node != "*")
            named.push_back({node, 0});
        answers[node] = static_cast<Meaning>(std::ranges::find(meaningNames, word) - meaningNames.begin());
    }
    std::ignore = nodesAt(model, named); // throws for a misspelt name, which would otherwise get the answer for "*"
    return answers;
}

/// Whether one of the user's tensors fits the model only `after` the edit.
bool hasNewSizes(const std::vector<Feed>& sets, const Model& before, const Model& after) {
    return inputsThatFit(sets, after) != inputsThatFit(inputsThatFit(sets, after), before);
}

/// Runs the model at some sizes other than the `old` ones. Returns "" if it runs, and else the error.
std::string failureAtOtherSizes(const Model& model, const Sizes& old, const RunSettings& options) try {
    runOnSample(model, {model, options}, {}, "it", options.progress, old);
    return "";
} catch (const Error& failure) {
    return failure.what();
}

/// The input shapes after the first two stages. From [n, 6] to [2, 8], `fixed` is [2, 6] and `opened` is [2, symbol].
struct Stages {
    Stages(const Model& model, const Shapes& wanted) : fixed(wanted), opened(wanted) {
        for (const auto& [id, shape] : wanted)
            for (const auto [axis, old] : std::views::enumerate(model[id].facts.shape.value_or(Shape()))) {
                const Dim& size = shape[axis];
                if (!old.value() || old == size)
                    continue;
                fixed[id][axis] = old;
                if (size.value())
                    opened[id][axis] = Dim::named(formatted(
                        "{}{} for {}", axis == 0 && shape.size() > 1 ? "batch of " : "size ", size.text(), old.text()));
                names.insert(opened[id][axis].name());
                oldSizes[opened[id][axis].name()] = *old.value();
            }
    }

    Shapes fixed;
    Shapes opened;
    /// The names of the sizes that have become dynamic.
    std::set<std::string> names;
    Sizes oldSizes;
};

} // namespace

Claim apply(Model& model, const SetShapes& edit) {
    const Model before = model;
    const Shapes wanted = wantedShapes(model, edit);
    const Stages stages(model, wanted);
    const Model fixed = model = withShapes(model, stages.fixed);
    if (stages.names.empty())
        return Claim::sameResults(before, model);

    Model open = withShapes(fixed, stages.opened);
    std::vector<std::string> batches;
    std::ranges::copy_if(stages.names, std::back_inserter(batches),
                         [samples = batchOfOne(open)](const auto& name) { return samples.contains(name); });
    // Each call of a function may need other repairs. The functions stay if nothing needs any.
    const std::optional<Model> inlined = withCallsInlined(fixed);
    const Model inlinedAndOpen = inlined ? withShapes(*inlined, stages.opened) : open;
    const BakedSizes baked =
        BakedSizes::find(inlined.value_or(fixed), inlinedAndOpen, batches, parseAnswers(edit, inlinedAndOpen));
    if (!baked.repairs.empty())
        open = inlinedAndOpen;
    Transaction transaction(open);
    for (const auto& [id, repair] : baked.repairs)
        if (transaction.model().has(id))
            expand(transaction, id, repair.definition, repair.sources);
    transaction.reinferAllFacts();
    transaction.commit();
    model = withShapes(open, wanted);

    const bool isAllBatches = batches.size() == stages.names.size();
    Claim claim{
        isAllBatches
            ? "Each row of a batch gives what it gave alone."
            : "It keeps the results at the old sizes, and runs at others, where there is nothing to compare with."};
    if (!baked.repairs.empty())
        claim.text +=
            formatted(" It repairs {} that had the old size baked in.", counted(baked.repairs.size(), "node"));
    if (inlined && !baked.repairs.empty())
        claim.text += " For that, it writes out the calls of functions.";
    if (!baked.doubts.empty())
        claim.text += formatted(" For {}, it takes your word.", counted(baked.doubts.size(), "constant"));
    claim.suspicion = baked.suspicion;
    claim.doubts = baked.doubts;
    claim.test = [=, after = model](const ComparisonOptions& options) {
        CheckResult check = compareWithinLimits(fixed, open, options).check;
        const bool hasRun = check.answer == Same || check.cosine;
        if (check.answer == Same && !batches.empty())
            check.merge(compareRowByRow(fixed, open, batches, options));
        if (check.answer == Differs || !hasRun)
            return check;
        std::string failure = failureOnInputs(fixed, after, options.run);
        if (failure.empty() && !isAllBatches && !hasNewSizes(options.run.inputs, fixed, after))
            failure = failureAtOtherSizes(after, stages.oldSizes, options.run);
        return failure.empty() ? check : CheckResult{Differs, 0, failure};
    };
    return claim;
}

const BuiltIn<Edit> shapeEdit([] { return Edit(SetShapes()); });

} // namespace fuselens::edits
