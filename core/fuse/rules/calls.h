#pragma once

#include "core/fuse/rules/syntax.h"

namespace fuselens::rules {

/// The operator of a call, as a node without inputs or attributes.
Node nodeNamed(const std::string& op);
/// Whether the operator is in a domain that neither ONNX nor ONNX Runtime defines.
bool isForeign(const Node& node);

/// Whether the call is one of + - * and /.
bool isArithmetic(const Expression& call);

/// Holds each call of an operator against what is known of that, and gives each number in an attribute the kind that
/// it must have. `known` are the operators beyond those that ONNX specifies. Throws Mistake.
void checkOperatorCalls(Rule& rule, const std::vector<std::string>& known);

/// What an attribute that is written out holds. Throws Mistake if it is not.
Attribute::Value valueOf(const Expression& literal);
/// A number or a list of them as a constant.
TensorPtr tensorOf(const Expression& literal, ElementType type);

} // namespace fuselens::rules
