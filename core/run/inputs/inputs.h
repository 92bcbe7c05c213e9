// Reads the user's own inputs for a model: arrays, pictures, text and sound. docs/inputs.md is the user's view.
//
// `input_files` finds the files. Those of one kind go to a reader (`arrays`, `pictures`, `texts` or `sounds`), which
// prepares them as the `publisher`'s settings say. Large tensors then wait in a temporary file until a run reads them,
// so memory does not grow with the number of files.
#pragma once

#include "core/base/progress.h"
#include "core/run/inputs/publisher.h"
#include "core/run/samples/sizes.h"

#include <span>
#include <unordered_map>

namespace fuselens {

struct InputOptions {
    /// Each is a file or a folder, with or without "NAME=" in front to say which input it is for.
    std::vector<std::string> specs;
    /// One of `picturePresets`, or a file or folder of settings. If empty, they are looked for beside the model.
    std::string preprocess;
    /// The sizes that the user has chosen. A preset resizes pictures to them.
    Sizes dims;
    /// A model that this one is compared with. Settings may lie beside either.
    std::filesystem::path otherModel;
    /// For a preview: how many files, lines or pieces of each kind are enough.
    std::size_t enough = SIZE_MAX;
    Progress progress;
};

/// Where one sample comes from, and how to show it to a person.
struct SampleOrigin {
    /// "cat.jpg", or "reviews.txt, line 3".
    std::string name;
    std::string text;
    /// How the tokenizer splits `text`. Only the first few samples have it.
    std::vector<std::string> tokens;
    /// The resized and cropped pixels, as uint8 [channels, height, width].
    TensorPtr picture;
    /// The waveform, as a vector of floats.
    TensorPtr sound;
};

struct Inputs {
    struct Unreadable {
        std::filesystem::path file;
        std::string cause;
    };

    /// Throws Error naming the file and the cause. A picture, text or sound in a folder that cannot be read is only
    /// listed in `unreadable`, unless none can be.
    static std::shared_ptr<const Inputs> read(const InputOptions& options, const Model& model);

    /// One origin for each row of the set's batch, or one for the whole set. Empty if the set is none of `sets`, nor
    /// made of one by adding or dropping tensors.
    std::span<const SampleOrigin> originsOf(const Feed& set) const;
    /// What was read and how, and what could not be. Empty if there are only arrays.
    std::string summary() const;

    std::vector<Feed> sets;
    /// For each kind of file, a sentence such as "12 pictures, as preprocessor_config.json says: …".
    std::vector<std::string> preparations;
    std::vector<Unreadable> unreadable;
    Publisher publisher;
    /// By the tensor that holds the samples.
    std::unordered_map<TensorPtr, std::vector<SampleOrigin>> origins;
};

} // namespace fuselens
