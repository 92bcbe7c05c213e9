// The inputs that users bring, to run a model on.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// Each spec is NAME=FILE.npy, NAME=FILE.pb, an `.npz` file, or a folder of `.npz` files or of ONNX test-data sets.
/// Each `.npz` and each test-data set is one set. Tensors given by name join every set, and a name that is given again
/// starts another. Integers and floats get the width that `model` takes. Throws Error naming the file and the cause.
std::vector<Feed> readInputs(const std::vector<std::string>& specs, const Model& model);

/// The files that those are read from.
std::vector<std::filesystem::path> inputFiles(const std::vector<std::string>& specs, const Model& model);

/// Of each set, the tensors that the model takes.
std::vector<Feed> inputsThatFit(const std::vector<Feed>& sets, const Model& model);

/// Whether it has one of those forms.
bool isInputSpec(const std::string& spec);

} // namespace fuselens
