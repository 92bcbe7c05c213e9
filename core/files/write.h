#pragma once

#include "core/base/error.h"
#include "core/base/progress.h"
#include "core/model/graph/model.h"

namespace fuselens {

/// Where an export keeps its weights.
enum class Weights {
    /// As the source does, or beside the model if it would pass protobuf's limit of 2 GB.
    Automatic,
    Inside,
    Beside,
};

struct ExportOptions {
    /// Whether to run the ONNX checker first.
    bool check = true;
    Progress progress;
    Weights weights = Weights::Automatic;
    /// Sees the complete export under a temporary name in the target's folder, with its data file in place. If it
    /// throws, nothing of the export stays.
    std::function<void(const std::filesystem::path& staged)> approve;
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

    /// A few lines for people.
    std::string summary() const;
};

/// The export fails the ONNX checker, and the original does not.
class FailsChecker : public Error {
public:
    using Error::Error;
};

/// Writes `model` as `.onnx`, or as text if the name ends in `.onnxtxt`. `original` is its first revision: a checker
/// complaint that applies to that as well is a warning, and any other stops the export. On failure this throws Error
/// naming the file and the cause, and leaves what was there.
ExportReport exportModel(const Model& model, const Model& original, const std::filesystem::path& path,
                         const ExportOptions& options = {});

} // namespace fuselens
