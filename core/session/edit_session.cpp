#include "core/session/edit_session.h"

#include "core/files/read.h"

#include <algorithm>

namespace fuselens {

EditSession::EditSession(Revision start, std::shared_ptr<MatchChecker> checker)
    : start_(std::move(start)), revision_(start_), checker_(std::move(checker)) {}

Revision EditSession::read(const std::filesystem::path& path, const std::string& target, const RegistryPtr& registry) {
    std::ignore = registry->target(target);
    return {.model = readModel(path, registry->operators()), .target = target, .registry = registry};
}

Recipe EditSession::recipe() const {
    Recipe recipe{settingSteps(Revision(), start_)};
    for (const auto id : taken_.ids())
        recipe.steps.push_back(taken_[id].step);
    return recipe;
}

const Outcome& EditSession::record() const {
    static const Outcome nothing;
    return taken_.size() == 0 ? nothing : *taken_[{taken_.size() - 1}].record;
}

Outcome EditSession::carryOut(Revision& revision, const Work& work, const Progress& progress,
                              const StepListener& afterStep) const {
    if (const auto* recipe = std::get_if<Recipe>(&work))
        return replay(revision, *recipe, checker_.get(), progress, afterStep);
    Outcome outcome = fuselens::perform(revision, std::get<Step>(work), checker_.get(), progress);
    if (const auto taken = asTaken(std::get<Step>(work), outcome); taken && afterStep)
        afterStep(*taken, revision, outcome);
    return outcome;
}

Outcome EditSession::repeat(Revision& revision, const Taken& taken, const Progress& progress) const {
    revision.use(taken.registry);
    return carryOut(revision, taken.step, progress);
}

Outcome EditSession::perform(const Work& work, const Progress& progress, const Listener& afterStep) {
    EditSession next = *this;
    Revision revision = revision_;
    Outcome outcome =
        carryOut(revision, work, progress, [&](const Step& step, const Revision& result, const Outcome& own) {
            const auto record = std::make_shared<Outcome>(next.record());
            record->merge(own);
            record->trail = std::vector<Outcome::Applied>();
            next.taken_.add({step, result.registry, record});
            next.revision_ = result;
            if (afterStep)
                afterStep(next);
        });
    next.revision_ = std::move(revision);
    *this = std::move(next);
    return outcome;
}

Outcome EditSession::takeBack(const Culprit& culprit, const Progress& progress, const Listener& afterStep) {
    EditSession next(start_, checker_);
    Recipe rest;
    for (const auto id : taken_.ids()) {
        Revision after = next.revision_;
        if (!rest.steps.empty() || std::ranges::contains(repeat(after, taken_[id], progress).trail,
                                                         Outcome::Applied{culprit.place, culprit.result})) {
            rest.steps.push_back(taken_[id].step);
        } else {
            next.taken_.add(taken_[id]);
            next.revision_ = std::move(after);
        }
    }
    if (rest.steps.empty())
        throw Error("The history no longer holds {}.", culprit.place.text());
    next.use(revision_.registry);
    next.perform(steps::Except{culprit.place}, progress, afterStep);
    Outcome outcome = next.perform(rest, progress, afterStep);
    *this = std::move(next);
    return outcome;
}

void EditSession::retrace(const decltype(Revision::onMatch)& onMatch, const Progress& progress) const {
    Revision revision = start_;
    revision.onMatch = onMatch;
    std::size_t count = stepCount();
    while (count > 0 && !appliesMatches(step(count - 1)))
        --count; // a shrink at the end would take minutes
    for (const auto id : taken_.ids() | std::views::take(count))
        repeat(revision, taken_[id], progress);
}

Comparison EditSession::verify(ComparisonOptions options) const {
    options.hasOneSequence = revision_.isForOneSequence();
    return compareModels(reference(), model(), options);
}

CheckedExport EditSession::exportTo(const std::filesystem::path& path, const CheckedExportOptions& options) const {
    const auto redo = [this](Revision& revision, const Progress& progress) {
        Outcome outcome;
        for (const auto id : taken_.ids())
            outcome.merge(repeat(revision, taken_[id], progress));
        return outcome;
    };
    return exportChecked(revision_, {original(), start_, redo}, path, options);
}

Delivery EditSession::exportAfter(const Work& work, const std::filesystem::path& path,
                                  const CheckedExportOptions& options) const {
    const auto redo = [&](Revision& revision, const Progress& progress) { return carryOut(revision, work, progress); };
    return deliver({original(), revision_, redo}, path, options);
}

} // namespace fuselens
