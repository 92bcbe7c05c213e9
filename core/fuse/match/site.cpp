#include "core/fuse/match/site.h"

#include "core/base/sort_unique.h"

#include <algorithm>

namespace fuselens {

ValueId Site::operator[](const Pattern& pattern) const {
    for (const auto& [handle, value] : bindings)
        if (handle == identityOf(pattern))
            return value;
    return {};
}

std::optional<Attribute> Site::attribute(const AttributePattern& handle) const {
    for (const auto& [pattern, value] : bindings)
        if (std::ranges::contains(pattern->attributes, handle.data, &AttributePattern::data))
            return handle.of(*model.producerOf(value));
    return {};
}

std::optional<ElementOrder> Site::view(const Pattern& pattern) const {
    for (const View& each : views(pattern))
        if (each.source == (*this)[pattern->source.value()])
            return each.order;
    return {};
}

std::vector<View> Site::views(const Pattern& pattern) const {
    return viewsBehind(model, (*this)[pattern], pattern->viewsThroughFactors);
}

std::vector<NodeId> Site::nodes() const {
    std::vector<NodeId> unique = visited;
    sortUnique(unique);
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
