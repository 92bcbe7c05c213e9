#include "app/arguments.h"

#include "core/base/text.h"
#include "core/fusions/catalogue.h"
#include "core/io/input_files.h"
#include "core/recipe/recipe.h"

#include <algorithm>
#include <charconv>

namespace fuselens::app {

namespace {

const Fusion* knownFusion(const std::string& name) {
    if (const Fusion* fusion = fusionNamed(name))
        return fusion;
    throw UsageError("There is no fusion {}. There are {}.", quote(name), joined(catalogue(), ", ", &Fusion::name));
}

MatchPlace placeNamed(const std::string& text) {
    const std::size_t at = text.find('@');
    if (at == std::string::npos)
        throw UsageError("--except takes a fusion and the value that it gives, as in gelu@y, and not {}.", quote(text));
    return {knownFusion(text.substr(0, at)), text.substr(at + 1), GraphId()};
}

/// A match may appear only after others have been applied, and then it takes a trial to tell.
void requireExceptedMatches(Workpiece trial, const Arguments& arguments) {
    const auto isMissing = [&](const MatchPlace& place) { return !trial.exceptions.wasMet(place); };
    if (std::ranges::none_of(trial.exceptions.places(), isMissing))
        return;
    arguments.apply(trial, nullptr);
    for (const MatchPlace& place : trial.exceptions.places() | std::views::filter(isMissing))
        throw Error("{} has no match of {} to leave alone. “fuselens matches --json” gives the result of each match.",
                    printable(arguments.model, 1000), place.text());
}

} // namespace

std::vector<const Fusion*> Arguments::fusions() const {
    for (const auto* names : {&only, &skip})
        std::ranges::for_each(*names, knownFusion);
    std::vector<const Fusion*> chosen = catalogue();
    std::erase_if(chosen, [&](const Fusion* fusion) {
        return (!only.empty() && !std::ranges::contains(only, fusion->name)) ||
               std::ranges::contains(skip, fusion->name);
    });
    return chosen;
}

std::map<std::string, std::int64_t> Arguments::sizes() const {
    std::map<std::string, std::int64_t> sizes;
    for (const std::string& text : dims) {
        const std::size_t equals = text.rfind('=');
        const char* end = std::to_address(text.end());
        std::int64_t size = 0;
        if (equals == std::string::npos || std::from_chars(&text[equals + 1], end, size).ptr != end || size < 1)
            throw UsageError("--dim takes a name and a size of 1 or more, as in batch=2, and not {}.", quote(text));
        sizes[text.substr(0, equals)] = size;
    }
    return sizes;
}

std::vector<Feed> Arguments::inputSets(const Model& model) const {
    for (const std::string& text : inputs)
        if (!isInputSpec(text))
            throw UsageError("--input takes a name and a file, as in input_ids=ids.npy, or an .npz file or a folder, "
                             "and not {}.",
                             quote(text));
    return readInputs(inputs, model);
}

ComparisonOptions Arguments::runOptions(const Model& model, const Progress& progress) const {
    return {.dims = sizes(), .inputs = inputSets(model), .tolerance = tolerance, .progress = progress};
}

Workpiece Arguments::prepare(const Model& opened) const {
    Workpiece work{opened, targetNamed(target).value(), keepOpset};
    if (freezeInitializers)
        perform(work, steps::FreezeInitializers(), nullptr);
    for (const auto& [name, size] : sizes())
        perform(work, steps::FixDimension{name, size}, nullptr);
    for (const std::string& text : exceptions)
        perform(work, steps::Except{placeNamed(text)}, nullptr);
    requireExceptedMatches(work, *this);
    return work;
}

Outcome Arguments::apply(Workpiece& work, Prover* prover, const Progress& progress) const {
    if (!recipe.empty())
        return replay(work, Recipe::read(recipe), prover, progress);
    return perform(work, steps::ApplyAll{only.empty() ? withoutAssumptions(fusions()) : fusions()}, prover, progress);
}

} // namespace fuselens::app
