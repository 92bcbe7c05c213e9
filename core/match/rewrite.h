#pragma once

#include "core/graph/patch.h"
#include "core/match/site.h"
#include "core/match/targets.h"

namespace fuselens {

/// An input of a new node: a matched value, or something that the replacement has made. A handle that is not bound
/// stands for an omitted input.
using Operand = std::variant<Pattern, ValueId, Patch::New>;

/// Collects what a fusion's replacement emits into a patch.
class Rewrite : public Site {
public:
    Rewrite(const Site& site, Target target) : Site(site), target(target) {}

    const Target target;

    /// The standard opset of the graph that the site is in.
    int opset() const { return model[model[result].graph].opset; }
    Operand make(const Operator& op, const std::vector<Operand>& inputs, std::vector<Attribute> attributes = {});
    Operand constant(const TensorPtr& tensor);
    /// Shape and Size nodes that read `inner` read `sameShape` instead, so that they do not keep `inner` alive.
    void moveShapeReaders(const Pattern& inner, const Operand& sameShape);

    /// Ends the replacement: `value`, an emitted result, takes the place of the pattern's.
    Patch finish(std::string fusion, const Operand& value) &&;

private:
    Patch::Operand resolve(const Operand& operand) const;

    Patch patch_;
};

/// What is known of the inputs of one of a patch's nodes. An omitted one is null.
std::vector<const Facts*> inputFacts(const Model& model, const Patch& patch, const Patch::NewNode& node);

} // namespace fuselens
