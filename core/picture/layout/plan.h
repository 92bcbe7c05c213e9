// A Plan orders the boxes of a diagram and cuts them into segments, which are laid out separately (see layout.h).
#pragma once

#include "core/picture/layout/diagram.h"

#include <functional>
#include <optional>
#include <unordered_set>

namespace fuselens::layout {

/// How a link is drawn: as a wire within a segment, through ports, with tags, or with one tag for many inputs.
enum class Routing : char { Direct, Ports, Tags, Bundle };

/// A copy is cheap and independent.
class Plan {
public:
    /// Returns the group of a box, or null. Cuts avoid splitting a group.
    using GroupOf = std::function<const void*(int box)>;
    /// The keys of the boxes that end a segment.
    using Cuts = std::unordered_set<std::uint32_t>;

    Plan() = default;
    /// The diagram must have no removed boxes, and its links should lead to higher numbers wherever possible. The
    /// `earlier` cuts are kept, so that an edit changes only its own segment.
    explicit Plan(Diagram diagram, const GroupOf& groupOf = {}, const Cuts& earlier = {});
    /// One segment with the boxes in the order of their numbers, in which every link is direct.
    static Plan uncut(Diagram diagram);
    /// Has exactly these segments, which together list each box once, in topological order.
    static Plan cutInto(Diagram diagram, const std::vector<std::vector<int>>& segments);

    /// Updates the plan to a later state of the diagram, in which the `touched` boxes are new, removed, relinked or
    /// regrouped. All other boxes keep their order. Returns the sorted segments that may look different. Returns
    /// nothing if the order is no longer topological, and the plan must then be discarded.
    std::optional<std::vector<int>> moveTo(Diagram diagram, const std::vector<int>& touched,
                                           const GroupOf& groupOf = {});

    const Diagram& diagram() const { return diagram_; }
    int segmentCount() const { return static_cast<int>(segments_.size()); }
    /// The segment's boxes from top to bottom.
    const std::vector<int>& boxesOf(int segment) const { return *segments_[segment].boxes; }
    int segmentOf(int box) const { return indexOfSegment_[locationOf(box).segmentId]; }
    /// The box's index in `boxesOf` its segment.
    int placeOf(int box) const { return locationOf(box).place; }
    Routing routingOf(Link link) const;
    Cuts cuts() const;

private:
    /// A segment. Unlike its index, its id stays the same when other segments come and go.
    struct Entry {
        int id = 0;
        std::shared_ptr<const std::vector<int>> boxes;
    };
    struct Location {
        /// Negative while the box is in no segment.
        int segmentId = -1;
        int place = 0;
        /// Whether the box has so many inputs from other segments that one tag stands for them all.
        bool isBundled = false;
    };

    const Location& locationOf(int box) const { return locations_.get({static_cast<std::uint32_t>(box)}); }
    bool isPlaced(int box) const { return locationOf(box).segmentId >= 0; }
    /// Cuts `order` into new segments, and records the location of each box.
    std::vector<Entry> cut(const std::vector<int>& order, const GroupOf& groupOf, const Cuts& kept);
    void indexSegments();
    /// The boxes of segments `first` to `last`, less removed ones, with each new box just before its first reader.
    std::vector<int> orderOf(int first, int last) const;

    Diagram diagram_;
    bool isUncut_ = false;
    std::vector<Entry> segments_;
    std::vector<int> indexOfSegment_;
    Arena<Id<Location>, Location> locations_;
};

} // namespace fuselens::layout
