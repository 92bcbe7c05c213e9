#include "app/fusion_options.h"

#include "core/base/text.h"
#include "core/compare/match_checker.h"
#include "core/session/steps/recipe.h"

#include <algorithm>

namespace fuselens::app {

Option option::target() {
    const std::string names = joined(Registry::builtIn()->targets(), ", ", &Target::name);
    return {.name = "--target",
            .type = takes::nameOrFile,
            .form = "NAME|FILE",
            .help = formatted("The runtime: {}, or a file; ort-cpu@1.22 names a release", names),
            .byDefault = Target::cpu};
}

std::vector<Option> option::withSearchOptions(std::vector<Option> own) {
    own.append_range(std::vector{target(), only, skip, rules, dims.withHelp("Fix a named dimension of the inputs"),
                                 keepOpset, freezeInitializers});
    return own;
}

FusionOptions::FusionOptions(const Arguments& arguments)
    : arguments_(arguments), target_(arguments.text(option::target())) {
    const auto own = std::make_shared<Registry>(*Registry::builtIn());
    registry_ = own;
    for (const std::string& path : arguments.list(option::rules))
        own->addRules(path, readRules(path));
    if (!own->baseTarget(target_) || (target_.contains('@') && std::filesystem::exists(target_))) {
        if (!target_.contains('/') && (!target_.contains('.') || target_.contains('@')) &&
            !std::filesystem::exists(target_))
            throw UsageError("--target takes a file or one of {}, and not {}.",
                             joined(own->targets(), ", ", &Target::name), quote(target_));
        target_ = own->addOwnTarget(readTarget(target_));
    }
    try {
        target_ = own->targetFor(*RuntimeChoice::current(), arguments.has(option::target()) ? target_ : "");
    } catch (const Error& wrongRelease) {
        throw UsageError("--target: {}.", wrongRelease.what());
    }
    // --except may name a rule that the recipe brings.
    if (arguments.has(option::recipe) && arguments.has(option::except))
        for (const Step& step : Recipe::read(arguments.text(option::recipe), {.registry = own}).steps)
            if (const auto* brought = std::get_if<steps::UseRules>(&step))
                own->addRules(brought->source, brought->text);

    const auto only = arguments.list(option::only);
    const auto skip = arguments.list(option::skip);
    const auto with = arguments.list(option::with);
    for (const auto* names : {&only, &skip, &with})
        for (const std::string& name : *names)
            knownFusion(name);
    for (const Fusion* fusion : own->fusions())
        if ((only.empty() || std::ranges::contains(only, fusion->name) || std::ranges::contains(with, fusion->name)) &&
            !std::ranges::contains(skip, fusion->name))
            fusions_.push_back(fusion);
}

const std::string& FusionOptions::knownFusion(const std::string& name) const {
    if (const Fusion* fusion = registry_->findFusion(name))
        return fusion->name;
    throw UsageError("There is no fusion {}. There are {}.", quote(name),
                     joined(registry_->fusions(), ", ", &Fusion::name));
}

MatchPlace FusionOptions::placeNamed(const std::string& text, const Option& option) const {
    const std::size_t at = text.find('@');
    if (at == std::string::npos)
        throw UsageError("{} takes a fusion and the value that it gives, as in gelu@y, and not {}.", option.name,
                         quote(text));
    return {knownFusion(text.substr(0, at)), text.substr(at + 1), GraphId()};
}

EditSession FusionOptions::open(bool checks, bool fixesSizes) const {
    Revision start = EditSession::read(arguments_.text(option::model), target_, registry_);
    start.keepOpset = arguments_.has(option::keepOpset);
    keepUntilExit(start.model);
    EditSession session(std::move(start),
                        checks && !arguments_.has(option::noVerify) ? std::make_shared<MatchChecker>() : nullptr);
    if (arguments_.has(option::freezeInitializers))
        session.perform(steps::FreezeInitializers());
    for (const auto& [name, size] : fixesSizes ? sizesIn(arguments_) : Sizes())
        session.perform(steps::FixDimension{name, size});
    for (const std::string& text : arguments_.list(option::except))
        session.perform(steps::Except{placeNamed(text, option::except)});
    requireExcludedMatches(session.revision());
    return session;
}

/// Throws Error if --except names no match. A match may appear only after others have been applied, so it can take a
/// trial of all the work to tell.
void FusionOptions::requireExcludedMatches(const Revision& revision) const {
    EditSession trial(revision);
    const auto isMissing = [&](const MatchPlace& place) { return !trial.revision().excluded.wasMet(place); };
    if (std::ranges::none_of(trial.revision().excluded.places(), isMissing))
        return;
    trial.perform(work(revision));
    for (const MatchPlace& place : trial.revision().excluded.places() | std::views::filter(isMissing))
        throw Error("{} has no match of {} to leave alone. “fuselens matches --json” gives the result of each match.",
                    printable(arguments_.text(option::model), 1000), place.text());
}

EditSession::Work FusionOptions::work(const Revision& start) const {
    if (arguments_.has(option::recipe))
        return Recipe::read(arguments_.text(option::recipe), start);
    steps::ApplyAll all;
    for (const Fusion* fusion : fusions_)
        if (arguments_.has(option::only) || fusion->assumes.empty() ||
            std::ranges::contains(arguments_.list(option::with), fusion->name))
            all.fusions.push_back(fusion->name);
    if (!arguments_.has(option::only))
        all.evenIfSlower = arguments_.list(option::with);
    return all;
}

Report withoutWrongMatches(EditSession& session, const std::function<Report()>& work) {
    for (std::string leftOut;;)
        try {
            Report report = work();
            report.text += leftOut;
            return report;
        } catch (const WrongExport& wrong) {
            const MatchPlace& place = wrong.culprit().place;
            if (session.revision().excluded.contains(place))
                throw;
            session.perform(steps::Except{place});
            leftOut += formatted("Left out {}: with it, the whole model {}.\n", place.text(),
                                 wrong.culprit().doubt.check.text());
        }
}

} // namespace fuselens::app
