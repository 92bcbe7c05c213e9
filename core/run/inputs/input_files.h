// Finds the files that the user's inputs name, and tells their kinds by their endings. It reads none of them.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

struct FileOfInputs {
    enum class Kind {
        /// An .npy or .pb file.
        Array,
        /// An .npz file.
        Archive,
        /// A folder with input_0.pb and so on.
        TestData,
        Picture,
        Text,
        Sound,
    };

    Kind kind = Kind::Array;
    std::filesystem::path path;
    /// The input that the user has named for it, or "".
    std::string input;
    /// The folder that the user has named, if the file was found in one.
    std::filesystem::path folder;
};

/// The files of one of InputOptions::specs. A folder gives its archives and test data if it has any. Otherwise it gives
/// the pictures, text and sound that the model has an input for, also in its subfolders. Throws Error if that is none.
std::vector<FileOfInputs> filesOf(const std::string& spec, const Model& model);

/// The files of a test-data set, in the order of their numbers.
std::vector<std::filesystem::path> tensorFilesIn(const std::filesystem::path& testData);

/// Every file that reading these specs would open.
std::vector<std::filesystem::path> inputFiles(const std::vector<std::string>& specs, const Model& model);

/// Whether `spec` has an equals sign or a known ending, or is a folder.
bool isInputSpec(const std::string& spec);

/// The names of the inputs that have no default, in order.
std::vector<std::string> requiredInputsOf(const Model& model);
Error noSuchInput(const Model& model, const std::string& name);

} // namespace fuselens
