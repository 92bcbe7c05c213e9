#pragma once

#include "tests/support/models.h"

#include <random>

namespace fuselens::tests {

/// Writes a variant of the model. Its nodes and operands are shuffled, and inner values gain readers or become outputs.
/// With `perturbs`, one small constant or axis changes too, so the variant may compute something else, or be invalid.
Path mutated(const Model& model, bool perturbs, std::mt19937& random);

struct Mutant {
    Path path;
    std::string change;
    /// The row of a table that was changed, or none.
    Integers rows;
};

/// Writes the model with a fault in one place: in a scalar, an axis, one weight, a row, an operator or its operands.
Mutant broken(const Model& model, std::mt19937& random);

} // namespace fuselens::tests
