// The result of optimizing: the candidates that were measured, the one that is chosen, and the evidence for it.
#pragma once

#include "core/optimize/stopwatch.h"
#include "core/session/edit_session.h"
#include "core/shrink/shrinking.h"

namespace fuselens {

/// One model that the user could have. It is a list of ordinary steps.
struct Candidate {
    /// "source", "exact", "with group-query-attention" or "17 of 21 layers in int8".
    std::string name;
    /// The session after each step that keeps the results.
    std::vector<EditSession> sessions;
    /// The last step, if it lowers the precision.
    std::optional<Shrinking> rounding;
    /// The model after all steps.
    Model model;
    std::uint64_t bytes = 0;
    /// Beside the source.
    std::optional<Timing> timing;
    /// What a fusion in it assumes, or "". Such a candidate is only offered.
    std::string assumes;
    bool meetsBudgets = true;

    bool rounds() const { return rounding.has_value(); }
    bool isSlower() const { return timing && timing->isSlower(); }
    bool isClearlySmallerThan(const Candidate& other) const { return 100 * bytes < 99 * other.bytes; }
    /// The worst figure of any output. Empty if the results are the same, or if the measure fits no output.
    std::optional<double> figureOf(Measure measure) const;
};

struct Optimization {
    /// A change of the fusions that was timed on the whole model.
    struct Trial {
        std::string change;
        /// Beside the best exact model until then.
        Timing timing;
        bool isTaken = false;
    };

    /// The session that all candidates start from.
    EditSession start;
    Aim aim = Aim::Speed;
    Budgets budgets;
    std::optional<std::uint64_t> maxBytes;
    /// The source comes first.
    std::vector<Candidate> candidates;
    /// The index of the best candidate that keeps the results, and that of the best of all that meet the budgets.
    std::size_t exact = 0;
    std::optional<std::size_t> chosen;
    std::vector<Trial> trials;
    std::vector<std::string> workloads;
    /// Why nothing was timed, or "".
    std::string whyUntimed;
    std::string runtime;
    /// The number of nodes from which every candidate drops the exporter's stack traces.
    std::size_t traces = 0;
    /// False while the search goes on, and if it was stopped.
    bool isComplete = false;

    /// The session after the candidate's steps, other than its rounding.
    const EditSession& sessionOf(const Candidate& candidate) const {
        return candidate.sessions.empty() ? start : candidate.sessions.back();
    }
    /// Takes the steps of a candidate, and calls `afterStep` for each.
    EditSession apply(std::size_t index, const Progress& progress, const EditSession::Listener& afterStep = {}) const;
    /// The length of the history once the candidate has been applied.
    std::size_t stepCountOf(std::size_t index) const;
    /// The measure by which losses are shown: that of the first budget, or else the most telling one.
    Measure measure() const;
    /// The seconds of one run. They follow from the source's, so that a busy moment does not distort one candidate's.
    double secondsOf(const Candidate& candidate, std::size_t workload) const;
};

} // namespace fuselens
