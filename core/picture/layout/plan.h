#pragma once

#include "core/picture/layout/diagram.h"

#include <functional>
#include <optional>
#include <unordered_set>

namespace fuselens::layout {

/// How a link gets from its producer to its reader.
enum class Routing : char { Direct, Ports, Tags, Bundle };

/// A diagram, cut into segments. A copy is cheap and independent.
class Plan {
public:
    /// Boxes of one group stay in one segment if they can. Null stands for none.
    using GroupOf = std::function<const void*(int box)>;
    /// The keys of the boxes that end a segment.
    using Cuts = std::unordered_set<std::uint32_t>;

    Plan() = default;
    /// The diagram has no removed boxes, and its links lead to higher numbers, as far as they can.
    /// The `earlier` cuts stay, so that an edit changes only its own segment.
    explicit Plan(Diagram diagram, const GroupOf& groupOf = {}, const Cuts& earlier = {});
    /// One segment with the boxes in the order of their numbers, in which every link is direct.
    static Plan uncut(Diagram diagram);

    /// Goes over to a later state of the diagram, in which the `touched` boxes are new, removed, or have other links or
    /// another group. All others keep their order. Gives the segments that may look different, sorted; or nothing if
    /// the order no longer holds, and then this plan is of no use.
    std::optional<std::vector<int>> moveTo(Diagram diagram, const std::vector<int>& touched,
                                           const GroupOf& groupOf = {});

    const Diagram& diagram() const { return diagram_; }
    int segmentCount() const { return static_cast<int>(segments_.size()); }
    /// From top to bottom.
    const std::vector<int>& boxesOf(int segment) const { return *segments_[segment].boxes; }
    int segmentOf(int box) const { return indexOfSegment_[locationOf(box).segmentId]; }
    /// Its place among the boxes of its segment.
    int placeOf(int box) const { return locationOf(box).place; }
    Routing routingOf(Link link) const;
    Cuts cuts() const;

private:
    /// Unlike its index, the id of a segment stays when others come and go.
    struct Entry {
        int id = 0;
        std::shared_ptr<const std::vector<int>> boxes;
    };
    struct Location {
        /// Negative while the box is in no segment.
        int segmentId = -1;
        int place = 0;
        /// Whether it has so many inputs from other segments that one tag stands for them all.
        bool isBundled = false;
    };

    const Location& locationOf(int box) const { return locations_.get({static_cast<std::uint32_t>(box)}); }
    bool isPlaced(int box) const { return locationOf(box).segmentId >= 0; }
    /// Cuts an order into new segments, and seats its boxes in those.
    std::vector<Entry> cut(const std::vector<int>& order, const GroupOf& groupOf, const Cuts& kept);
    void indexSegments();
    /// The boxes of some segments in a row, without removed ones, and with new ones just before their first reader.
    std::vector<int> orderOf(int first, int last) const;

    Diagram diagram_;
    bool isUncut_ = false;
    std::vector<Entry> segments_;
    /// By id.
    std::vector<int> indexOfSegment_;
    Arena<Id<Location>, Location> locations_;
};

} // namespace fuselens::layout
