// What a user asks of shrinking.
#pragma once

#include "core/files/write.h"
#include "core/run/measures/quality.h"

namespace fuselens {

/// For the layer of each node, the name of the form that it must take. The name of its own type keeps it as it is.
using Pins = std::map<NodeId, std::string>;

/// What to save first.
enum class Aim { Speed, Size };

struct ShrinkOptions {
    /// The lowest of `precisionNames` to use, or "" to mix all forms that the target runs.
    std::string precision;
    /// Without any, and without `maxBytes`, the kind of the outputs sets them.
    Budgets budgets;
    /// For all files of an export under this name, with its weights in this place.
    std::optional<std::uint64_t> maxBytes;
    std::filesystem::path fileName = "model.onnx";
    Weights weights = Weights::Automatic;
    /// The nodes that may be lowered. Empty for the whole model.
    std::vector<NodeId> nodes;
    Pins pins;
    /// If false, the error is not measured, and every layer is lowered.
    bool runs = true;
    RunSettings run;
    /// With an aim, `precision` is only the lowest that may be used, and no layer has to take it.
    std::optional<Aim> aim;

    /// Without an aim, only int8 is asked for to gain time. All else is asked for to save space, even if it is slower.
    bool aimsAtSpeed() const { return aim ? aim == Aim::Speed : precision == "int8" && !maxBytes; }
};

/// The size of an export under the options' name. Only a limit needs the exact figure, which takes a scratch export.
std::uint64_t fileSizeOf(const Model& model, const ShrinkOptions& options, const Progress& progress);

/// Reads a size such as "105MB" or "1.5 GB". A kilobyte has 1,000 bytes. Empty if the text is no size.
std::optional<std::uint64_t> parseByteSize(std::string_view text);

} // namespace fuselens
