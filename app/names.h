// Splits the text of a flag into the names of a model's nodes, values and dimensions. A name may itself hold a comma or
// a "=", so only the model's names can tell where the text parts.
#pragma once

#include "core/model/graph/model.h"

#include <unordered_set>

namespace fuselens::app {

class Names {
public:
    Names() = default;
    explicit Names(const Model& model);

    void add(const std::string& name) { names_.insert(name); }
    bool has(const std::string& name) const { return names_.contains(name); }
    /// The names in "A,B".
    std::vector<std::string> listIn(const std::string& text) const;
    std::vector<std::string> listsIn(const std::vector<std::string>& texts) const;
    /// The place of the "=" after the longest name that the text starts with, or else of the first. With
    /// `hasAttribute`, a dot and a word follow that name.
    std::size_t equalsIn(const std::string& text, bool hasAttribute = false) const;

private:
    std::unordered_set<std::string> names_;
};

} // namespace fuselens::app
