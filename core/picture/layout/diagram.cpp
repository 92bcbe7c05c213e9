#include "core/picture/layout/diagram.h"

#include "core/base/sort_unique.h"

#include <utility>

namespace fuselens::layout {

void Diagram::link(Link link) {
    boxes_.edit(idOf(link.from)).outgoing.push_back(link);
    boxes_.edit(idOf(link.to)).incoming.push_back(link);
}

std::vector<int> Diagram::unlink(const std::vector<int>& readers) {
    std::vector<int> givers;
    for (const int reader : readers)
        for (const Link link : std::exchange(boxes_.edit(idOf(reader)).incoming, {}))
            givers.push_back(link.from);
    sortUnique(givers);
    for (const int giver : givers)
        std::erase_if(boxes_.edit(idOf(giver)).outgoing,
                      [&](Link link) { return std::ranges::binary_search(readers, link.to); });
    return givers;
}

} // namespace fuselens::layout
