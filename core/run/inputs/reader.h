// What the readers of pictures, text and sound have in common.
#pragma once

#include "core/base/spool.h"
#include "core/run/inputs/inputs.h"

namespace fuselens {

/// One file is at fault, so the others may still be read.
class UnreadableFile : public Error {
public:
    using Error::Error;
};

/// One picture, line or piece, as a batch of one.
struct Sample {
    /// The tensor for the reader's input, and those that follow from it, such as a mask.
    Feed feed;
    SampleOrigin origin;
};

/// Turns files of one kind into samples for one input. A constructor throws Error if no settings say how.
class SampleReader {
public:
    /// All of these outlive the reader.
    struct Context {
        const Model& model;
        const Value& input;
        const Publisher& publisher;
        const InputOptions& options;
        Spool& spool;
    };

    explicit SampleReader(const Context& context) : context_(context) {}
    virtual ~SampleReader() = default;
    SampleReader(const SampleReader&) = delete;
    SampleReader& operator=(const SampleReader&) = delete;

    /// The origins have only what tells a sample from others in the file as their name, as in ", line 3".
    virtual std::vector<Sample> read(const std::filesystem::path& file) = 0;
    /// What was done to the files that gave `count` samples, as one sentence.
    virtual std::string description(std::size_t count) const = 0;

protected:
    /// The size that the model gives this axis of the input, or else the one in `dims`. It is 0 if neither has one.
    std::int64_t sizeOfAxis(std::size_t axis, const Sizes& dims) const {
        const auto chosen = dims.find(dimensionName(context_.input, axis));
        return (*context_.input.facts.shape)[axis].value().value_or(chosen == dims.end() ? 0 : chosen->second);
    }

    Context context_;
};

/// The same tensor, with its data in the spool unless it is small.
inline TensorPtr spooled(const Tensor& tensor, Spool& spool) {
    if (tensor.byteCount() < 4096)
        return std::make_shared<Tensor>(tensor);
    return std::make_shared<Tensor>(tensor.type, tensor.dims, spool.append(tensor.bytes()));
}

// Each kind says which of a model's inputs could take it, and makes its reader.

std::vector<ValueId> inputsForPictures(const Model& model);
std::unique_ptr<SampleReader> pictureReader(const SampleReader::Context& context);

std::vector<ValueId> inputsForText(const Model& model);
std::unique_ptr<SampleReader> textReader(const SampleReader::Context& context);

std::vector<ValueId> inputsForSound(const Model& model);
std::unique_ptr<SampleReader> soundReader(const SampleReader::Context& context);

} // namespace fuselens
