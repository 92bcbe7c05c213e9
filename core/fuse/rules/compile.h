// Rules in text become the same fusions as those in C++.
#pragma once

#include "core/fuse/rules/syntax.h"

namespace fuselens::rules {

/// What rules may name beyond the operators that ONNX specifies.
struct Vocabulary {
    const Operators& operators;
    /// Those that some runtime has a kernel for. Without any, spelling goes unchecked, which spares the built-in
    /// rules the wait for libonnx.
    std::vector<std::string> kernels;
};

/// Throws Mistake.
Fusion compile(Rule rule, const Vocabulary& vocabulary);

} // namespace fuselens::rules
