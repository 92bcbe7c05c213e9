// All that the optimizer knows of time comes from a Stopwatch: how two whole models compare, and what one match gains.
#pragma once

#include "core/compare/match_timer.h"
#include "core/run/measures/latency.h"

namespace fuselens {

/// One kind of run that a model is timed on. A decoder has two, and any other model one.
struct Workload {
    /// "one token after 128", or the sizes of the inputs.
    std::string name;
    Feed feed;
    /// How often it runs in one use of the model.
    double count = 1;
};

/// The workloads at the sizes of the user's inputs, or else at usual ones. The main one comes first. Throws Error.
std::vector<Workload> workloadsOf(const Model& model, const RunSettings& settings);

/// How long a model takes beside another one.
struct Timing {
    /// Each has the model's own time, and its ratio to the other's.
    std::vector<Latency> byWorkload;
    /// The ratio for one use of the model, with each workload as often as it runs in that.
    Latency total;

    double speed() const { return 1 / total.ratio; }
    /// Two loads of one model can differ by 2%, so less than that is neither faster nor slower.
    bool isFaster() const { return total.ratio < 0.98 && total.ratioInterval[1] < 1; }
    bool isSlower() const { return total.ratio > 1.02; }
    /// The times of the other model, beside itself.
    Timing ofOther() const;
    /// The timing of a third model beside the other one, given its timing beside this one.
    Timing followedBy(const Timing& next) const;
};

class Stopwatch {
public:
    virtual ~Stopwatch() = default;

    virtual std::vector<std::string> workloads() const = 0;
    /// The timing of `model` beside `other`. Throws Error if one does not run.
    virtual Timing compare(const Model& other, const Model& model, const Progress& progress) = 0;
    virtual MatchTime time(const Model& model, const Match& match, const Progress& progress) = 0;
};

/// Measures in the runtime of `settings`, on the workloads of `source`. Throws Error if there are none.
std::unique_ptr<Stopwatch> runtimeStopwatch(const Model& source, const RunSettings& settings);

} // namespace fuselens
