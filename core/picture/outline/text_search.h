// Searches a model for nodes and values by name, operator, attribute, type and shape.
#pragma once

#include "core/base/progress.h"
#include "core/model/graph/model.h"

namespace fuselens {

/// A search result: either a node, or a value such as an input or a weight.
struct Hit {
    NodeId node;
    ValueId value;

    bool operator==(const Hit&) const = default;
};

using TextTest = std::function<bool(const std::string&)>;
/// Turns a regular expression into a test for whether it occurs in a text, in either case. The caller supplies this,
/// since std::regex has no bound on its time or its stack.
using RegexCompiler = std::function<TextTest(const std::string&)>;

/// Finds the nodes of all graphs, and then the inputs and weights, that meet every word of the query:
///
///     text          a name, an output's name or the operator contains the text, in either case
///     ~regex        one of those matches the regular expression
///     field:text    the field is this text, in which * stands for any characters
///     field~regex   the field matches the regular expression
///
/// The fields are name, op, attr, type and shape. A node has the types and shapes of its results.
std::vector<Hit> findText(const Model& model, std::string_view query, const RegexCompiler& compile,
                          const Progress& progress = {});

} // namespace fuselens
