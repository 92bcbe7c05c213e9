#include "ui/document/totals.h"

#include "core/files/dry_export.h"
#include "core/model/transaction/assumptions.h"
#include "core/probe/profile.h"
#include "core/run/inputs/arrays.h"
#include "ui/document/document.h"

namespace fuselens::ui {
namespace {

Totals::File fileOf(const Model& model) {
    const DryExport written = DryExport::of(model);
    return {model.operatorCount(), written.bytes, model.requiredOpset(), RuntimeNeeds::of(model, written.irVersion)};
}

/// Nobody has asked for these runs, so they must not fill the memory or the disk.
void refuseIfLarge(const Model& model) {
    constexpr std::uint64_t limit = 1'000'000'000;
    if (Parameters::of(model).bytes > limit)
        throw Error("A model of over {} runs only when you choose Run.", byteSize(limit));
}

Totals::Timing timingOf(const Model& original, const Model& model, Totals::Subject subject, RunSettings settings) {
    refuseIfLarge(original);
    const bool isForecast = subject == Totals::Subject::Forecast;
    // A profile has the times of the last model's nodes.
    std::vector<Model> models{isForecast ? original : model};
    std::vector<std::string> names{subject == Totals::Subject::Changed ? "Now" : "As opened"};
    if (subject != Totals::Subject::Unchanged && interfaceOf(original) == interfaceOf(model)) {
        models.insert(models.begin(), isForecast ? model : original);
        names.emplace(names.begin(), isForecast ? "After Apply all" : "As opened");
    }
    const auto open = openDimensions(models.back());
    std::erase_if(settings.dims, [&](const auto& size) { return !std::ranges::contains(open, size.first); });
    settings.inputs = inputsThatFit(settings.inputs, models.back());

    const Profile profile = Profile::of(models, settings);
    const auto shares = std::make_shared<std::vector<std::pair<NodeId, double>>>();
    for (const Profile::NodeTime& time : profile.nodes)
        shares->emplace_back(time.node, time.seconds / profile.total());
    Totals::Timing timing{shares};
    const Latency& shown = profile.latencies.back();
    timing.after = shown.median;
    timing.details = formatted("With {}, in {}", sizesText(profile.sizes), settings.runtime.choice->text());
    for (const auto& [name, latency] : std::views::zip(names, profile.latencies))
        timing.details += formatted("\n{}: {}", name, latency.text());
    if (models.size() > 1) {
        // The ratio of turns taken together is steadier than that of the two medians.
        timing.before = isForecast ? shown.median : shown.median / shown.ratio;
        timing.after = isForecast ? shown.median / shown.ratio : shown.median;
        const auto [low, high] = shown.ratioInterval;
        timing.hasChanged = (low > 1 || high < 1) && std::abs(shown.ratio - 1) >= 0.02;
    }
    return timing;
}

CheckResult checkOf(const Model& original, const Revision& revision, const RunSettings& settings) {
    refuseIfLarge(original);
    return compareWithinLimits(revision.reference(original), revision.model,
                               {.run = {.inputs = settings.inputs, .progress = settings.progress},
                                .alsoDeployed = !revision.baseline.exact,
                                .mayLackKernels = true,
                                .hasOneSequence = revision.isForOneSequence(),
                                .names = {revision.referenceName(), "the changed model"}})
        .check;
}

} // namespace

Totals::Totals(Document& document) : document_(document) {
    pause_.setSingleShot(true);
    pause_.setInterval(250);
    connect(&pause_, &QTimer::timeout, this, &Totals::proceed);
    connect(&document, &Document::opened, this, [this] {
        openedVersion_ = document_.history().version();
        figures_ = {};
        restart();
    });
    connect(&document, &Document::runtimeChanged, this, &Totals::runAgain);
    connect(&document, &Document::runChoicesChanged, this, &Totals::runAgain);
    connect(&document, &Document::busyChanged, this, [this] {
        if (document_.jobs().isRunning() || document_.isSnapshotBehind())
            worker_.cancel();
        pause_.start();
    });
}

void Totals::follow() {
    // A setting, such as the target, changes only the forecast.
    if (version_ != document_.history().version() || version_ == openedVersion_)
        restart();
    else
        emit changed();
}

void Totals::restart() {
    version_ = document_.history().version();
    figures_ = {.before = figures_.before};
    if (version_ != openedVersion_) {
        figures_.subject = Subject::Changed;
        figures_.revision = document_.session().revision();
    }
    worker_.cancel();
    pause_.start();
    emit changed();
}

void Totals::runAgain() {
    figures_.timing.reset();
    // A fault stays a fault on other inputs, but the loss from shrinking is best told on the user's own.
    const bool isFaulty = figures_.check && figures_.check->has_value() &&
                          (*figures_.check)->answer == CheckResult::Answer::Differs &&
                          !figures_.revision->baseline.exact;
    if (!isFaulty)
        figures_.check.reset();
    worker_.cancel();
    pause_.start();
    emit changed();
}

void Totals::recordDifference(const CheckResult& check) {
    if (figures_.subject != Subject::Changed || check.answer != CheckResult::Answer::Differs)
        return;
    figures_.check = check;
    emit changed();
}

void Totals::proceed() {
    if (!document_.snapshot() || document_.isBusy() || worker_.isBusy() || isComplete())
        return;
    const Model original = document_.session().original();
    if (!figures_.before) {
        work<File>(&Figures::before, [original](const Progress& /*progress*/) { return fileOf(original); });
        return;
    }
    if (!figures_.revision) {
        forecast();
        return;
    }
    const auto settings = [dims = document_.runChoices.options.dims, inputs = document_.runChoices.inputs](
                              const Progress& progress) { return RunSettings{dims, inputs, modestLimits(), progress}; };
    const Revision& revision = *figures_.revision;
    const Subject subject = figures_.subject;
    if (!figures_.after)
        work<File>(&Figures::after, [revision](const Progress& /*progress*/) { return fileOf(revision.model); });
    else if (!figures_.check)
        work<CheckResult>(&Figures::check, [=](const Progress& progress) {
            return subject == Subject::Unchanged ? CheckResult{CheckResult::Answer::Same}
                                                 : checkOf(original, revision, settings(progress));
        });
    else if (document_.checks().isBusy())
        pause_.start(); // the checks of the matches would disturb the timing
    else
        work<Timing>(&Figures::timing, [=](const Progress& progress) {
            return timingOf(original, revision.model, subject, settings(progress));
        });
}

/// The matches are applied unchecked, since the whole model is compared afterwards.
void Totals::forecast() {
    worker_.start([this, snapshot = document_.snapshot()](const Progress& progress) {
        Revision applied = snapshot->revision;
        bool changes = false;
        try {
            const auto all = steps::ApplyAll::byDefault(snapshot->survey.fusions());
            changes = perform(applied, all, nullptr, progress).appliedCount() > 0;
        } catch (const Error&) {
            changes = false; // Apply all itself will say what is wrong
        }
        return [this, changes, revision = changes ? applied : snapshot->revision] {
            figures_.subject = changes ? Subject::Forecast : Subject::Unchanged;
            figures_.revision = revision;
            if (!changes)
                figures_.after = figures_.before;
            emit changed();
            proceed();
        };
    });
}

template <typename Figure>
void Totals::work(Pending<Figure> Figures::* figure, std::function<Figure(const Progress&)> job) {
    worker_.start([this, figure, job = std::move(job)](const Progress& progress) {
        Pending<Figure> result;
        try {
            result = job(progress);
        } catch (const Error& error) {
            result = std::unexpected(std::string(error.what()));
        }
        return [this, figure, result] {
            figures_.*figure = result;
            emit changed();
            proceed();
        };
    });
}

} // namespace fuselens::ui
