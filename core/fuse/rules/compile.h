// Compiles a parsed rule into a Fusion, the same type that the fusions in C++ have.
#pragma once

#include "core/fuse/rules/syntax.h"

namespace fuselens::rules {

/// What rules may name beyond the operators that ONNX specifies.
struct Vocabulary {
    const Operators& operators;
    /// The operators that some runtime has a kernel for. If this is empty, calls go unchecked, which spares the
    /// built-in rules the time to load libonnx's schemas.
    std::vector<std::string> kernels;
};

/// Throws Mistake.
Fusion compile(Rule rule, const Vocabulary& vocabulary);

} // namespace fuselens::rules
