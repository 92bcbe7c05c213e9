// How a picture becomes a tensor, as a preset or a publisher's file says it.
#pragma once

#include "core/run/inputs/publisher.h"

namespace fuselens {

/// The steps, in the order in which they are taken.
struct PictureSettings {
    /// A height and a width. A side of 0 is open.
    using Sides = std::array<std::int64_t, 2>;

    /// `wanted` is what the model takes, which only a preset follows. Throws Error if nothing says how to prepare a
    /// picture, or if the settings ask for a step that Fuselens lacks.
    static PictureSettings of(const Publisher& publisher, Sides wanted);

    /// The size to which a picture of this size is resized.
    Sides resized(Sides original) const;
    /// "resized to 256 on the shorter side, cropped to 224×224, scaled to 0–1 and normalised".
    std::string text() const;

    /// The name of the file or the preset.
    std::string source;
    /// If one side is open, it keeps the picture's proportions.
    Sides size{};
    std::int64_t shortestEdge = 0;
    std::int64_t longestEdge = 0;
    /// The `mode` of ONNX's Resize.
    std::string filter = "linear";
    /// Taken from the centre.
    Sides crop{};
    double scale = 1;
    /// One number for each channel, or one for all.
    std::vector<double> mean{0};
    std::vector<double> deviation{1};
    bool isBgr = false;
};

} // namespace fuselens
