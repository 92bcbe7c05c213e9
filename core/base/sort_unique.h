// Sorts a vector and removes its duplicates.
#pragma once

#include <algorithm>
#include <vector>

namespace fuselens {

template <typename Item>
void sortUnique(std::vector<Item>& items) {
    std::sort(items.begin(), items.end());
    items.erase(std::unique(items.begin(), items.end()), items.end());
}

} // namespace fuselens
