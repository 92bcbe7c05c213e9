// Bytes that are equal just for equal things, to find those again. They are not for people.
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

/// What a value holds. False if that is not known, or is large.
bool appendContents(std::string& key, const Facts& facts);
/// What a node does to its inputs. False if an attribute cannot be compared.
bool appendOperation(std::string& key, const Node& node);

} // namespace fuselens::description
