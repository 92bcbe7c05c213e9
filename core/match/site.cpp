#include "core/match/site.h"

#include "core/base/text.h"

#include <algorithm>

namespace fuselens {

ValueId Site::operator[](const Pattern& pattern) const {
    for (const auto& [handle, value] : bindings)
        if (handle == identityOf(pattern))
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

std::vector<Use> Site::path(ValueId from, ValueId to) const {
    const NodeId node = model[to].producer;
    if (from == to || !std::ranges::contains(visited, node))
        return {};
    for (const auto [index, input] : std::views::enumerate(model[node].inputs))
        if (std::vector<Use> uses = input ? path(from, input) : std::vector<Use>(); input == from || !uses.empty()) {
            uses.push_back({node, static_cast<std::uint32_t>(index)});
            return uses;
        }
    return {};
}

} // namespace fuselens
