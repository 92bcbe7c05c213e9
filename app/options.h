// The options that several commands have, and what they mean to the core.
#pragma once

#include "app/command.h"
#include "core/run/inputs/inputs.h"
#include "core/run/measures/quality.h"
#include "core/session/edit_session.h"
#include "core/shrink/options.h"

namespace fuselens::app {

namespace option {

inline const Option model{"MODEL", takes::model,       "", "An .onnx file, or .onnxtxt for ONNX text",
                          "model", /*isRequired=*/true};
inline const Option otherModel{"MODEL_B", takes::model, "", "A changed model", "other"};
inline const Option original{"MODEL_A", takes::model, "", "The original", "original", /*isRequired=*/true};
inline const Option changed{"MODEL_B", takes::model, "", "The changed model", "changed", /*isRequired=*/true};

inline const Option dims{"--dim", takes::sizes, "NAME=SIZE", "Run with this size for a named dimension", "dims"};
inline const Option inputs{"--input", takes::inputs, "INPUTS",
                           "Run on a picture, a sound, FILE.txt, FILE.npz, NAME=FILE.npy, or a folder of such files",
                           "inputs"};
inline const Option preprocess{"--preprocess", takes::nameOrFile, "HOW",
                               "How those become tensors: imagenet, unit, bytes, or a file or folder of settings"};

inline const Option output{.name = "-o,--output",
                           .type = takes::outputModel,
                           .help = "The .onnx or .onnxtxt file to write",
                           .isRequired = true};
inline const Option weights{.name = "--weights",
                            .type = takes::text,
                            .help = "Keep the weights inside the model or in a file beside it",
                            .byDefault = "auto",
                            .choices = {"auto", "inside", "beside"}};
inline const Option noVerify{"--no-verify", takes::nothing, "", "Skip the ONNX checker and every run"};

inline const Option maxSize{.name = "--max-size",
                            .type = takes::text,
                            .form = "SIZE",
                            .help = "The most that all written files may take, as in 105MB",
                            .excludes = {"--no-verify"}};
inline const Option report{"--report", takes::file, "FILE.html", "Also write a page for a reviewer"};
inline const Option saveRecipe{"--save-recipe", takes::file, "FILE.json",
                               "Also write the steps, for `fuselens edit --recipe`"};

inline const Option runtime{"--runtime", takes::python, "PYTHON",
                            "Run models in the ONNX Runtime or OpenVINO of this Python"};
inline const Option provider{.name = "--provider",
                             .type = takes::text,
                             .form = "NAME",
                             .help = "The provider of that runtime: cpu, cuda, webgpu and so on, or openvino",
                             .byDefault = "cpu"};
inline const Option threads{.name = "--threads",
                            .type = takes::count,
                            .form = "N",
                            .help = "The threads of one run; by default the runtime decides",
                            .range = {1, 1024}};

/// One for each measure, such as --min-top1.
std::vector<Option> budgets();

/// Every command has it.
inline const Option json{"--json", takes::nothing, "", "Report as JSON"};

} // namespace option

/// The process ends with the command, and freeing a large model piece by piece takes a tenth of its time.
void keepUntilExit(const Model& model);

/// The sizes of --dim.
Sizes sizesIn(const Arguments& arguments);
Budgets budgetsIn(const Arguments& arguments);
/// The budgets, --max-size, and the name and form of the file that it holds for.
ShrinkOptions limitsIn(const Arguments& arguments);
/// What --input gives `model`.
std::shared_ptr<const Inputs> inputsIn(const Arguments& arguments, const Model& model, const Progress& progress);
RunSettings runSettingsIn(const Arguments& arguments, const Model& model, const Progress& progress);
/// The settings of --weights and --no-verify. The caller adds the inputs.
CheckedExportOptions exportOptionsIn(const Arguments& arguments, const Progress& progress);
/// Throws Error if `file` cannot be written, or is one that the models or the inputs are `read` from.
void refuseToReplace(const Arguments& arguments, const std::filesystem::path& file,
                     const std::vector<const Model*>& read);
/// Throws before any work is done if `option` names a file that cannot be written beside the output, or whose name
/// lacks the ending in the option's form. `kind` is what messages call the file, such as "report".
void requireFurtherFile(const Arguments& arguments, const Option& option, std::string_view kind, const Model& model);

} // namespace fuselens::app
