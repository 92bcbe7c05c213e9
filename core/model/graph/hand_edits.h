#pragma once

#include "core/model/graph/facts.h"
#include "core/model/graph/ids.h"

#include <map>
#include <string>
#include <vector>

namespace fuselens {

/// What edits by hand have made of the parts of a file that are neither nodes nor values.
struct HandEdits {
    /// Whether the shapes that the file declares may no longer hold.
    bool changesShapes = false;
    bool setsOpset = false;
    /// What each renamed value was called at first.
    std::map<ValueId, std::string> firstNames;
    /// The type and rank that a run has shown, of values for which inference finds none.
    std::map<ValueId, Facts> observed;
    /// From one name to the next, in order.
    std::vector<std::pair<std::string, std::string>> renamedDims;
    /// An entry with an empty text has been removed.
    std::map<std::string, std::string> metadata;

    /// What a dimension of the file is called now.
    std::string dimensionNow(std::string name) const {
        for (const auto& [from, to] : renamedDims)
            if (name == from)
                name = to;
        return name;
    }
};

} // namespace fuselens
