// The edit that changes the shapes of inputs.
#pragma once

#include "core/edits/edit.h"

namespace fuselens::edits {

struct SetShapes {
    static constexpr auto key = "shapes";
    /// Maps the name of an input to its sizes, such as "batch,3,224,224".
    Texts shapes;
    /// The answers to SizeDoubts: maps a node's name, or "*" for all others, to "keep", "follow" or "scale".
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
