// Reads the user's own model inputs from .npy, .npz and .pb files.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// Each spec is NAME=FILE.npy, NAME=FILE.pb, an `.npz` file, or a folder of `.npz` files or of ONNX test-data sets.
/// Each `.npz` and each test-data set is one set of inputs. Tensors given by name join every set, and repeating a name
/// starts another set. Numbers are converted to the width that `model` takes. Throws Error naming the file and the
/// cause.
std::vector<Feed> readInputs(const std::vector<std::string>& specs, const Model& model);

/// The files that `readInputs` would read.
std::vector<std::filesystem::path> inputFiles(const std::vector<std::string>& specs, const Model& model);

/// Keeps only the tensors that fit an input of the model, and drops the sets that become empty.
std::vector<Feed> inputsThatFit(const std::vector<Feed>& sets, const Model& model);

/// Whether `spec` has one of the forms that `readInputs` accepts.
bool isInputSpec(const std::string& spec);

} // namespace fuselens
