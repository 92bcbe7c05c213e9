// Exports a model: checks the destination, runs the ONNX checker, writes the file and reports what changed.
#pragma once

#include "core/base/error.h"
#include "core/base/progress.h"
#include "core/model/graph/model.h"

namespace fuselens {

/// Where an export keeps its weights.
enum class Weights {
    /// Where the original file has them, or beside the model if it would exceed protobuf's limit of 2 GB.
    Automatic,
    Inside,
    Beside,
};

struct ExportOptions {
    /// Whether to run the ONNX checker first.
    bool check = true;
    Progress progress;
    Weights weights = Weights::Automatic;
    /// Is called with the finished export, under a temporary name in the target's folder and with its data file in
    /// place. If it throws, the export is deleted.
    std::function<void(const std::filesystem::path& staged)> approve;
    /// Whether the files are soon deleted, so that they need not reach the disk.
    bool isScratch = false;
};

/// What an export wrote, and how it differs from the model as it was opened.
struct ExportReport {
    struct Count {
        std::size_t before = 0;
        std::size_t after = 0;
    };

    std::filesystem::path path;
    /// Empty if the weights are inside the model.
    std::filesystem::path dataPath;
    std::uint64_t bytes = 0;
    Count nodes;
    Count opset;
    std::int64_t irVersion = 0;
    /// The operators whose number changed.
    std::map<std::string, Count> operators;
    bool passedChecker = false;
    std::vector<std::string> warnings;

    /// The report as a few lines of text.
    std::string summary() const;
};

/// Thrown if the export would fail the ONNX checker although the original passes it.
class FailsChecker : public Error {
public:
    using Error::Error;
};

/// Throws the Error that an export to `path` would throw about that name or folder. Call it before long work.
void requireDestination(const Model& model, const std::filesystem::path& path);

/// Writes `model` as `.onnx`, or as text if the name ends in `.onnxtxt`. `original` is the model as it was opened: a
/// checker complaint is only a warning if the original fails too. On failure this throws Error naming the file and the
/// cause, and existing files are untouched.
ExportReport exportModel(const Model& model, const Model& original, const std::filesystem::path& path,
                         const ExportOptions& options = {});

} // namespace fuselens
