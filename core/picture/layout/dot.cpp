#include "core/picture/layout/dot.h"

#include "core/base/error.h"

#include <gvc.h>

#include <mutex>
#include <ranges>

extern "C" gvplugin_library_t gvplugin_dot_layout_LTX_library; // NOLINT(readability-identifier-naming)

namespace fuselens::layout {
namespace {

constexpr double pointsPerInch = 72;
constexpr int widestGapInRow = 36;
constexpr std::size_t rememberedGraphs = 4096;

GVC_t* context() {
    // Naming the one plugin that is needed avoids loading all the others.
    static const std::array<lt_symlist_t, 2> plugins{
        {{"gvplugin_dot_layout_LTX_library", &gvplugin_dot_layout_LTX_library}}};
    static GVC_t* const context = gvContextPlugins(plugins.data(), 0);
    return context;
}

void set(void* object, std::string attribute, const std::string& value) {
    agsafeset(object, attribute.data(), value.c_str(), "");
}

DotLayout runDot(const DotGraph& input) {
    GVC_t* gvc = context();
    agseterr(AGMAX); // keeps warnings off the terminal
    const std::unique_ptr<Agraph_t, decltype(&agclose)> graph(agopen(nullptr, Agdirected, nullptr), agclose);
    set(graph.get(), "ranksep", formatted("{}", input.rowGap / pointsPerInch));
    set(graph.get(), "nodesep", formatted("{}", std::min(input.rowGap, widestGapInRow) * 0.9 / pointsPerInch));
    // These limit dot's iterations, which matters for tangled segments.
    set(graph.get(), "nslimit", "4");
    set(graph.get(), "mclimit", "0.5");
    std::vector<Agraph_t*> frames{graph.get()};
    for (const int around : input.frames | std::views::drop(1)) {
        std::string name = formatted("cluster{}", frames.size());
        set(frames.emplace_back(agsubg(frames[around], name.data(), 1)), "margin", "15");
    }
    std::map<Row, Agraph_t*> rows;
    std::vector<Agnode_t*> nodes;
    for (const DotGraph::Box& dotBox : input.boxes) {
        if (dotBox.row != Row::Any && !rows.contains(dotBox.row)) {
            rows[dotBox.row] = agsubg(graph.get(), nullptr, 1);
            set(rows[dotBox.row], "rank", dotBox.row == Row::First ? "source" : "sink");
        }
        Agnode_t* node =
            nodes.emplace_back(agnode(dotBox.row == Row::Any ? frames[dotBox.frame] : rows[dotBox.row], nullptr, 1));
        set(node, "shape", "box");
        set(node, "label", "");
        set(node, "fixedsize", "true");
        set(node, "width", formatted("{}", dotBox.width / pointsPerInch));
        set(node, "height", formatted("{}", dotBox.height / pointsPerInch));
    }
    std::vector<Agedge_t*> edges;
    for (const auto& [from, to] : input.edges)
        set(edges.emplace_back(agedge(graph.get(), nodes[from], nodes[to], nullptr, 1)), "dir", "none");
    for (const auto& [left, right] : input.neighbours)
        set(agedge(graph.get(), nodes[left], nodes[right], nullptr, 1), "style", "invis");
    if (gvLayout(gvc, graph.get(), "dot") != 0)
        throw Error("Graphviz could not lay out the graph");

    const boxf bounds = GD_bb(graph.get());
    const auto flipped = [&](pointf point) { return Point{point.x - bounds.LL.x, bounds.UR.y - point.y}; };
    DotLayout placed{.width = bounds.UR.x - bounds.LL.x, .height = bounds.UR.y - bounds.LL.y};
    for (Agnode_t* node : nodes)
        placed.centres.push_back(flipped(ND_coord(node)));
    for (Agraph_t* frame : frames) {
        const boxf box = GD_bb(frame);
        const Point corner = flipped({box.LL.x, box.UR.y});
        placed.frames.push_back({corner.x, corner.y, box.UR.x - box.LL.x, box.UR.y - box.LL.y});
    }
    for (Agedge_t* edge : edges) {
        auto& curve = placed.curves.emplace_back();
        if (const splines* spline = ED_spl(edge); spline && spline->size > 0) {
            for (std::size_t i = 0; i < spline->list->size; ++i)
                curve.push_back(flipped(spline->list->list[i]));
        } else { // dot gives up on an edge now and then
            curve.assign(2, flipped(ND_coord(agtail(edge))));
            curve.resize(4, flipped(ND_coord(aghead(edge))));
        }
    }
    gvFreeLayout(gvc, graph.get());
    return placed;
}

} // namespace

std::shared_ptr<const DotLayout> layOutWithDot(const DotGraph& input) {
    static std::mutex mutex;
    static std::map<DotGraph, std::shared_ptr<const DotLayout>> known;
    const std::scoped_lock lock(mutex);
    if (known.size() >= rememberedGraphs)
        known.clear();
    auto& placed = known[input];
    if (!placed)
        placed = std::make_shared<DotLayout>(runDot(input));
    return placed;
}

} // namespace fuselens::layout
