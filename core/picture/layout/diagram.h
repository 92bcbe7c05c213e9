// The input of the layout: a directed graph of numbered boxes and links. A copy is cheap and independent.
#pragma once

#include "core/base/sort_unique.h"
#include "core/model/graph/arena.h"
#include "core/model/graph/ids.h"

#include <utility>

namespace fuselens::layout {

struct Link {
    int from = 0;
    int to = 0;
    /// Links that carry the same value share ports and tags.
    std::uint32_t value = 0;

    auto operator<=>(const Link&) const = default;
};

class Diagram {
public:
    struct Box {
        /// Identifies the box across edits, and in other diagrams of the same model.
        std::uint32_t key = 0;
        std::vector<Link> incoming;
        std::vector<Link> outgoing;
        /// A box that has been removed keeps its number.
        bool isRemoved = false;
    };

    int size() const { return static_cast<int>(boxes_.size()); }
    const Box& operator[](int box) const { return boxes_[idOf(box)]; }

    int add(std::uint32_t key) { return static_cast<int>(boxes_.add({key}).index); }
    /// The box must have no links left.
    void remove(int box) { boxes_.edit(idOf(box)).isRemoved = true; }

    void link(Link link) {
        boxes_.edit(idOf(link.from)).outgoing.push_back(link);
        boxes_.edit(idOf(link.to)).incoming.push_back(link);
    }

    /// Removes the links into the sorted `readers`, and returns the boxes at which those links started.
    std::vector<int> unlink(const std::vector<int>& readers) {
        std::vector<int> producers;
        for (const int reader : readers)
            for (const Link link : std::exchange(boxes_.edit(idOf(reader)).incoming, {}))
                producers.push_back(link.from);
        sortUnique(producers);
        for (const int producer : producers)
            std::erase_if(boxes_.edit(idOf(producer)).outgoing,
                          [&](Link link) { return std::ranges::binary_search(readers, link.to); });
        return producers;
    }

private:
    static Id<Box> idOf(int box) { return {static_cast<std::uint32_t>(box)}; }

    Arena<Id<Box>, Box> boxes_;
};

} // namespace fuselens::layout
