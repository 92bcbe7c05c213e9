#pragma once

#include "tests/support/models.h"

#include <random>

namespace fuselens::tests {

/// Writes a variant of the model. Its nodes and operands are shuffled, and inner values gain readers or become outputs.
/// With `perturbs`, one small constant or axis changes too, so the variant may compute something else, or be invalid.
Path mutated(const Model& model, bool perturbs, std::mt19937& random);

} // namespace fuselens::tests
