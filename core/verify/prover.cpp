#include "core/verify/prover.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/verify/experiment.h"

namespace fuselens {
namespace {

Proof conduct(const Experiment& experiment, std::int64_t commonSize, Runtime& runtime,
              const std::function<void()>& whileWaiting) {
    Proof proof{Proof::Answer::Same};
    const auto dims = experiment.sizes(commonSize);
    for (const double spread : experiment.spreads) {
        const auto run = [&](int draw) {
            const Feed feed = experiment.feed(dims, spread, draw);
            OutputPair outputs{runtime.run(experiment.before.model, feed, whileWaiting), {}};
            try {
                outputs.second = runtime.run(experiment.after.model, feed, whileWaiting);
            } catch (const Refusal& refusal) {
                if (refusal.lacksKernel())
                    throw;
                proof = {Proof::Answer::Differs, 0, std::format("the replacement does not run; {}", refusal.what())};
                return OutputPair();
            }
            return outputs;
        };
        for (const Proof& output : compareDraws(run, toleranceFor(experiment.coarsest)))
            proof.merge(output);
    }
    if (const auto& defined = experiment.after.byDefinition; !defined.empty() && proof.answer == Proof::Answer::Same)
        proof.note = std::format("{} has no CPU kernel, and ran as its definition", joined(defined, ", "));
    return proof;
}

} // namespace

Proof Prover::prove(const Model& model, const Match& match, const std::function<void()>& whileWaiting) {
    if (match.patch.isEvident)
        return {Proof::Answer::Same, 0, "no computation changes, so nothing was run"};
    try {
        const Experiment experiment(model, match);
        const std::size_t key = experiment.hash();
        const std::scoped_lock lock(mutex_);
        if (const auto found = known_.find(key); found != known_.end())
            return found->second;
        try {
            return known_[key] = conduct(experiment, 0, runtime_, whileWaiting);
        } catch (const Refusal&) {
            // The original needs sizes to agree that we do not know to be related.
            return known_[key] = conduct(experiment, 8, runtime_, whileWaiting);
        }
    } catch (const Error& error) {
        return {Proof::Answer::NotChecked, 0, error.what()};
    }
}

} // namespace fuselens
