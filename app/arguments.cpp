#include "app/arguments.h"

#include "core/base/text.h"
#include "core/model/graph/source.h"
#include "core/run/samples/input_files.h"
#include "core/session/steps/recipe.h"

#include <algorithm>
#include <charconv>

namespace fuselens::app {

namespace {

const std::string& knownFusion(const std::string& name, const Registry& registry) {
    if (const Fusion* fusion = registry.findFusion(name))
        return fusion->name;
    throw UsageError("There is no fusion {}. There are {}.", quote(name),
                     joined(registry.fusions(), ", ", &Fusion::name));
}

/// A match may appear only after others have been applied, and then it takes a trial to tell.
void requireExceptedMatches(const Revision& revision, const Arguments& arguments) {
    EditSession trial(revision);
    const auto isMissing = [&](const MatchPlace& place) { return !trial.revision().excluded.wasMet(place); };
    if (std::ranges::none_of(trial.revision().excluded.places(), isMissing))
        return;
    trial.perform(arguments.work(revision));
    for (const MatchPlace& place : trial.revision().excluded.places() | std::views::filter(isMissing))
        throw Error("{} has no match of {} to leave alone. “fuselens matches --json” gives the result of each match.",
                    printable(arguments.model, 1000), place.text());
}

} // namespace

void keepUntilExit(const Model& model) {
    static auto* const neverFreed = new std::vector<Model>;
    neverFreed->push_back(model);
}

const RegistryPtr& Arguments::registry() const {
    if (registry_)
        return registry_;
    const auto own = std::make_shared<Registry>(*Registry::builtIn());
    for (const std::string& path : rules)
        own->addRules(path, readRules(path));
    if (std::ranges::contains(own->targets(), target, &Target::name))
        targetName_ = target;
    else if (target.contains('/') || target.contains('.') || std::filesystem::exists(target))
        targetName_ = own->addOwnTarget(readTarget(target));
    else
        throw UsageError("--target takes a file or one of {}, and not {}.", joined(own->targets(), ", ", &Target::name),
                         quote(target));
    // An exception may name a rule that the recipe brings.
    if (!recipe.empty() && !exceptions.empty())
        for (const Step& step : Recipe::read(recipe, {.registry = own}).steps)
            if (const auto* brought = std::get_if<steps::UseRules>(&step))
                own->addRules(brought->source, brought->text);
    return registry_ = own;
}

MatchPlace Arguments::placeNamed(const std::string& text, std::string_view option) const {
    const std::size_t at = text.find('@');
    if (at == std::string::npos)
        throw UsageError("{} takes a fusion and the value that it gives, as in gelu@y, and not {}.", option,
                         quote(text));
    return {knownFusion(text.substr(0, at), *registry()), text.substr(at + 1), GraphId()};
}

std::vector<const Fusion*> Arguments::fusions() const {
    for (const auto* names : {&only, &skip, &with})
        for (const std::string& name : *names)
            knownFusion(name, *registry());
    std::vector<const Fusion*> chosen = registry()->fusions();
    std::erase_if(chosen, [&](const Fusion* fusion) {
        return (!only.empty() && !std::ranges::contains(only, fusion->name) &&
                !std::ranges::contains(with, fusion->name)) ||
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

void Arguments::refuseToReplace(const std::filesystem::path& file, const std::vector<const Model*>& read) const {
    std::vector<std::filesystem::path> taken = inputFiles(inputs, *read.front());
    for (const Model* one : read)
        taken.append_range(one->source().paths());
    namingTheFile("write", file, [&] {
        for (const std::filesystem::path& other : taken)
            if (std::error_code ignored; std::filesystem::equivalent(file, other, ignored))
                throw Error("it is one of the files that this command reads");
        const OutputFile trial(file);
    });
}

RunSettings Arguments::runOptions(const Model& model, const Progress& progress) const {
    return {.dims = sizes(), .inputs = inputSets(model), .progress = progress};
}

EditSession Arguments::open(std::shared_ptr<MatchChecker> checker) const {
    std::ignore = fusions(); // a misspelt one is reported before any file is read
    Revision start = EditSession::read(model, targetName_, registry());
    start.keepOpset = keepOpset;
    keepUntilExit(start.model);
    EditSession session(std::move(start), std::move(checker));
    if (freezeInitializers)
        session.perform(steps::FreezeInitializers());
    for (const auto& [name, size] : sizes())
        session.perform(steps::FixDimension{name, size});
    for (const std::string& text : exceptions)
        session.perform(steps::Except{placeNamed(text, "--except")});
    requireExceptedMatches(session.revision(), *this);
    return session;
}

CheckedExportOptions Arguments::exportOptions(const Progress& progress) const {
    const std::map<std::string, Weights> places{
        {"auto", Weights::Automatic}, {"inside", Weights::Inside}, {"beside", Weights::Beside}};
    return {.file = {!noVerify, progress, places.at(weights)},
            .runsModel = !noVerify && check == "model",
            .hasBodies = !noBodies};
}

EditSession::Work Arguments::work(const Revision& start) const {
    if (!recipe.empty())
        return Recipe::read(recipe, start);
    steps::ApplyAll all;
    for (const Fusion* fusion : fusions())
        if (!only.empty() || fusion->assumes.empty() || std::ranges::contains(with, fusion->name))
            all.fusions.push_back(fusion->name);
    return all;
}

} // namespace fuselens::app
