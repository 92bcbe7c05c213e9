// A Difference is the structural diff of two models: changed nodes, weights and interfaces. Renaming is no change.
#pragma once

#include "core/base/progress.h"
#include "core/compare/diff/alignment.h"

namespace fuselens {

struct Difference {
    struct Entry {
        enum class Kind { Replaced, Removed, Added, Changed, Interface };

        Kind kind = Kind::Changed;
        /// The nodes of each model that the entry concerns.
        std::vector<NodeId> first;
        std::vector<NodeId> second;
        /// A node's or value's name, and a line such as "Add ×2, Erf → Gelu".
        std::string place;
        std::string text;
    };

    Difference(const Model& first, const Model& second, const Progress& progress = {});

    Alignment alignment;
    /// Interface changes come first, then the rest in graph order.
    std::vector<Entry> entries;
};

std::string_view nameOf(Difference::Entry::Kind kind);

bool holdSameData(const Tensor& a, const Tensor& b, const Progress& progress = {});

/// How the attributes of two nodes differ, as in "axis 1 → 2". An absent attribute counts as its default. The contents
/// of bodies are not compared.
std::vector<std::string> attributeChanges(const Model& first, const Node& x, const Model& second, const Node& y);

/// Whether the ranks or two constant sizes conflict. Symbolic sizes cannot, since each model has its own symbols.
bool haveOtherShapes(const Facts& a, const Facts& b);

} // namespace fuselens
