// A Site is a place in a model where a pattern fits: it says which value each handle of the pattern stands for.
#pragma once

#include "core/base/sentence.h"
#include "core/fuse/match/pattern.h"
#include "core/fuse/match/views.h"
#include "core/model/graph/model.h"

namespace fuselens {

class CommonSubexpressions;

struct Site {
    const Model& model;
    /// The value of the whole pattern.
    ValueId result;
    /// Null where repeated computations are not looked for.
    CommonSubexpressions* subexpressions = nullptr;
    std::vector<std::pair<const PatternData*, ValueId>> bindings;
    /// The matched nodes, some more than once.
    std::vector<NodeId> visited;

    /// The value that a handle is bound to. None for an omitted input, or in an alternative that was not taken.
    ValueId operator[](const Pattern& pattern) const;
    bool has(const Pattern& pattern) const { return static_cast<bool>((*this)[pattern]); }
    const Facts& facts(const Pattern& pattern) const { return model[(*this)[pattern]].facts; }
    NodeId nodeId(const Pattern& pattern) const { return model[(*this)[pattern]].producer; }
    const Node& node(const Pattern& pattern) const { return model[nodeId(pattern)]; }
    /// The element of a scalar.
    double number(const Pattern& pattern) const { return facts(pattern).number().value(); }
    /// Quoted names, for explanations.
    Sentence name(const Pattern& pattern) const { return name((*this)[pattern]); }
    Sentence name(ValueId value) const { return Sentence::name(model[value].name); }
    Sentence name(NodeId node) const { return Sentence::name(model.label(node)); }
    Sentence nodeName(const Pattern& pattern) const { return name(nodeId(pattern)); }
    /// The attribute of the first matched node whose pattern has the handle. Nothing if there is none.
    std::optional<Attribute> attribute(const AttributePattern& handle) const;
    /// What the nodes of a `viewOf` do to its source. Nothing if too little is known of the shapes.
    std::optional<ElementOrder> view(const Pattern& pattern) const;
    /// `viewsBehind` the value of the pattern.
    std::vector<View> views(const Pattern& pattern) const;
    /// Each visited node once, by id.
    std::vector<NodeId> nodes() const;
    /// The node inputs along a path of matched nodes from `from` to `to`, in that order. Empty if there is none.
    std::vector<Use> path(ValueId from, ValueId to) const;
    /// The shape of a value whose rank a condition has established.
    const Shape& shape(const Pattern& pattern) const { return facts(pattern).shape.value(); }
};

/// Why a fusion does not apply.
struct Objection {
    /// The end of a sentence, such as "the exponent of Pow_12 is 4, and must be 2".
    Sentence reason;
    /// The value at fault.
    ValueId value;
    /// Whether too little is known, rather than something known to be wrong.
    bool isUnknown = false;
};

/// Empty if the condition holds.
using MaybeObjection = std::optional<Objection>;
using Condition = std::function<MaybeObjection(const Site&)>;

} // namespace fuselens
