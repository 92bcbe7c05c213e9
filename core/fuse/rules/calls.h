// Checks the operator calls in a rule against ONNX's signatures, and converts their literal arguments.
#pragma once

#include "core/fuse/rules/syntax.h"

namespace fuselens::rules {

/// A node without inputs or attributes, from a name such as "Add" or "acme.Gate".
Node nodeNamed(const std::string& op);
/// Whether the operator is in a domain that neither ONNX nor ONNX Runtime defines.
bool isForeign(const Node& node);

/// Whether the call is one of + - * and /.
bool isArithmetic(const Expression& call);

/// Checks each call against its operator's signature, and converts the numbers in attributes to the types that it
/// wants. `known` are the operators beyond those that ONNX specifies. Throws Mistake.
void checkOperatorCalls(Rule& rule, const std::vector<std::string>& known);

/// The value of an attribute that is written as a literal. Throws Mistake for any other expression.
Attribute::Value valueOf(const Expression& literal);
/// A number or a list of them as a constant.
TensorPtr tensorOf(const Expression& literal, ElementType type);

} // namespace fuselens::rules
