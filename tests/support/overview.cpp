#include "tests/support/overview.h"

namespace fuselens::tests {

bool isAcyclic(const layout::Diagram& diagram) {
    std::vector<std::size_t> arrived(diagram.size());
    std::vector<int> reached;
    for (int box = 0; box < diagram.size(); ++box)
        if (diagram[box].incoming.empty())
            reached.push_back(box);
    for (std::size_t next = 0; next < reached.size(); ++next)
        for (const layout::Link link : diagram[reached[next]].outgoing)
            if (++arrived[link.to] == diagram[link.to].incoming.size())
                reached.push_back(link.to);
    return std::ssize(reached) == diagram.size();
}

QString unlikeRepeatIn(const Model& model) {
    const std::vector<NodeId> nodes = Order(model).nodesOf(Model::mainGraph);
    const Modules modules(model, nodes);
    const std::vector<Modules::Module>& all = modules.all();
    std::vector<int> products(all.size());
    for (const NodeId id : nodes)
        if (model[id].is("Conv") || model[id].is("Gemm") || model[id].is("MatMul"))
            for (int module = modules.of(id); module != 0; module = all[module].parent)
                ++products[module];
    for (std::size_t index = 1; index < all.size(); ++index)
        if (const int series = all[index].parent; all[series].repeats > 0 && products[index] != products[series + 1])
            return QString::fromStdString(all[index].path);
    return "";
}

} // namespace fuselens::tests
