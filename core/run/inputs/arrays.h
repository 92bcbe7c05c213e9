// Reads inputs that are tensors already, from .npy, .npz and .pb files.
//
// Numbers are converted to the width that the model takes. An array with a leading axis of samples gives one tensor for
// each: 100×3×224×224 is a hundred samples for an input of 3×224×224, or of 1×3×224×224.
#pragma once

#include "core/base/spool.h"
#include "core/model/graph/model.h"

namespace fuselens {

/// Every method throws Error naming the file and the cause.
class ArrayReader {
public:
    ArrayReader(const Model& model, Spool& spool);

    /// The samples in an .npy or .pb file.
    std::vector<TensorPtr> readArray(const std::filesystem::path& path, const std::string& input);
    /// The sets of inputs in an .npz file.
    std::vector<Feed> readArchive(const std::filesystem::path& path);
    /// Reads an ONNX test-data set. A tensor whose name is no input's is matched by its position.
    Feed readTestData(const std::filesystem::path& folder);

private:
    std::vector<TensorPtr> samplesIn(const TensorPtr& array, const std::string& input);

    const Model& model_;
    Spool& spool_;
    std::map<std::string, const Value*> inputs_;
    std::vector<std::string> required_;
};

/// Keeps only the tensors that fit an input of the model, and drops the sets that become empty.
std::vector<Feed> inputsThatFit(const std::vector<Feed>& sets, const Model& model);

} // namespace fuselens
