// Decodes pictures and sound in a child process, so that no damaged file can crash Fuselens and the core needs no Qt.
//
// A request is a `Request`, a path, and the number of channels or the sampling rate. The answer is an error text, and
// if that is empty, a tensor. media_main.cpp is the child.
#pragma once

#include "core/base/process.h"
#include "core/base/progress.h"
#include "core/model/graph/tensor.h"

namespace fuselens {

/// Both methods throw UnreadableFile.
class MediaDecoder {
public:
    enum class Request { Picture, Sound };

    explicit MediaDecoder(const Progress& progress) : progress_(progress.as("Reading the inputs")) {}

    /// The upright picture as uint8 [channels, height, width]. One channel is grey, three are RGB and four are RGBA.
    Tensor picture(const std::filesystem::path& file, std::int64_t channels) {
        return decode(Request::Picture, file, channels);
    }
    /// The mean of all channels, as floats from -1 to 1.
    Tensor sound(const std::filesystem::path& file, std::int64_t rate) { return decode(Request::Sound, file, rate); }

private:
    Tensor decode(Request request, const std::filesystem::path& file, std::int64_t parameter);

    Progress progress_;
    std::unique_ptr<ChildProcess> child_;
};

} // namespace fuselens
