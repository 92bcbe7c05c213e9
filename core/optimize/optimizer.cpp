#include "core/optimize/optimizer.h"

#include "core/base/progress_parts.h"
#include "core/edits/traces.h"
#include "core/optimize/fusion_plan.h"
#include "core/shrink/search/budgets.h"
#include "core/shrink/shrinker.h"

#include <algorithm>
#include <cmath>

namespace fuselens {
namespace {

/// Whether the target is the CPU, or the standard that stands for any runtime.
bool isForCpu(const Target& target) {
    return target.baseName() == Target::cpu || (target.onlyStandard && target.host);
}

/// Why times in the chosen runtime would not hold for the revision's target, or cannot be had. Else "".
std::string obstacleToTiming(const Revision& revision) {
    const RuntimeChoice::Ptr runtime = RuntimeChoice::current();
    const Target& target = revision.targetEntry();
    const Target& own = *revision.registry->target(revision.registry->targetFor(*runtime, ""));
    const auto releaseOf = [](const Target& one) { return one.release.value_or(Release::newest()).index; };
    const bool isSame = target.baseName() == own.baseName() && releaseOf(target) == releaseOf(own);
    if (!isSame && !(target.onlyStandard && target.host))
        return formatted("the target is {}, and models run in {}", printable(target.name), runtime->text());
    return obstacleToRunning(revision.model);
}

class Optimizer {
public:
    Optimizer(const EditSession& start, const OptimizeOptions& options)
        : options_(options), limits_(options.limits), stopwatch_(options.stopwatch),
          found_{start, options.aim, limits_.budgets, limits_.maxBytes} {
        found_.runtime = limits_.run.runtime.choice->text();
        plan_.with.insert_range(options.with);
        for (const std::string& name : options.fusions)
            if (start.registry().findFusion(name))
                plan_.fusions.push_back(name);
    }

    Optimization run() {
        const auto start = std::chrono::steady_clock::now();
        const auto isOutOfTime = [&] {
            return options_.timeLimit && std::chrono::steady_clock::now() - start > *options_.timeLimit;
        };
        const Progress& whole = limits_.run.progress;
        const Progress limited{[&](std::string_view stage, std::uint64_t done, std::uint64_t total) {
            whole(stage, done, total);
            if (isOutOfTime())
                throw OutOfTime();
        }};
        const double exactShare = mayRound() ? 0.15 : 0.9;
        answerFirst(partOf(whole, 0, exactShare / 4));
        try {
            if (stopwatch_)
                tuneFusions(partOf(limited, exactShare / 4, exactShare));
            if (mayRound())
                round(partOf(limited, exactShare, 0.96));
            offerFusions(partOf(limited, 0.96, 1));
            found_.isComplete = true;
        } catch (const OutOfTime&) {
            found_.isComplete = false;
        }
        return found_;
    }

private:
    class OutOfTime : public Cancelled {};

    bool mayRound() const { return !limits_.budgets.empty() || limits_.maxBytes; }
    const Candidate& source() const { return found_.candidates.front(); }
    const Target& target() const { return found_.start.revision().targetEntry(); }
    void publish() const {
        if (options_.listener)
            options_.listener(found_);
    }

    Candidate candidateOf(std::string name, std::vector<EditSession> sessions, const Progress& progress) const {
        const Model model = (sessions.empty() ? found_.start : sessions.back()).model();
        Candidate candidate{std::move(name), std::move(sessions), {}, model, fileSizeOf(model, limits_, progress)};
        candidate.meetsBudgets = candidate.bytes <= limits_.maxBytes.value_or(UINT64_MAX);
        return candidate;
    }

    Candidate fusedBy(const FusionPlan& plan, const Progress& progress) const {
        std::vector<EditSession> sessions = prepared_;
        sessions.append_range(plan.takenOn(unfused(), progress.as("Fusing")));
        return candidateOf("exact", std::move(sessions), progress);
    }

    /// The session that fusing starts from.
    const EditSession& unfused() const { return prepared_.empty() ? found_.start : prepared_.back(); }

    void answerFirst(const Progress& progress) {
        EditSession session = found_.start;
        const auto keep = [this](const EditSession& after) { prepared_.push_back(after); };
        found_.traces = edits::nodesWithTraces(session.model());
        if (found_.traces > 0)
            session.perform(Edit(edits::DropTraces()), progress, keep);
        found_.candidates.push_back(candidateOf("source", prepared_, progress));
        const bool savesSpace = mayRound() || options_.aim == Aim::Size;
        for (const Edit& edit : savesSpace ? editsBeforeShrinking(session.model()) : std::vector<Edit>())
            session.perform(edit, progress, keep);
        Candidate fused = fusedBy(plan_, partOf(progress, 0, 0.5));
        startTiming(fused, partOf(progress, 0.5, 1));
        keepFused(std::move(fused));
    }

    /// A model that cannot be timed is still fused. If the fusions are the cause, the export's check finds the culprit.
    void startTiming(Candidate& fused, const Progress& progress) {
        found_.whyUntimed = stopwatch_ ? "" : obstacleToTiming(found_.start.revision());
        if (!found_.whyUntimed.empty())
            return;
        try {
            RunSettings settings = limits_.run;
            settings.progress = progress;
            if (!stopwatch_)
                stopwatch_ = runtimeStopwatch(source().model, settings);
            fused.timing = stopwatch_->compare(source().model, fused.model, progress);
            found_.candidates.front().timing = fused.timing->ofOther();
            found_.workloads = stopwatch_->workloads();
        } catch (const Error& failure) {
            found_.whyUntimed = failure.what();
            stopwatch_.reset();
        }
    }

    /// Makes this the best fused model so far, which is the last candidate until rounding starts. It is chosen unless
    /// it is worse than the source, and has no fusion that the user chose.
    void keepFused(Candidate best) {
        found_.candidates.resize(1);
        if (!best.model.changesSince(source().model).empty())
            found_.candidates.push_back(std::move(best));
        const Candidate& fused = found_.candidates.back();
        const bool isWorse = fused.isSlower() || (options_.aim == Aim::Size && source().isClearlySmallerThan(fused)) ||
                             (source().meetsBudgets && !fused.meetsBudgets);
        found_.exact = isWorse && options_.with.empty() ? 0 : found_.candidates.size() - 1;
        found_.chosen = found_.candidates[found_.exact].meetsBudgets ? std::optional(found_.exact) : std::nullopt;
        publish();
    }

    /// Those of the best fused model so far that a trial may leave out.
    std::vector<std::string> appliedFusions() const {
        std::vector<std::string> names;
        for (const std::string& name : std::views::keys(found_.sessionOf(found_.candidates.back()).record().applied))
            if (!plan_.with.contains(name) && std::ranges::contains(plan_.fusions, name))
                names.push_back(name);
        return names;
    }

    void tuneFusions(const Progress& progress) {
        std::vector<Proposal> proposals =
            proposalsFor(plan_, unfused().revision(), *stopwatch_, partOf(progress, 0, 0.4));
        // Tuning may store weights several times.
        for (const std::string& name : options_.aim == Aim::Size ? appliedFusions() : std::vector<std::string>())
            if (found_.start.registry().fusion(name).phase == Phase::Tuning)
                proposals.emplace_back(name);
        const Progress trying = partOf(progress, 0.4, 1);
        for (const auto [index, proposal] : std::views::enumerate(proposals))
            tryOut(proposal, trying.as("Trying other fusions", index, proposals.size()));
        // Single matches do not show what a fusion keeps the runtime from doing around it.
        for (const std::string& name : appliedFusions())
            if (found_.candidates.back().isSlower())
                tryOut({name}, trying.as("Looking for the slower fusion"));
    }

    void tryOut(const Proposal& proposal, const Progress& progress) {
        if (!tried_.insert(proposal.text()).second)
            return;
        const FusionPlan plan = proposal.madeTo(plan_);
        const Candidate& best = found_.candidates.back();
        Candidate other = fusedBy(plan, progress);
        const std::optional<Timing> timing = confirmedTimingOf(other.model, best.model, progress);
        if (!timing)
            return;
        // A tie goes to the simpler model, but does not overrule a target that knows the form to be slower.
        const bool isSimpler = !proposal.adds && other.model.operatorCount() < best.model.operatorCount();
        bool isBetter = timing->isFaster() || (isSimpler && !timing->isSlower());
        if (options_.aim == Aim::Size && (other.isClearlySmallerThan(best) || best.isClearlySmallerThan(other)))
            isBetter = other.bytes < best.bytes && !best.timing->followedBy(*timing).isSlower();
        if (isBetter)
            other.timing = stopwatch_->compare(source().model, other.model, progress);
        found_.trials.emplace_back(proposal.text(), *timing, isBetter);
        if (isBetter) {
            plan_ = plan;
            keepFused(std::move(other));
        }
    }

    /// Empty if the runtime does not run the model.
    std::optional<Timing> timingOf(const Model& model, const Model& beside, const Progress& progress) try {
        return stopwatch_->compare(beside, model, progress);
    } catch (const Error&) {
        return {};
    }

    /// On a busy machine a trial may win by luck, so a winner is timed again, and that figure counts.
    std::optional<Timing> confirmedTimingOf(const Model& model, const Model& beside, const Progress& progress) {
        const std::optional<Timing> first = timingOf(model, beside, progress);
        return first && first->isFaster() ? timingOf(model, beside, progress) : first;
    }

    void round(const Progress& progress) {
        // A size alone asks for the closest model that has it.
        if (limits_.budgets.empty() && found_.chosen)
            return;
        const bool isForSpeed = options_.aim == Aim::Speed && !limits_.budgets.empty();
        if (isForSpeed)
            roundForSpeed(progress);
        if (!isForSpeed || !found_.chosen)
            search("", Aim::Size, isForSpeed ? progress.as("Fitting the size") : progress);
    }

    /// Four bits win where a model waits for its weights, as a decoder does, and eight where it waits for arithmetic.
    /// A search gives no faster model than its precision does in all layers, so one that cannot win is left out.
    void roundForSpeed(const Progress& progress) {
        const double first = isForCpu(target()) ? 0 : 0.2;
        if (!isForCpu(target()))
            search("float16", Aim::Speed, partOf(progress, 0, first));
        const Progress probing = partOf(progress, first, first + 0.05).as("Timing the precisions");
        std::vector<std::pair<std::string, double>> speeds{{"int8", HUGE_VAL}};
        if (const double ofInt4 = stopwatch_ ? plainSpeedIn("int4", probing) : 0; ofInt4 > 0) {
            speeds = {{"int8", plainSpeedIn("int8", probing)}, {"int4", ofInt4}};
            if (ofInt4 > 1.05 * speeds.front().second)
                std::ranges::reverse(speeds);
        }
        search(speeds.front().first, Aim::Speed, partOf(progress, first + 0.05, 1));
        const double reached = found_.chosen && stopwatch_ ? found_.candidates[*found_.chosen].timing->speed() : 0;
        if (speeds.size() > 1 && speeds.back().second > 1.15 * reached)
            search(speeds.back().first, Aim::Speed, progress.as("Trying " + speeds.back().first));
    }

    /// The speed with all layers rounded, without samples. It is 0 if none takes the precision, or if that fails to
    /// run.
    double plainSpeedIn(const std::string& precision, const Progress& progress) {
        Model model = found_.candidates[found_.exact].model;
        const Shrinking plain =
            Shrinker(model, target(), {.precision = precision, .runs = false, .run = {.progress = progress}}).find();
        const auto hasPrecision = [&](const Shrinking::Part& part) { return part.form.starts_with(precision); };
        if (!plain.edit || std::ranges::none_of(plain.parts, hasPrecision))
            return 0;
        plain.edit->applyTo(model, progress);
        const std::optional<Timing> timing = timingOf(model, source().model, progress);
        return timing ? timing->speed() : 0;
    }

    void search(const std::string& precision, Aim aim, const Progress& progress) {
        ShrinkOptions options = limits_;
        options.precision = precision;
        options.aim = aim;
        options.run.progress = progress;
        if (aim == Aim::Speed)
            options.maxBytes.reset();
        Shrinker shrinker(found_.candidates[found_.exact].model, target(), options);
        shrinker.onMix = [&](const Shrinking& mix, const Model& model, const Progress& part) {
            Candidate candidate{unusedName(mix.title()), found_.candidates[found_.exact].sessions, mix, model,
                                options.maxBytes == limits_.maxBytes ? mix.fileBytes
                                                                     : fileSizeOf(model, limits_, part)};
            candidate.meetsBudgets = mix.isMet && candidate.bytes <= limits_.maxBytes.value_or(UINT64_MAX);
            if (stopwatch_)
                candidate.timing = stopwatch_->compare(source().model, model, part);
            if (candidate.meetsBudgets && beatsChosen(candidate, part))
                found_.chosen = found_.candidates.size();
            found_.candidates.push_back(std::move(candidate));
            publish();
        };
        shrinker.find();
    }

    /// Two mixes have the same title if they differ only in their rarer forms.
    std::string unusedName(const std::string& title) const {
        std::string name = title;
        for (int number = 2; std::ranges::contains(found_.candidates, name, &Candidate::name); ++number)
            name = formatted("{} ({})", title, number);
        return name;
    }

    /// `rounded` meets the budgets.
    bool beatsChosen(const Candidate& rounded, const Progress& progress) {
        if (!found_.chosen)
            return true;
        const Candidate& chosen = found_.candidates[*found_.chosen];
        if (options_.aim == Aim::Size || !stopwatch_)
            return rounded.isClearlySmallerThan(chosen);
        if (rounded.isSlower() != chosen.isSlower())
            return chosen.isSlower();
        // Each was timed at another moment, so two that are close take turns themselves.
        if (const double lead = rounded.timing->speed() / chosen.timing->speed(); std::abs(lead - 1) > 0.15)
            return lead > 1;
        const Timing timing = stopwatch_->compare(chosen.model, rounded.model, progress);
        const auto lossOfOne = [measure = found_.measure()](const Candidate& one) {
            return one.figureOf(measure) ? lossOf(measure, *one.figureOf(measure)) : 0;
        };
        return timing.isFaster() || (!timing.isSlower() && lossOfOne(rounded) < lossOfOne(chosen));
    }

    void offerFusions(const Progress& progress) {
        for (const std::string& name : plan_.fusions) {
            const std::string& assumes = found_.start.registry().fusion(name).assumes;
            if (assumes.empty() || plan_.with.contains(name))
                continue;
            const Proposal proposal{name, /*adds=*/true};
            const Progress now = progress.as("Trying " + name);
            const FusionPlan plan = proposal.madeTo(plan_);
            if (Revision trial = unfused().revision();
                !perform(trial, plan.applyAll(*trial.registry), nullptr, now).applied.contains(name))
                continue;
            Candidate offer = fusedBy(plan, now);
            offer.name = proposal.text();
            offer.assumes = assumes;
            const Candidate& exact = found_.candidates[found_.exact];
            const auto timing = stopwatch_ ? confirmedTimingOf(offer.model, exact.model, now) : std::nullopt;
            if (timing && timing->isFaster())
                offer.timing = exact.timing->followedBy(*timing);
            else if (timing)
                found_.trials.emplace_back(proposal.text(), *timing);
            if (offer.timing || !stopwatch_)
                found_.candidates.push_back(std::move(offer));
            publish();
        }
    }

    const OptimizeOptions& options_;
    const ShrinkOptions& limits_;
    /// Null if nothing can be timed.
    std::shared_ptr<Stopwatch> stopwatch_;
    Optimization found_;
    /// The session after each of the edits that come before fusing.
    std::vector<EditSession> prepared_;
    /// The plan of the best fused model so far.
    FusionPlan plan_;
    /// The texts of the proposals that have had their trial.
    std::set<std::string> tried_;
};

} // namespace

Optimization optimize(const EditSession& start, const OptimizeOptions& options) {
    return Optimizer(start, options).run();
}

} // namespace fuselens
