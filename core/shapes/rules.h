#pragma once

#include "core/graph/facts.h"
#include "core/graph/node.h"

#include <unordered_map>

namespace fuselens::shapes {

/// One node as a rule sees it. A rule may throw std::out_of_range on a malformed node; it then yields nothing.
struct Call {
    const Node& node;
    std::vector<const Facts*> inputs;
    std::vector<Facts> outputs;

    bool has(std::size_t input) const { return input < inputs.size() && inputs[input]; }
    /// Nothing is known of an omitted input.
    const Facts& in(std::size_t input) const;
    Facts& out() { return outputs.at(0); }
    /// A list that older opsets give as an attribute and newer ones as an input. Empty if absent, and nothing if it
    /// is not known.
    std::optional<std::vector<Dim>> list(std::string_view attribute, std::size_t input) const;
    std::optional<Integers> axes() const;
};

using Rule = void (*)(Call&);
/// By operator name, with "domain." in front outside the standard.
using Rules = std::unordered_map<std::string, Rule>;

Rules elementwiseRules();
Rules layoutRules();
Rules indexingRules();
Rules networkRules();
Rules windowRules();
void einsum(Call& call);
/// All of the above.
const Rules& allRules();

/// libonnx's own inference, for standard operators without a rule.
void inferWithLibonnx(Call& call);

/// Counts a negative axis from the end.
std::size_t axisIndex(std::int64_t axis, std::size_t rank);
Shape broadcastShapes(const Shape& a, const Shape& b);
/// Gives the first output the type and shape of the first input.
void likeInput(Call& call);

} // namespace fuselens::shapes
