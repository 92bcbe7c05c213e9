// The edit that changes the shapes of inputs.
#pragma once

#include "core/edits/edit.h"

namespace fuselens::edits {

/// By input, sizes such as "batch,3,224,224".
struct SetShapes {
    static constexpr auto key = "shapes";
    Texts shapes;
    /// By node, or "*" for all others, what a constant means that may be the old size: "keep", "follow" or "scale".
    Texts baked;

    Fields fields() { return {{"shapes", &shapes}, {"baked", &baked}}; }
    std::string description() const {
        if (shapes.size() != 1)
            return formatted("Set the shapes of {}", counted(shapes.size(), "input"));
        return formatted("Set the shape of {} to {}", printable(shapes.begin()->first),
                         printable(shapes.begin()->second));
    }
};
Claim apply(Model& model, const SetShapes& edit);

} // namespace fuselens::edits
