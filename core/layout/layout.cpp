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
/// One segment as a puzzle, and the way back from its solution.
class Band {
public:
    Band(const Plan& plan, const std::vector<int>& boxes, const std::vector<Size>& sizes, int rowGap)
        : plan_(plan), puzzle_{.rowGap = rowGap} {
        for (const auto [box, size] : std::views::zip(boxes, sizes))
            pieceOfBox_[box] =
                addPiece({static_cast<int>(std::ceil(size.width)), static_cast<int>(std::ceil(size.height))});
        for (const int box : boxes) {
            std::ranges::for_each(plan.incoming[box], [this](int link) { addIncoming(link); });
            std::ranges::for_each(plan.outgoing[box], [this](int link) { addOutgoing(link); });
        }
    }

    Segment place() && {
        const auto solution = solve(puzzle_);
        const Point origin{-axisOf(*solution), segmentGap};
        const auto at = [&](Point point) { return Point{point.x + origin.x, point.y + origin.y}; };
        const auto rectOf = [&](int piece) {
            const Point centre = at(solution->centres[piece]);
            const double width = puzzle_.pieces[piece].width;
            const double height = puzzle_.pieces[piece].height;
            return Rect{centre.x - width / 2, centre.y - height / 2, width, height};
        };
        segment_.boxes.append_range(std::views::iota(0, static_cast<int>(pieceOfBox_.size())) |
                                    std::views::transform(rectOf));
        for (auto [tag, piece] : std::views::zip(segment_.tags, tagPieces_))
            tag.rect = rectOf(piece);
        for (auto [route, curve, edge] : std::views::zip(segment_.routes, solution->curves, puzzle_.edges)) {
            route.points.append_range(curve | std::views::transform(at));
            if (puzzle_.pieces[edge.first].row == Puzzle::Row::First)
                route.points.front() = at(solution->centres[edge.first]);
            if (puzzle_.pieces[edge.second].row == Puzzle::Row::Last)
                route.points.back() = at(solution->centres[edge.second]);
        }
        for (const auto& [value, piece] : inPorts_)
            segment_.inPorts[value] = at(solution->centres[piece]);
        for (const auto& [value, piece] : outPorts_)
            segment_.outPorts[value] = at(solution->centres[piece]);
        segment_.bounds = {origin.x, 0, solution->width, segmentGap + solution->height};
        return std::move(segment_);
    }

private:
    void addIncoming(int index) {
        const Diagram::Link& link = plan_.diagram.links[index];
        const int reader = pieceOfBox_[link.to];
        switch (plan_.passages[index]) {
        case Passage::Direct:
            addEdge(pieceOfBox_[link.from], reader, {index, {}, true});
            break;
        case Passage::Ports:
            if (!inPorts_.contains(link.value))
                inPorts_[link.value] = addPiece({2, 2, Puzzle::Row::First});
            addEdge(inPorts_[link.value], reader, {index, {}, true});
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
            outPorts_[link.value] = addPiece({2, 2, Puzzle::Row::Last});
            addEdge(producer, outPorts_[link.value], {index});
        } else if (plan_.passages[index] >= Passage::Tags) {
            addTag({-1 - link.from, link.value}, index, false, producer);
        }
    }

    /// Links with the same `key`, a box and a value, share a tag.
    void addTag(std::pair<int, std::int64_t> key, int link, bool isIncoming, int boxPiece) {
        const auto [entry, isNew] = tagByKey_.try_emplace(key, segment_.tags.size());
        if (isNew) {
            const int piece = tagPieces_.emplace_back(addPiece({tagWidth, tagHeight}));
            segment_.tags.push_back({.isIncoming = isIncoming});
            addEdge(isIncoming ? piece : boxPiece, isIncoming ? boxPiece : piece, {link, {}, isIncoming});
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
            for (const int piece : *ports | std::views::values)
                sum += solution.centres[piece].x / static_cast<double>(ports->size());
            sides += ports->empty() ? 0 : 1;
        }
        return sides == 0 ? solution.width / 2 : sum / sides;
    }

    const Plan& plan_;
    Segment segment_;
    Puzzle puzzle_;
    std::map<int, int> pieceOfBox_;
    std::map<std::uint32_t, int> inPorts_;
    std::map<std::uint32_t, int> outPorts_;
    std::map<std::pair<int, std::int64_t>, std::size_t> tagByKey_;
    std::vector<int> tagPieces_;
};

} // namespace

Segment arrange(const Plan& plan, int segment, const std::vector<Size>& sizes, int rowGap) {
    return Band(plan, plan.segments[segment], sizes, rowGap).place();
}

} // namespace fuselens::layout
