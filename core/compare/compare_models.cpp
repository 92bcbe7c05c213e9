#include "core/compare/compare_models.h"

#include "core/base/hash.h"
#include "core/compare/audit.h"
#include "core/compare/pair_runner.h"
#include "core/compare/reach.h"
#include "core/compare/tally.h"
#include "core/compare/trials.h"
#include "core/files/constant_ifs.h"
#include "core/files/read.h"
#include "core/model/graph/model.h"
#include "core/run/inputs/arrays.h"
#include "core/run/inputs/inputs.h"
#include "core/run/samples/decoder.h"

#include <algorithm>
#include <cmath>

namespace fuselens {
namespace {

using Clock = std::chrono::steady_clock;
using enum CheckResult::Answer;

std::map<std::string, ValueId> namesOf(const Model& model, const std::vector<ValueId>& values) {
    std::map<std::string, ValueId> names;
    for (const ValueId id : values)
        names.emplace(model[id].name, id);
    return names;
}

void checkInterfaces(const Model& first, const Model& second, const ComparisonOptions& options) {
    for (const auto& [one, other] : {std::pair{&first, &second}, {&second, &first}}) {
        const std::string& which = options.names.at(one == &first ? 0 : 1);
        if (const auto problems = missingWeightsOf(*one); !problems.empty())
            throw Error("{} cannot run: {}", which, problems.front());
        const auto inputs = namesOf(*other, (*other)[Model::mainGraph].inputs);
        for (const ValueId id : (*one)[Model::mainGraph].inputs)
            if (!(*one)[id].stored && !inputs.contains((*one)[id].name))
                throw SecondFails("only {} has the input {}", which, quote((*one)[id].name));
        const auto outputs = namesOf(*other, (*other)[Model::mainGraph].outputs);
        for (const ValueId id : (*one)[Model::mainGraph].outputs)
            if (!outputs.contains((*one)[id].name))
                throw SecondFails("only {} has the output {}", which, quote((*one)[id].name));
    }
}

/// For each output of the first model, the least precise float type that feeds into it in either model.
std::vector<std::optional<ElementType>> coarsestTypes(const Model& first, const Model& second) {
    const auto& outputs = first[Model::mainGraph].outputs;
    std::vector<std::optional<ElementType>> types(outputs.size(), ElementType::Float32);
    for (const ElementType type : {ElementType::Float16, ElementType::BFloat16})
        for (const Model* model : {&first, &second}) {
            const auto isOfType = [&](ValueId id) { return id && (*model)[id].facts.type == type; };
            if (std::ranges::none_of(model->values(), isOfType))
                continue;
            const auto names = outputsDependingOn(
                *model, [&](NodeId id) { return std::ranges::any_of((*model)[id].outputs, isOfType); }, true);
            for (auto [id, coarsest] : std::views::zip(outputs, types))
                coarsest = names.contains(first[id].name) ? type : coarsest;
        }
    return types;
}

std::uint64_t hashOf(const Feed& feed) {
    std::uint64_t hash = 0;
    for (const auto& [name, tensor] : feed)
        hash = mix(hash, std::hash<std::string>()(formatted("{}{}", name, tensor->dims) + tensor->bytes()));
    return hash;
}

std::string textOf(const Sizes& sizes, const InputStyle& style) {
    std::string text = sizesText(sizes);
    if (style.spread != 1)
        text += formatted(" and floats of about {:g}", style.spread);
    if (style.limit != 2)
        text += formatted(" and integers up to {}", style.limit);
    if (!style.rows.empty())
        text += formatted(" and the index {}", style.rows.front());
    for (const auto& [name, number] : style.settings)
        text += formatted(" and {}={:g}", printable(name), number);
    if (!style.overridden.empty())
        text += " and inputs in place of their defaults";
    return text;
}

class Comparer {
public:
    Comparer(const Model& first, const Model& second, const ComparisonOptions& options)
        : first_(first), second_(second), options_(options),
          difference_(plainFirst_, plainSecond_, options.run.progress), tally_(plainFirst_, plainSecond_, difference_),
          rules_{.coarsest = coarsestTypes(first, second),
                 .tolerance = options.tolerance,
                 .isQuantised = quantises(first)} {
        if (options.searches)
            changedRows_ = changedRowsOf(plainFirst_, plainSecond_, difference_, options.run.progress);
    }

    Comparison run() {
        std::vector<std::string> remarks;
        {
            ComparisonOptions counting = options_;
            if (const std::size_t sets = options_.run.inputs.size(); sets > 1)
                counting.run.progress = {[this, sets](std::string_view stage, auto... /*counts*/) {
                    options_.run.progress(stage, std::max(setNumber_ - 1, 0), sets);
                }};
            PairRunner runner(first_, second_, {}, counting);
            for (const Feed& given : options_.run.inputs.empty() ? std::vector<Feed>(1) : options_.run.inputs) {
                ++setNumber_;
                runTrials(runner, given);
                // More sets cannot change the answer, and Quality measures all of them.
                if (constexpr int enoughSets = 16; options_.searches && setNumber_ >= enoughSets && isDecided())
                    break;
            }
            remarks = runner.remarks();
        }
        if (options_.hasOneSequence && options_.run.inputs.empty())
            remarks.emplace_back("tried only with one sequence and no padding, which a fusion assumes");
        if (ranOutOfTime_)
            remarks.emplace_back("time ran out before all inputs were tried");

        std::optional<Suspicion> suspicion;
        if (options_.searches && !counterexample_ && !difference_.entries.empty())
            suspicion = findSuspicion();
        if (suspicion)
            tally_.markInconclusive(suspicion->text + ", but no input carried that to an output");
        Comparison comparison = tally_.result();
        if (comparison.check.answer == Same && !remarks.empty())
            comparison.check.note = joined(remarks, "; ");
        if (suspicion && comparison.check.answer == NotChecked && second_.has(suspicion->value))
            comparison.unreached = suspicion->value;
        if (counterexample_)
            explain(comparison);
        return comparison;
    }

private:
    struct Counterexample {
        Feed feed;
        std::string text;
        /// None if the second model failed.
        std::optional<std::size_t> output;
        double relativeError = 0;
    };

    bool isDecided() const {
        return std::ranges::all_of(std::views::iota(0UZ, rules_.coarsest.size()),
                                   [this](std::size_t output) { return tally_.differs(output); });
    }

    void runTrials(PairRunner& runner, const Feed& given) {
        Sizes fixed = fixedSizes(first_, second_, options_.run.dims, given);
        if (options_.hasOneSequence)
            fixed.merge(batchOfOne(first_));
        const Dimensions dimensions(first_, fixed);
        runner.setTimeout(options_.run.runtime.timeout);
        const auto start = Clock::now();
        Feed feed;
        Outputs want;
        Sizes usual;
        try {
            usual = firstThatRuns(dimensions.candidates(0), options_.names[0], [&](const Sizes& sizes) {
                want = runner.runFirst(feed = generateInputs(first_, sizes, given));
            });
        } catch (const Error&) {
            if (options_.alsoDeployed)
                runner.requireSecondLoads();
            throw;
        }
        seen_.insert(hashOf(feed));
        compare(runner, usual, {}, feed, want);
        // Trials vary only what a set leaves open, which a few sets show as well as thousands.
        if (constexpr int setsWithTrials = 3; setNumber_ > setsWithTrials)
            return;
        compareNextToken(runner, feed, want);

        // Unusual inputs, such as a large step count, can make a model run for any length of time.
        const auto taken = std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - start);
        runner.setTimeout(std::min(options_.run.runtime.timeout, std::chrono::seconds(10) + 10 * taken));
        for (Trial& trial : planTrials(first_, second_, dimensions, usual, changedRows_)) {
            trial.style.mayPad = !options_.hasOneSequence;
            ranOutOfTime_ = Clock::now() - start_ > options_.run.runtime.timeout;
            if (ranOutOfTime_ || (counterexample_ && (!counterexample_->output || !options_.searches)))
                return;
            if (trial.isExtreme && isDecided())
                continue;
            // Similar inputs would give only noise again. Other sizes may still fail, and small floats may give less.
            if (tally_.isAllNoise() && trial.style.spread >= 1 &&
                (trial.isExtreme || trial.sizes.empty() || tally_.hasRun(trial.sizes.front())))
                continue;
            if (!trial.isExtreme || options_.searches || tally_.result().check.answer == NotChecked)
                runTrial(runner, trial, given);
        }
    }

    /// The user's text gives a decoder only prompts, which never read its cache.
    void compareNextToken(PairRunner& runner, const Feed& prompt, const Outputs& results) try {
        if (const auto decoder = Decoder::of(first_); decoder && decoder->isPrompt(prompt)) {
            const Feed feed = decoder->after(prompt, results, decoder->tokensOf(prompt).back());
            if (compare(runner, fixedSizes(first_, first_, {}, feed), {}, feed, runner.runFirst(feed)))
                differingToken_ = feed;
        }
    } catch (const Refusal&) {
        return; // the prompt is as long as the model allows
    }

    void runTrial(PairRunner& runner, const Trial& trial, const Feed& given) {
        for (const Sizes& sizes : trial.sizes) {
            bool hasFirstRun = false;
            try {
                const Feed feed = generateInputs(first_, sizes, given, trial.style);
                const std::uint64_t hash = hashOf(feed);
                if (seen_.contains(hash))
                    return;
                const Outputs want = runner.runFirst(feed);
                hasFirstRun = true;
                seen_.insert(hash);
                compare(runner, sizes, trial, feed, want);
                return;
            } catch (const Refusal&) {
                continue;
            } catch (const Error& failure) {
                // Otherwise the inputs are too large to generate, or too much for the first model.
                if (hasFirstRun)
                    tally_.markInconclusive(formatted("{} ran with {}, but then {}", options_.names[0],
                                                      textOf(sizes, trial.style), failure.what()));
                return;
            }
        }
    }

    /// Returns whether the results differ.
    bool compare(PairRunner& runner, const Sizes& sizes, const Trial& trial, const Feed& feed, const Outputs& want) {
        JudgingRules rules = rules_;
        rules.wantsNoise = feeds_.empty() && options_.searches;
        rules.mayOverflow = trial.style.spread > 1;
        // The reported figures come from the worst realistic inputs, so extreme ones skip outputs known to differ.
        for (std::size_t i = 0; i < want.size(); ++i)
            if (tally_.differs(i) && trial.isExtreme)
                rules.coarsest[i].reset();
            else if (tally_.differs(i))
                rules.knownToDiffer.push_back(i);
        std::vector<CheckResult> checks;
        bool hasFailed = false;
        try {
            checks = runner.compare(feed, want, rules);
            excuseRandomness(checks);
        } catch (const SecondFails& failure) {
            checks.assign(want.size(), {Differs, 0, failure.what()});
            hasFailed = true;
        }
        tally_.add(sizes, want, checks);
        feeds_.push_back(feed);
        const std::string set = nameOfSet();
        for (const auto [output, check] : std::views::enumerate(checks))
            if (const double error = check.relativeError.value_or(HUGE_VAL);
                check.answer == Differs &&
                (!counterexample_ || (!trial.isExtreme && error > counterexample_->relativeError)))
                counterexample_ = {feed, textOf(sizes, trial.style) + set,
                                   hasFailed ? std::nullopt : std::optional<std::size_t>(output), error};
        return std::ranges::contains(checks, Differs, &CheckResult::answer);
    }

    std::string nameOfSet() const {
        if (options_.run.inputs.size() <= 1)
            return "";
        const auto rows = options_.run.origins ? options_.run.origins->originsOf(options_.run.inputs[setNumber_ - 1])
                                               : std::span<const SampleOrigin>();
        return formatted(", in set {} of the inputs{}", setNumber_,
                         rows.empty() ? "" : ", " + quote(rows.front().name));
    }

    /// Withdraws "differs" where both models have unaligned random operators, which differ even with equal seeds.
    void excuseRandomness(std::vector<CheckResult>& checks) const {
        if (!std::ranges::contains(checks, Differs, &CheckResult::answer))
            return;
        const auto randomOutputs = [](const Model& model, const std::vector<NodeId>& counterparts) {
            return outputsDependingOn(
                model, [&](NodeId id) { return !counterparts[id.index] && drawsRandomNumbers(model, model[id]); });
        };
        const std::set<std::string> inFirst = randomOutputs(plainFirst_, difference_.alignment.inSecond);
        const std::set<std::string> inSecond = randomOutputs(plainSecond_, difference_.alignment.inFirst);
        for (auto [id, check] : std::views::zip(first_[Model::mainGraph].outputs, checks))
            if (check.answer == Differs && inFirst.contains(first_[id].name) && inSecond.contains(first_[id].name))
                check = {NotChecked, 0, "the two draw their random numbers in different ways"};
    }

    std::optional<Suspicion> findSuspicion() {
        if (!changedRows_.empty() && !options_.tolerance) {
            const auto& [weight, rows] = changedRows_.front();
            return Suspicion{formatted("{} has other values in {}, the first being row {}",
                                       quote(plainSecond_[weight].name), counted(rows.size(), "row"), rows.front()),
                             weight};
        }
        const Comparison soFar = tally_.result();
        // A difference that shows in the outputs, within the user's tolerance, was evidently reached by the inputs.
        if (options_.tolerance && soFar.check.relativeError > toleranceFor(ElementType::Float32))
            return {};
        const Progress progress = options_.run.progress.as("Running each difference alone");
        const Sizes& usual = soFar.rounds.front().sizes;
        const Audit audit =
            Audit::of(plainFirst_, plainSecond_, difference_, {ConcreteSizes(plainFirst_, usual)}, progress);
        if (audit.suspicion)
            return audit.suspicion;
        if (audit.ranAll)
            tally_.markAudited();
        for (const auto [model, bodies] : std::views::zip(std::array{&plainFirst_, &plainSecond_}, audit.mustRun))
            for (const GraphId body : bodiesNotRun(*model, bodies, feeds_, options_.run.runtime, progress))
                return Suspicion{formatted("the two differ in the {}", model->label(body)),
                                 model == &plainSecond_ ? (*model)[(*model)[body].owner].output(0) : ValueId()};
        return {};
    }

    void explain(Comparison& comparison) const {
        comparison.counterexample = counterexample_->feed;
        comparison.counterexampleText = counterexample_->text;
        if (!counterexample_->output || !options_.searches || !options_.findsDivergence)
            return;
        const std::string& output = comparison.outputs[*counterexample_->output].name;
        comparison.firstDivergence = namesOf(second_, second_[Model::mainGraph].outputs).at(output);
        try {
            if (const ValueId inner = findDivergence(first_, second_, differingToken_.value_or(counterexample_->feed),
                                                     *rules_.coarsest[*counterexample_->output], options_))
                comparison.firstDivergence = inner;
        } catch (const Error&) {
            return; // the answer stands without it
        }
    }

    const Model& first_;
    const Model& second_;
    /// The diff uses these copies, since one model may have inlined a branch that the other still has as an If.
    const Model plainFirst_ = withoutKnownIfs(first_);
    const Model plainSecond_ = withoutKnownIfs(second_);
    const ComparisonOptions& options_;
    const Clock::time_point start_ = Clock::now();
    const Difference difference_;
    std::vector<ChangedRows> changedRows_;
    Tally tally_;
    const JudgingRules rules_;
    /// The inputs that ran, and their hashes.
    std::vector<Feed> feeds_;
    std::set<std::uint64_t> seen_;
    std::optional<Counterexample> counterexample_;
    /// A decoder's single token on which the results differ. Its inner values are far fewer than those of a prompt.
    std::optional<Feed> differingToken_;
    int setNumber_ = 0;
    bool ranOutOfTime_ = false;
};

} // namespace

Comparison compareModels(const Model& first, const Model& second, const ComparisonOptions& options) {
    checkInterfaces(first, second, options);
    return Comparer(first, second, options).run();
}

std::vector<std::string> interfaceOf(const Model& model) {
    std::vector<std::string> lines;
    for (const ValueId id : model[Model::mainGraph].inputs)
        lines.push_back(formatted("the input {}, {}", model[id].name, model[id].facts.text()));
    for (const ValueId id : model[Model::mainGraph].outputs)
        lines.push_back(formatted("the output {}, {}", model[id].name, nameOf(model[id].facts.type)));
    return lines;
}

std::string obstacleToRunning(const Model& model) {
    // Both models are loaded with the optimisations off and on, and the first once more to measure its noise.
    constexpr std::uint64_t copiesOfWeights = 5;
    const std::uint64_t need = copiesOfWeights * Parameters::of(model).bytes;
    const std::uint64_t limit = *modestLimits().memory;
    if (need <= limit)
        return "";
    return formatted("running both models takes about {}, and the limit is {}, half of the memory", byteSize(need),
                     byteSize(limit));
}

Comparison compareWithinLimits(const Model& first, const Model& second, ComparisonOptions options) try {
    if (const std::string obstacle = obstacleToRunning(first); !obstacle.empty())
        throw Error("{}", obstacle);
    options.run.inputs = inputsThatFit(inputsThatFit(options.run.inputs, second), first);
    options.run.runtime = modestLimits();
    options.searches = false;
    return compareModels(first, second, options);
} catch (const SecondFails& failure) {
    return {{CheckResult::Answer::Differs, 0, failure.what()}};
} catch (const Error& obstacle) {
    return {{CheckResult::Answer::NotChecked, 0, obstacle.what()}};
}

std::string Comparison::summary(const Model& second) const {
    std::string text =
        formatted("Ran {} at {}.\n", counted(runs, "set of inputs", "sets of inputs"),
                  rounds.size() == 1 ? sizesText(rounds[0].sizes) : formatted("{} sets of sizes", rounds.size()));
    for (const Output& output : outputs) {
        text += formatted("  {}: {}\n", printable(output.name), output.check.text());
        if (const std::string figures = output.check.figures(); !figures.empty())
            text += formatted("    {}\n", figures);
    }
    if (check.answer == Differs)
        text += formatted("It shows with {}.\n", counterexampleText);
    if (firstDivergence) {
        const Value& value = second[firstDivergence];
        text += formatted("The first value that diverges is {}{}.\n", quote(value.name),
                          value.producer ? formatted(", from the {} node {}", printable(second[value.producer].op),
                                                     quote(second.label(value.producer)))
                                         : "");
        text += "Look at what changed there. If a difference of this size is meant, set a tolerance.\n";
    }
    if (check.answer == NotChecked)
        text += "Give inputs like those in real use, chosen so that they reach what differs.\n";
    return text + formatted("Overall: {}\n", check.text());
}

} // namespace fuselens
