// The parts come from a topological sort of whole groups, where a group is the boxes with one label. A group is taken
// once nothing outside it is left to wait for. If every group waits, there is a cycle among them. Then the group of the
// earliest box gives up those of its boxes that are ready, and the rest of it becomes a later part.
#include "core/picture/outline/dataflow.h"

#include <algorithm>
#include <queue>
#include <unordered_map>

namespace fuselens {
namespace {

/// A box's *place* is its index in `boxes`.
class GroupSorter {
public:
    GroupSorter(const layout::Diagram& dataflow, const std::vector<int>& boxes, const std::vector<int>& labels)
        : boxes_(boxes), places_(boxes.size()) {
        std::unordered_map<int, std::size_t> groupOfLabel;
        for (std::size_t place = 0; place < boxes.size(); ++place) {
            Place& reader = places_[place];
            reader.group = labels[place] == 0 ? groups_.size()
                                              : groupOfLabel.try_emplace(labels[place], groups_.size()).first->second;
            if (reader.group == groups_.size())
                groups_.emplace_back();
            for (const layout::Link link : dataflow[boxes[place]].incoming)
                if (const auto from = std::ranges::lower_bound(boxes, link.from); *from == link.from) {
                    Place& producer = places_[from - boxes.begin()];
                    producer.readers.push_back(place);
                    ++reader.awaited;
                    groups_[reader.group].awaited += producer.group != reader.group;
                }
            if (reader.awaited == 0)
                groups_[reader.group].ready.push_back(place);
        }
        for (std::size_t group = 0; group < groups_.size(); ++group)
            if (groups_[group].awaited == 0)
                readyGroups_.push(group);
    }

    std::vector<std::vector<int>> parts() && {
        std::vector<std::vector<int>> found;
        for (const Place& earliest : places_)
            while (!earliest.isTaken) {
                const std::size_t group = readyGroups_.empty() ? earliest.group : readyGroups_.top();
                if (!readyGroups_.empty())
                    readyGroups_.pop();
                found.push_back(takeReadyBoxes(group));
            }
        return found;
    }

private:
    struct Place {
        std::size_t group = 0;
        std::vector<std::size_t> readers;
        /// The number of links from boxes that are not yet taken.
        int awaited = 0;
        bool isTaken = false;
    };
    struct Group {
        /// The places that wait for nothing.
        std::vector<std::size_t> ready;
        /// The number of links from boxes of other groups that are not yet taken.
        int awaited = 0;
    };

    std::vector<int> takeReadyBoxes(std::size_t group) {
        std::vector<int> part;
        for (std::vector<std::size_t>& ready = groups_[group].ready; !ready.empty();) {
            const std::size_t place = ready.back();
            ready.pop_back();
            places_[place].isTaken = true;
            part.push_back(boxes_[place]);
            for (const std::size_t reader : places_[place].readers) {
                const std::size_t other = places_[reader].group;
                if (--places_[reader].awaited == 0)
                    groups_[other].ready.push_back(reader);
                if (other != group && --groups_[other].awaited == 0)
                    readyGroups_.push(other);
            }
        }
        std::ranges::sort(part);
        return part;
    }

    const std::vector<int>& boxes_;
    std::vector<Place> places_;
    /// In the order of their first boxes.
    std::vector<Group> groups_;
    std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> readyGroups_;
};

} // namespace

layout::Diagram dataflowOf(const Model& model, const std::vector<NodeId>& nodes, const QuantizedLayers& layers) {
    layout::Diagram dataflow;
    std::vector boxOf(model.nodeIdLimit(), -1);
    for (const NodeId id : nodes) {
        const int box = dataflow.add(id.index);
        const auto linkFrom = [&](ValueId read) {
            const ValueId value = layers.unquantized(model, read);
            if (const NodeId producer = value ? layers.mainOf(model[value].producer) : NodeId();
                producer && boxOf[producer.index] >= 0)
                dataflow.link({boxOf[producer.index], box, value.index});
        };
        std::ranges::for_each(model[id].inputs, linkFrom);
        std::ranges::for_each(model.capturesOf(id), linkFrom);
        boxOf[id.index] = box;
    }
    return dataflow;
}

std::vector<std::vector<int>> acyclicParts(const layout::Diagram& dataflow, const std::vector<int>& boxes,
                                           const std::vector<int>& labels) {
    return GroupSorter(dataflow, boxes, labels).parts();
}

} // namespace fuselens
