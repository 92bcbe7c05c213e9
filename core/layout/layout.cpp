#include "core/layout/layout.h"

#include "core/layout/dot.h"
#include "core/layout/segments.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

namespace fuselens::layout {
namespace {

constexpr int tagWidth = 124;
constexpr int tagHeight = 18;
constexpr double segmentGap = 34;
/// A box with more inputs than this from other segments gets one tag for them all.
constexpr std::size_t bundleAbove = 16;

/// How each link gets from its producer to its reader.
enum class Passage { Direct, Ports, Tags, Bundle };

struct Plan {
    const Diagram& diagram;
    std::vector<std::vector<int>> segments;
    std::vector<Passage> passages;
    /// By box.
    std::vector<std::vector<int>> incoming;
    std::vector<std::vector<int>> outgoing;

    Plan(const Diagram& diagram, const std::vector<std::uint32_t>& earlierCuts)
        : diagram(diagram), segments(splitIntoSegments(diagram, earlierCuts)), passages(diagram.links.size()),
          incoming(diagram.boxes.size()), outgoing(diagram.boxes.size()) {
        std::vector<std::ptrdiff_t> segmentOf(diagram.boxes.size());
        for (const auto [segment, boxes] : std::views::enumerate(segments))
            for (const int box : boxes)
                segmentOf[box] = segment;
        std::vector<std::size_t> foreignInputs(diagram.boxes.size());
        for (const Diagram::Link& link : diagram.links)
            foreignInputs[link.to] += segmentOf[link.from] != segmentOf[link.to];
        for (const auto [index, link] : std::views::enumerate(diagram.links)) {
            const auto distance = segmentOf[link.to] - segmentOf[link.from];
            if (distance > 0 && foreignInputs[link.to] > bundleAbove)
                passages[index] = Passage::Bundle;
            else if (distance > 0)
                passages[index] = distance == 1 ? Passage::Ports : Passage::Tags;
            incoming[link.to].push_back(static_cast<int>(index));
            outgoing[link.from].push_back(static_cast<int>(index));
        }
    }
};

/// One segment as a puzzle, and the way back from its solution.
class Band {
public:
    Band(const Plan& plan, const std::vector<int>& boxes)
        : plan_(plan), segment_{.boxes = boxes}, puzzle_{.rowGap = plan.diagram.rowGap} {
        for (const int box : boxes) {
            const Diagram::Box& size = plan.diagram.boxes[box];
            pieceOfBox_[box] =
                addPiece({static_cast<int>(std::ceil(size.width)), static_cast<int>(std::ceil(size.height))});
        }
        for (const int box : boxes) {
            std::ranges::for_each(plan.incoming[box], [this](int link) { addIncoming(link); });
            std::ranges::for_each(plan.outgoing[box], [this](int link) { addOutgoing(link); });
        }
    }

    /// Places the band below `top`, joined to the ports that the band above left in `ports`, and leaves its own there.
    Segment place(double top, std::map<std::uint32_t, Point>& ports, std::vector<Rect>& boxes) && {
        const auto solution = solve(puzzle_);
        const Point origin{-axisOf(*solution), top + segmentGap};
        const auto at = [&](Point point) { return Point{point.x + origin.x, point.y + origin.y}; };
        const auto rectOf = [&](int piece) {
            const Point centre = at(solution->centres[piece]);
            const double width = puzzle_.pieces[piece].width;
            const double height = puzzle_.pieces[piece].height;
            return Rect{centre.x - width / 2, centre.y - height / 2, width, height};
        };
        for (const auto& [box, piece] : pieceOfBox_)
            boxes[box] = rectOf(piece);
        for (auto [tag, piece] : std::views::zip(segment_.tags, tagPieces_))
            tag.rect = rectOf(piece);
        for (auto [route, curve, edge] : std::views::zip(segment_.routes, solution->curves, puzzle_.edges)) {
            route.points.append_range(curve | std::views::transform(at));
            if (puzzle_.pieces[edge.first].row == Puzzle::Row::First)
                route.points.front() = at(solution->centres[edge.first]);
            if (puzzle_.pieces[edge.second].row == Puzzle::Row::Last)
                route.points.back() = at(solution->centres[edge.second]);
        }
        double left = origin.x;
        double right = origin.x + solution->width;
        for (const auto& [value, port] : inPorts_) {
            const Point from = ports.at(value);
            const Point to = at(solution->centres[port.piece]);
            const double middle = (from.y + to.y) / 2;
            segment_.routes.push_back({port.link, {from, {from.x, middle}, {to.x, middle}, to}});
            left = std::min(left, from.x);
            right = std::max(right, from.x);
        }
        ports.clear();
        for (const auto& [value, port] : outPorts_)
            ports[value] = at(solution->centres[port.piece]);
        segment_.bounds = {left, top, right - left, segmentGap + solution->height};
        return std::move(segment_);
    }

private:
    struct Port {
        int piece = 0;
        int link = 0;
    };

    void addIncoming(int index) {
        const Diagram::Link& link = plan_.diagram.links[index];
        const int reader = pieceOfBox_[link.to];
        switch (plan_.passages[index]) {
        case Passage::Direct:
            addEdge(pieceOfBox_[link.from], reader, {index, {}, true, true});
            break;
        case Passage::Ports:
            if (!inPorts_.contains(link.value))
                inPorts_[link.value] = {addPiece({2, 2, Puzzle::Row::First}), index};
            addEdge(inPorts_[link.value].piece, reader, {index, {}, false, true});
            break;
        case Passage::Tags:
            addTag({link.to, link.value}, index, true, reader);
            break;
        case Passage::Bundle:
            addTag({link.to, -1}, index, true, reader);
        }
    }

    void addOutgoing(int index) {
        const Diagram::Link& link = plan_.diagram.links[index];
        const int producer = pieceOfBox_[link.from];
        if (plan_.passages[index] == Passage::Ports && !outPorts_.contains(link.value)) {
            outPorts_[link.value] = {addPiece({2, 2, Puzzle::Row::Last}), index};
            addEdge(producer, outPorts_[link.value].piece, {index, {}, true, false});
        } else if (plan_.passages[index] >= Passage::Tags) {
            addTag({link.from, link.value}, index, false, producer);
        }
    }

    /// Links with the same `key`, a box and a value, share a tag.
    void addTag(std::pair<int, std::int64_t> key, int link, bool isIncoming, int boxPiece) {
        const auto [entry, isNew] = tagByKey_.try_emplace(key, segment_.tags.size());
        if (isNew) {
            const int piece = tagPieces_.emplace_back(addPiece({tagWidth, tagHeight}));
            segment_.tags.push_back({.isIncoming = isIncoming});
            addEdge(isIncoming ? piece : boxPiece, isIncoming ? boxPiece : piece, {link, {}, !isIncoming, isIncoming});
        }
        segment_.tags[entry->second].links.push_back(link);
    }

    int addPiece(Puzzle::Piece piece) {
        puzzle_.pieces.push_back(piece);
        return static_cast<int>(puzzle_.pieces.size()) - 1;
    }

    void addEdge(int from, int to, Route route) {
        puzzle_.edges.emplace_back(from, to);
        segment_.routes.push_back(std::move(route));
    }

    /// The x that goes on the picture's axis. It depends on this band alone, so an edit moves no other band sideways.
    double axisOf(const Solution& solution) const {
        double sum = 0;
        int sides = 0;
        for (const auto* ports : {&inPorts_, &outPorts_}) {
            for (const Port& port : *ports | std::views::values)
                sum += solution.centres[port.piece].x / static_cast<double>(ports->size());
            sides += ports->empty() ? 0 : 1;
        }
        return sides == 0 ? solution.width / 2 : sum / sides;
    }

    const Plan& plan_;
    Segment segment_;
    Puzzle puzzle_;
    std::map<int, int> pieceOfBox_;
    std::map<std::uint32_t, Port> inPorts_;
    std::map<std::uint32_t, Port> outPorts_;
    std::map<std::pair<int, std::int64_t>, std::size_t> tagByKey_;
    std::vector<int> tagPieces_;
};

} // namespace

Layout layOut(const Diagram& diagram, const std::vector<std::uint32_t>& earlierCuts, const Progress& progress) {
    const Plan plan(diagram, earlierCuts);
    Layout layout{.boxes = std::vector<Rect>(diagram.boxes.size())};
    std::map<std::uint32_t, Point> ports;
    double top = 0;
    for (const std::vector<int>& boxes : plan.segments) {
        progress("Laying out", layout.segments.size(), plan.segments.size());
        layout.segments.push_back(Band(plan, boxes).place(top, ports, layout.boxes));
        layout.cuts.push_back(diagram.boxes[boxes.back()].key);
        top += layout.segments.back().bounds.height;
    }
    return layout;
}

} // namespace fuselens::layout
