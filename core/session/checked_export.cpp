#include "core/session/checked_export.h"

#include "core/compare/compare_models.h"
#include "core/files/definitions.h"
#include "core/files/read.h"
#include "core/model/graph/source.h"
#include "core/run/samples/samples.h"

#include <algorithm>
#include <utility>

namespace fuselens {
namespace {

using Path = std::filesystem::path;
using enum CheckResult::Answer;

/// After this many culprits of one fusion, its other matches are left out without a bisection each.
constexpr std::size_t culpritsPerFusion = 3;

/// What is wrong with an export. This does not derive from Error, so that it passes through exportModel unchanged.
struct Fault : std::exception {
    Fault(CheckResult check, std::vector<Feed> inputs) : check(std::move(check)), inputs(std::move(inputs)) {}

    CheckResult check;
    /// The inputs that show the fault.
    std::vector<Feed> inputs;
};

std::size_t comparisonsOf(const Revision& revision, const CheckedExportOptions& options) {
    return revision.baseline.earlier.size() + (revision.baseline.exact && options.measuresShrinking ? 2 : 1);
}

/// Each comparison fills the bar anew, so its stages say which one it is.
Progress progressOfComparison(std::size_t number, const Revision& revision, const CheckedExportOptions& options) {
    const std::size_t count = comparisonsOf(revision, options);
    return {[=, whole = options.file.progress](std::string_view stage, std::uint64_t done, std::uint64_t total) {
        whole(count > 1 ? formatted("{} ({} of {})", stage, number, count) : std::string(stage), done, total);
    }};
}

/// How far shrinking has taken the model from its reference.
CheckResult errorOfShrinking(const Revision& revision, const Model& original, const CheckedExportOptions& options) {
    const Progress progress = progressOfComparison(comparisonsOf(revision, options), revision, options);
    CheckResult check = compareWithinLimits(revision.reference(original), revision.model,
                                            {.run = {.inputs = options.inputs, .progress = progress},
                                             .mayLackKernels = true,
                                             .hasOneSequence = revision.isForOneSequence(),
                                             .names = {revision.referenceName(), "the shrunk model"}})
                            .check;
    if (check.cosine && check.answer != NotChecked)
        check.note =
            formatted("shrunk, with a cosine of {} against {}", cosineText(*check.cosine), revision.referenceName());
    return check;
}

/// Throws Fault.
CheckResult compareWithFile(const Revision& revision, const Model& original, const Path& file,
                            const CheckedExportOptions& options) {
    ComparisonOptions how{.run = {.inputs = options.inputs, .progress = options.file.progress},
                          .alsoDeployed = true,
                          .mayLackKernels = !revision.isCheckedOnTarget() || !revision.targetWarnings().empty(),
                          .names = {revision.baseline.model ? "the model as edited" : "the source", "the export"}};
    CheckResult total{Same};
    std::size_t number = 0;
    const auto compare = [&](const std::optional<Model>& from, const Model& to, bool isForOneSequence) {
        how.hasOneSequence = isForOneSequence;
        how.run.progress = progressOfComparison(++number, revision, options);
        const Comparison comparison = compareWithinLimits(from ? *from : original, to, how);
        if (comparison.check.answer == Differs)
            throw Fault(comparison.check,
                        comparison.counterexample.empty() ? options.inputs : std::vector{comparison.counterexample});
        return comparison.check;
    };
    for (const Baseline::Segment& segment : revision.baseline.earlier)
        total.merge(compare(segment.from, segment.to, segment.isForOneSequence));
    if (const std::string obstacle = obstacleToRunning(original); !obstacle.empty())
        return {NotChecked, 0, obstacle};
    how.runsSecondAsRead = true;
    const Model written = readModel(file, revision.model.operators());
    // The edited model gets to ONNX Runtime through the same writer, so a run would not show this.
    for (const auto& [wanted, got] : std::views::zip(interfaceOf(revision.model), interfaceOf(written)))
        if (revision.model.handEdits() && wanted != got && !wanted.ends_with("unknown") && !got.ends_with("unknown"))
            throw Fault({Differs, 0, formatted("it has {} in place of {}", printable(got), printable(wanted))}, {});
    CheckResult last = compare(revision.baseline.model, written, revision.isForOneSequence());
    if (!revision.baseline.model)
        return last;
    // If the edited model fails on the user's inputs, the comparison above only says "not checked".
    how.run.runtime = modestLimits();
    if (const std::string failure = last.answer == NotChecked ? failureOnInputs(original, written, how.run) : "";
        !failure.empty())
        throw Error("the model is edited so that {}", failure);
    total.merge(last);
    if (total.answer == Same && !revision.baseline.exact)
        total.note += formatted("{}compared with the model as edited", total.note.empty() ? "" : "; ");
    return total;
}

/// Throws Fault.
CheckedExport write(const Revision& revision, const Model& original, const Path& path,
                    const CheckedExportOptions& options) {
    CheckedExport result{.wholeModel = {NotChecked, 0, "that was not asked for"}};
    if (!options.hasBodies && hasDefinitions(revision.model)) {
        if (options.runsModel) {
            CheckedExportOptions full = options;
            full.hasBodies = true;
            result = write(revision, original, TemporaryFolder().path() / path.filename(), full);
        }
        result.report = exportModel(withoutDefinitions(revision.model), original, path, options.file);
        result.report.warnings.append_range(revision.targetWarnings());
        result.report.warnings.emplace_back(
            "your own operators have no bodies, so it runs only where they have kernels");
        return result;
    }
    ExportOptions file = options.file;
    if (options.runsModel)
        file.approve = [&](const Path& staged) {
            result.wholeModel = compareWithFile(revision, original, staged, options);
            if (revision.baseline.exact && options.measuresShrinking)
                result.asShrunk = std::exchange(result.wholeModel, errorOfShrinking(revision, original, options));
        };
    try {
        result.report = exportModel(revision.model, original, path, file);
    } catch (const FailsChecker& failure) {
        throw Fault({Differs, 0, failure.what()}, {});
    }
    result.report.warnings.append_range(revision.targetWarnings());
    return result;
}

ValueId nearestSurvivor(const Model& earlier, ValueId start, const Model& finished) {
    std::vector<ValueId> queue{start};
    std::set<ValueId> seen{start};
    for (std::size_t next = 0; next < queue.size(); ++next) {
        if (finished.has(queue[next]))
            return queue[next];
        for (const Use use : earlier.usesOf(queue[next]))
            for (const ValueId id : earlier[use.node].outputs)
                if (id && seen.insert(id).second)
                    queue.push_back(id);
    }
    return {};
}

/// Bisects over the applied matches: replays the first n of them, exports the result, and checks that file. Returns
/// nothing if the export is wrong before the first match, or still right after the last.
std::optional<Culprit> findCulprit(const Derivation& derivation, const Model& finished, const Path& path,
                                   CheckedExportOptions options, const Fault& fault) {
    options.inputs = fault.inputs;
    options.file.progress = options.file.progress.as("Finding the match to blame");
    const auto revisionAfter = [&](std::size_t matches) {
        Revision revision = derivation.start;
        revision.budget = matches;
        derivation.redo(revision, options.file.progress);
        return revision;
    };
    const auto faultAfter = [&](std::size_t matches) -> std::optional<CheckResult> {
        try {
            const TemporaryFolder folder;
            write(revisionAfter(matches), derivation.original, folder.path() / path.filename(), options);
            return {};
        } catch (const Fault& found) {
            return found.check;
        }
    };

    Revision all = derivation.start;
    const std::vector<Outcome::Applied> trail = derivation.redo(all, options.file.progress).trail;
    const auto counts = std::views::iota(0UZ, trail.size());
    const std::size_t count =
        std::ranges::partition_point(counts, [&](std::size_t some) { return !faultAfter(some); }) - counts.begin();
    const std::optional<CheckResult> check = count > 0 ? faultAfter(count) : std::nullopt;
    if (!check)
        return {};
    const auto& [place, result] = trail[count - 1];
    const Model before = revisionAfter(count - 1).model;
    return Culprit{place,
                   result,
                   nearestSurvivor(before, result, finished),
                   {place.fusion, before.label(before[result].producer), *check}};
}

} // namespace

std::string CheckedExport::summary() const {
    return report.summary() + formatted("{}\nWhole model: {}\n", needsText, wholeModel.text()) +
           (asShrunk ? formatted("The file against the shrunk model: {}\n", asShrunk->text()) : "");
}

WrongExport::WrongExport(Culprit culprit)
    : Error("Nothing was written. With {} at {}, the whole model {}.", culprit.place.fusion, quote(culprit.doubt.node),
            culprit.doubt.check.text()),
      culprit_(std::make_shared<Culprit>(std::move(culprit))) {}

CheckedExport exportChecked(const Revision& revision, const Derivation& derivation, const Path& path,
                            const CheckedExportOptions& options) {
    try {
        CheckedExport result = write(revision, derivation.original, path, options);
        result.runtime = options.runsModel ? RuntimeChoice::current()->text() : "";
        result.needs = RuntimeNeeds::of(revision.model, result.report.irVersion);
        if (const auto& release = revision.targetEntry().release;
            release && (result.needs.release.empty() || Release::named(result.needs.release).index > release->index))
            result.report.warnings.push_back(formatted("the target is ONNX Runtime {}, which is too old for its {}",
                                                       release->name, printable(result.needs.cause)));
        result.needsText = result.needs.text(
            !RuntimeNeeds::of(derivation.original, derivation.original.source().irVersion).ownOperators.empty());
        return result;
    } catch (const Fault& fault) {
        if (auto culprit = findCulprit(derivation, revision.model, path, options, fault))
            throw WrongExport(std::move(*culprit));
        throw fileError("write", path, formatted("the export {}, and no match is to blame", fault.check.text()));
    }
}

Delivery deliver(Derivation derivation, const Path& path, const CheckedExportOptions& options) {
    std::map<MatchPlace, Outcome::MatchCheck> blamed;
    std::map<std::string, std::size_t> culprits;
    while (true) {
        Delivery delivery{derivation.start};
        Outcome& outcome = delivery.outcome;
        outcome = derivation.redo(delivery.revision, options.file.progress);
        try {
            delivery.exported = exportChecked(delivery.revision, derivation, path, options);
            for (const auto& [place, doubt] : blamed)
                if (outcome.excepted.erase(place) > 0)
                    outcome.leftOut.push_back(doubt);
            return delivery;
        } catch (const WrongExport& wrong) {
            const Culprit& culprit = wrong.culprit();
            const std::string& fusion = culprit.place.fusion;
            if (!blamed.emplace(culprit.place, culprit.doubt).second)
                throw;
            blamed[culprit.place].check.note.insert(0, culprit.doubt.check.note.empty() ? "in the whole model"
                                                                                        : "in the whole model: ");
            const CheckResult suspicion{NotChecked, 0,
                                        formatted("{} like it made the export wrong", culpritsPerFusion)};
            if (++culprits[fusion] >= culpritsPerFusion)
                for (const auto& [place, result] : outcome.trail)
                    if (place.fusion == fusion)
                        blamed.try_emplace(place, fusion, printable(place.value), suspicion);
            for (const MatchPlace& place : std::views::keys(blamed))
                derivation.start.excluded.add(place);
        }
    }
}

} // namespace fuselens
