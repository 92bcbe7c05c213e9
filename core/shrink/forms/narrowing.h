// Nodes of the main graph in lower precision.
#pragma once

#include "core/model/transaction/transaction.h"

namespace fuselens {

enum class Precision { Float16, Int8, Int4 };
inline constexpr std::array<std::string_view, 3> precisionNames{"float16", "int8", "int4"};
/// Throws Error.
Precision precisionNamed(std::string_view name);

struct Narrowing {
    using Ranges = std::map<ValueId, std::array<double, 2>>;

    Precision precision = Precision::Float16;
    /// The lowest and highest number that values have had. A convolution needs them to become int8.
    Ranges ranges;
    /// For trials. If there are any, each node has a boolean value here, and is narrow only in runs where that is true.
    /// float16 is then rounding between float32 nodes, since ONNX Runtime's CPU provider would not round or overflow.
    std::map<NodeId, ValueId> switches;

    /// The nodes that have a narrow form, producers first.
    std::vector<NodeId> candidatesIn(const Model& model) const;
    /// `nodes` are among those, in that order.
    void apply(Transaction& transaction, const std::vector<NodeId>& nodes) const;
};

/// The two values whose ranges a convolution needs.
std::array<ValueId, 2> calibratedValuesOf(const Model& model, const Node& convolution);
/// Of a node that has an integer form.
std::int64_t weightCountOf(const Model& model, const Node& node);
/// Such nodes, in groups that share their weights.
std::vector<std::vector<NodeId>> byWeights(const Model& model, const std::vector<NodeId>& nodes);
/// Why the integer form of such a group would take as much room as its floats, or "".
std::string whyNothingIsSaved(const Model& model, const std::vector<NodeId>& group, Precision precision);

// The parts of Narrowing, in float16.cpp and integers.cpp.
std::vector<NodeId> float16Candidates(const Model& model);
void makeFloat16(Transaction& transaction, const std::vector<NodeId>& nodes);
void roundLikeFloat16(Transaction& transaction, const std::vector<NodeId>& nodes, const Narrowing& how);
bool hasIntegerForm(const Model& model, const Node& node, const Narrowing& how);
void makeIntegers(Transaction& transaction, const std::vector<NodeId>& nodes, const Narrowing& how);

} // namespace fuselens
