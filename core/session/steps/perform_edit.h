#pragma once

#include "core/session/steps/step.h"

namespace fuselens {

/// The part of `perform` for edits. With `checks`, the edit must pass ONNX's checker and the test of its claim.
Outcome::Edited performEdit(Revision& revision, const Edit& edit, bool checks, const Progress& progress);

} // namespace fuselens
