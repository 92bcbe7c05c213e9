#include "core/match/site.h"

#include "core/base/text.h"

#include <algorithm>

namespace fuselens {

ValueId Site::operator[](const Pattern& pattern) const {
    for (const auto& [handle, value] : bindings)
        if (handle == pattern.identity())
            return value;
    return {};
}

std::string Site::name(const Pattern& pattern) const {
    return quote(model[(*this)[pattern]].name);
}

std::string Site::name(NodeId node) const {
    return quote(model.label(node));
}

std::vector<NodeId> Site::nodes() const {
    std::vector<NodeId> unique = visited;
    std::ranges::sort(unique);
    unique.erase(std::ranges::unique(unique).begin(), unique.end());
    return unique;
}

} // namespace fuselens
