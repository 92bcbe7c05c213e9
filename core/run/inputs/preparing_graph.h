// Runs the small graphs that prepare inputs, such as a Resize, so that ONNX Runtime does their arithmetic.
#pragma once

#include "core/files/text_format.h"
#include "core/run/loaded_model.h"

namespace fuselens {

/// Loads a graph in ONNX text, of opset 18. It always gets the bundled runtime, so that a model's inputs do not depend
/// on where the model is checked.
inline LoadedModel preparingGraph(const std::string& graph) {
    return {{parseText("<ir_version: 8, opset_import: [\"\" : 18]>\n" + graph).SerializeAsString()},
            Runtime({.choice = std::make_shared<RuntimeChoice>()})};
}

} // namespace fuselens
