// Builds byte strings that are equal only for equal nodes or constants, as keys for finding duplicates.
#pragma once

#include "core/model/graph/facts.h"
#include "core/model/graph/node.h"

#include <ranges>

namespace fuselens::description {

template <typename T>
void append(std::string& key, const T& item) {
    if constexpr (std::same_as<T, std::string>) {
        append(key, item.size());
        key += item;
    } else if constexpr (std::ranges::range<T>) {
        append(key, std::ranges::size(item));
        for (const auto& element : item)
            append(key, element);
    } else {
        key.append(reinterpret_cast<const char*>(&item), sizeof item);
    }
}

/// Appends the type, shape and elements of a value. Returns false if the elements are unknown, or too many.
bool appendContents(std::string& key, const Facts& facts);
/// Appends a node's operator and attributes. Returns false if they cannot be compared, as with a body.
bool appendOperation(std::string& key, const Node& node);

} // namespace fuselens::description
