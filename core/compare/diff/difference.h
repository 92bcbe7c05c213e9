#pragma once

#include "core/base/progress.h"
#include "core/compare/diff/alignment.h"

namespace fuselens {

/// What differs between two models. Renaming alone does not.
struct Difference {
    struct Entry {
        enum class Kind { Replaced, Removed, Added, Changed, Interface };

        Kind kind = Kind::Changed;
        /// The nodes of each model that it concerns.
        std::vector<NodeId> first;
        std::vector<NodeId> second;
        /// A node's or value's name, and a line such as "Add ×2, Erf → Gelu".
        std::string place;
        std::string text;
    };

    Difference(const Model& first, const Model& second, const Progress& progress = {});

    Alignment alignment;
    /// Those of the interface first, then in the order of the graph.
    std::vector<Entry> entries;
};

std::string_view nameOf(Difference::Entry::Kind kind);

bool holdSameData(const Tensor& a, const Tensor& b, const Progress& progress = {});

/// How the attributes of two nodes differ, as in "axis 1 → 2". One that is absent counts as its default. Bodies are not
/// looked into.
std::vector<std::string> attributeChanges(const Model& first, const Node& x, const Model& second, const Node& y);

bool haveOtherShapes(const Facts& a, const Facts& b);

} // namespace fuselens
