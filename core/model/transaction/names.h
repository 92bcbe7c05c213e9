// Makes names unique. In a Model, names are only labels and may clash, but in a file they say what each node reads.
#pragma once

#include "core/model/graph/draft.h"

#include <unordered_map>

namespace fuselens {

/// Hands out names that nothing else has.
class UniqueNames {
public:
    /// If `file` is given, the names of the values that it was loaded with are reserved from the start.
    explicit UniqueNames(const Model* file = nullptr) : file_(file) {}

    /// Returns false if the name has been reserved or handed out before.
    bool reserve(const std::string& name) { return nextSuffix_.try_emplace(name, 1).second; }
    std::string unique(const std::string& wanted);

private:
    const Model* file_;
    std::unordered_map<std::string, int> nextSuffix_;
};

/// `wanted`, with a suffix if a value has that name.
std::string freeName(const Model& model, const std::string& wanted);

/// Gives a suffix to each added value whose name another of its graph has, so that a recipe can tell them apart.
void nameApart(Draft& model);

/// What each value is called in an export. An added one gets a name that no other has.
class ValueNames : public UniqueNames {
public:
    /// With `endsShadowing`, a value of a body is renamed if an enclosing graph has the same name. After an edit, the
    /// body may read the outer value that its own one hides, or the outer one may be defined earlier than it was.
    ValueNames(const Model& model, bool endsShadowing);

    /// Returns "" for an omitted input or output.
    std::string of(ValueId id) const;

private:
    void keepChosenName(ValueId id);
    void renameShadows();

    const Model& model_;
    std::unordered_map<ValueId, std::string> changed_;
};

} // namespace fuselens
