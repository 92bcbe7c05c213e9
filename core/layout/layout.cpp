#include "core/layout/layout.h"

#include "core/layout/dot.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

namespace fuselens::layout {
namespace {

constexpr int tagWidth = 124;
constexpr int tagHeight = 18;
constexpr double segmentGap = 34;

/// One segment as a graph for Graphviz, and the way back from its layout.
class Arranger {
public:
    Arranger(const Plan& plan, const std::vector<int>& boxes, const std::vector<Size>& sizes, int rowGap)
        : plan_(plan), input_{.rowGap = rowGap} {
        for (const auto [box, size] : std::views::zip(boxes, sizes))
            dotBoxOf_[box] =
                addBox({static_cast<int>(std::ceil(size.width)), static_cast<int>(std::ceil(size.height))});
        for (const int box : boxes) {
            for (const Link link : plan.diagram()[box].incoming)
                addIncoming(link);
            for (const Link link : plan.diagram()[box].outgoing)
                addOutgoing(link);
        }
    }

    Segment place() && {
        const auto placed = layOutWithDot(input_);
        const Point origin{-axisOf(*placed), segmentGap};
        const auto at = [&](Point point) { return Point{point.x + origin.x, point.y + origin.y}; };
        const auto rectOf = [&](int dotBox) {
            const Point centre = at(placed->centres[dotBox]);
            const double width = input_.boxes[dotBox].width;
            const double height = input_.boxes[dotBox].height;
            return Rect{centre.x - width / 2, centre.y - height / 2, width, height};
        };
        segment_.boxes.append_range(std::views::iota(0, static_cast<int>(dotBoxOf_.size())) |
                                    std::views::transform(rectOf));
        for (auto [tag, dotBox] : std::views::zip(segment_.tags, tagBoxes_))
            tag.rect = rectOf(dotBox);
        for (auto [route, curve, edge] : std::views::zip(segment_.routes, placed->curves, input_.edges)) {
            route.points.append_range(curve | std::views::transform(at));
            if (input_.boxes[edge.first].row == DotGraph::Row::First)
                route.points.front() = at(placed->centres[edge.first]);
            if (input_.boxes[edge.second].row == DotGraph::Row::Last)
                route.points.back() = at(placed->centres[edge.second]);
        }
        for (const auto& [value, dotBox] : inPorts_)
            segment_.inPorts[value] = at(placed->centres[dotBox]);
        for (const auto& [value, dotBox] : outPorts_)
            segment_.outPorts[value] = at(placed->centres[dotBox]);
        segment_.bounds = {origin.x, 0, placed->width, segmentGap + placed->height};
        return std::move(segment_);
    }

private:
    void addIncoming(Link link) {
        const int reader = dotBoxOf_[link.to];
        switch (plan_.passageOf(link)) {
        case Passage::Direct:
            addEdge(dotBoxOf_[link.from], reader, {link, {}, true});
            break;
        case Passage::Ports:
            if (!inPorts_.contains(link.value))
                inPorts_[link.value] = addBox({2, 2, DotGraph::Row::First});
            addEdge(inPorts_[link.value], reader, {link, {}, true});
            break;
        case Passage::Tags:
            addTag({link.to, link.value}, link, true, reader);
            break;
        case Passage::Bundle:
            addTag({link.to, -1}, link, true, reader);
        }
    }

    void addOutgoing(Link link) {
        const int producer = dotBoxOf_[link.from];
        if (plan_.passageOf(link) == Passage::Ports && !outPorts_.contains(link.value)) {
            outPorts_[link.value] = addBox({2, 2, DotGraph::Row::Last});
            addEdge(producer, outPorts_[link.value], {link});
        } else if (plan_.passageOf(link) >= Passage::Tags) {
            addTag({-1 - link.from, link.value}, link, false, producer);
        }
    }

    /// Links with the same `key`, a box and a value, share a tag.
    void addTag(std::pair<int, std::int64_t> key, Link link, bool isIncoming, int end) {
        const auto [entry, isNew] = tagByKey_.try_emplace(key, segment_.tags.size());
        if (isNew) {
            const int dotBox = tagBoxes_.emplace_back(addBox({tagWidth, tagHeight}));
            segment_.tags.push_back({.isIncoming = isIncoming});
            addEdge(isIncoming ? dotBox : end, isIncoming ? end : dotBox, {link, {}, isIncoming});
        }
        segment_.tags[entry->second].links.push_back(link);
    }

    int addBox(DotGraph::Box dotBox) {
        input_.boxes.push_back(dotBox);
        return static_cast<int>(input_.boxes.size()) - 1;
    }

    void addEdge(int from, int to, Route route) {
        input_.edges.emplace_back(from, to);
        segment_.routes.push_back(std::move(route));
    }

    /// The x that goes on the picture's axis. It depends on this band alone, so an edit moves no other band sideways.
    double axisOf(const DotLayout& placed) const {
        double sum = 0;
        int sides = 0;
        for (const auto* ports : {&inPorts_, &outPorts_}) {
            for (const int dotBox : *ports | std::views::values)
                sum += placed.centres[dotBox].x / static_cast<double>(ports->size());
            sides += ports->empty() ? 0 : 1;
        }
        return sides == 0 ? placed.width / 2 : sum / sides;
    }

    const Plan& plan_;
    Segment segment_;
    DotGraph input_;
    std::map<int, int> dotBoxOf_;
    std::map<std::uint32_t, int> inPorts_;
    std::map<std::uint32_t, int> outPorts_;
    std::map<std::pair<int, std::int64_t>, std::size_t> tagByKey_;
    std::vector<int> tagBoxes_;
};

} // namespace

Segment arrange(const Plan& plan, int segment, const std::vector<Size>& sizes, int rowGap) {
    return Arranger(plan, plan.boxesOf(segment), sizes, rowGap).place();
}

} // namespace fuselens::layout
