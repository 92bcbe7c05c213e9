// What a subcommand prints: its report at the end, and a progress bar before that.
#pragma once

#include "core/base/progress.h"
#include "core/run/measures/latency.h"
#include "core/run/measures/quality.h"
#include "core/session/checked_export.h"

#include <nlohmann/json.hpp>

#include <chrono>

namespace fuselens::app {

using Json = nlohmann::ordered_json;

enum class ExitCode { Done = 0, Failed = 1, WrongUsage = 2, ResultsDiffer = 3, Cancelled = 130 };

/// What a subcommand has to say, for people and for programs.
struct Report {
    std::string text;
    Json json;
    ExitCode exitCode = ExitCode::Done;

    void print(bool asJson) const;
};

Json jsonOf(const CheckResult& check);
Json jsonOf(ExportReport::Count count);
/// Adds the names of the written files, their warnings, and what they need of a runtime. The release is null unless the
/// target is ONNX Runtime.
void addWritten(Json& json, const CheckedExport& exported, const Revision& revision);
/// Gives those keys null or an empty list, says so in the text, and sets the exit code for a missed budget.
void addNothingWritten(Report& report);
/// `before` is in seconds. Without `after`, all members are null.
Json latencyJson(double before, const std::optional<Latency>& after);
/// Starts the text with how the user's inputs were prepared, and which could not be read.
void addInputs(Report& report, const Inputs& inputs);
void addMeasures(Json& json, const Quality& quality);
Json labelsOf(const Model& model, const std::vector<NodeId>& nodes);

/// A line on standard error, if that is a terminal, that appears once work takes a while and goes when it ends.
/// Meanwhile Ctrl+C makes the work throw Cancelled, so that it removes its temporary files. A second one ends it at
/// once.
class ProgressBar {
public:
    ProgressBar();
    ~ProgressBar();
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;

    Progress progress();

private:
    std::chrono::steady_clock::time_point lastDrawn_ = std::chrono::steady_clock::now();
    bool isShown_ = false;
};

} // namespace fuselens::app
