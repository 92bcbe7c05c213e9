// The tree is built from the top. At each level, `acyclicParts` puts the submodules and the module's own nodes in an
// order in which no link leads back, and a *series* is a stretch of that order from one repeat to the last like it. So
// every module is a stretch of one topological order, and whichever of them are folded, the picture has no cycle.
#include "core/picture/outline/modules.h"

#include "core/base/text.h"
#include "core/model/proto/schema.h"
#include "core/picture/outline/blocks.h"
#include "core/picture/outline/dataflow.h"
#include "core/picture/outline/structure.h"

#include <algorithm>
#include <span>

namespace fuselens {
namespace {

using ModulePath = std::vector<std::string>;

constexpr std::size_t deepestPath = 16;
constexpr std::size_t fewestRepeats = 2;
/// Names without a dot need more repeats, since "fc1" and "fc2" are just steps of one block.
constexpr std::size_t fewestWithoutDot = 4;

bool isDigit(char c) {
    return c >= '0' && c <= '9';
}

/// PyTorch lists the scopes from the outside in, such as "['', 'model', 'model.layers.0', 'add_3']".
ModulePath pathFromScopes(std::string_view scopes) {
    const std::size_t end = scopes.rfind("', '");
    const std::size_t start = end == std::string_view::npos || end == 0 ? end : scopes.rfind('\'', end - 1);
    ModulePath path;
    if (start >= end)
        return path;
    for (const auto part :
         scopes.substr(start + 1, end - start - 1) | std::views::split('.') | std::views::take(2 * deepestPath))
        if (const std::string_view word(part); !path.empty() && std::ranges::all_of(word, isDigit))
            path.back() += "." + printable(word, 60);
        else
            path.push_back(printable(word, 60));
    return path;
}

/// Returns "layers.*" for "layers.12", and "" for a name that does not end in a number.
std::string wildcardOf(const std::string& name) {
    return name.empty() || !isDigit(name.back()) ? "" : name.substr(0, name.find_last_not_of("0123456789") + 1) + "*";
}

bool liesInside(const ModulePath& inner, const ModulePath& outer) {
    return inner.size() > outer.size() && std::equal(outer.begin(), outer.end(), inner.begin());
}

/// For each box, the nearest box upstream or downstream whose module lies inside its own, or else the box itself.
std::vector<int> innerNeighbours(const layout::Diagram& dataflow, const std::vector<ModulePath>& paths,
                                 bool isUpstream) {
    std::vector<int> found(paths.size());
    for (int step = 0; step < dataflow.size(); ++step) {
        const int box = isUpstream ? step : dataflow.size() - 1 - step;
        found[box] = box;
        for (const layout::Link link : isUpstream ? dataflow[box].incoming : dataflow[box].outgoing)
            if (const int other = found[isUpstream ? link.from : link.to];
                liesInside(paths[other], paths[box]) &&
                (found[box] == box || std::abs(other - box) < std::abs(found[box] - box)))
                found[box] = other;
    }
    return found;
}

/// Moves a node that lies between two nodes of a module into that module. An exporter leaves the module out of a
/// node's name if, for example, the node comes from a scripted function.
void adoptEnclosedNodes(const layout::Diagram& dataflow, std::vector<ModulePath>& paths) {
    const std::vector<int> before = innerNeighbours(dataflow, paths, true);
    const std::vector<int> after = innerNeighbours(dataflow, paths, false);
    std::vector<std::pair<int, ModulePath>> moves;
    for (int box = 0; box < dataflow.size(); ++box)
        if (const ModulePath& path = paths[before[box]]; before[box] != box && after[box] != box)
            moves.emplace_back(box, ModulePath(path.begin(), std::ranges::mismatch(path, paths[after[box]]).in1));
    for (auto& [box, path] : moves)
        paths[box] = std::move(path);
}

/// Fills in the modules of `nodes`, and the module of each. A node is known here by its box in the dataflow.
class ModuleTreeBuilder {
public:
    ModuleTreeBuilder(const Model& model, const std::vector<NodeId>& nodes, const QuantizedLayers& layers,
                      std::vector<Modules::Module>& modules, std::vector<int>& moduleOf)
        : model_(model), nodes_(nodes), dataflow_(dataflowOf(model, nodes, layers)), modules_(modules),
          moduleOf_(moduleOf) {
        for (const NodeId id : nodes)
            paths_.push_back(modulePathOf(model, id));
        if (!std::ranges::all_of(paths_, &ModulePath::empty)) {
            adoptEnclosedNodes(dataflow_, paths_);
            return;
        }
        for (std::size_t box = 0; const int block : blocksOf(model, nodes, dataflow_))
            paths_[box++] = block == 0 ? ModulePath() : ModulePath{formatted("block.{}", block)};
    }

    /// Puts the boxes, whose paths agree in the first `depth` names, in the module and in new modules below it.
    void fill(int module, const std::vector<int>& boxes, std::size_t depth) {
        if (std::ranges::all_of(boxes, [&](int box) { return paths_[box].size() <= depth; })) {
            for (const int box : boxes)
                put(box, module);
            return;
        }
        const std::vector<Part> parts = partsOf(boxes, depth);
        std::map<std::string, int> seriesCounts;
        for (std::span<const Part> rest = parts; !rest.empty();) {
            const auto [length, repeats] = seriesAtStartOf(rest);
            int parent = module;
            if (repeats > 0) {
                // A second series of "layers.*" has the path "2*/layers.*".
                const std::string wildcard = wildcardOf(rest.front().name);
                const int number = ++seriesCounts[wildcard];
                parent = add(module, number == 1 ? wildcard : formatted("{}*/{}", number, wildcard));
                modules_[parent].repeats = repeats;
            }
            for (const Part& part : rest.first(length))
                if (part.name.empty())
                    put(part.boxes.front(), parent);
                else
                    fill(add(parent, part.name), part.boxes, depth + 1);
            rest = rest.subspan(length);
        }
    }

private:
    /// A submodule, or without a name one of the module's own nodes.
    struct Part {
        std::string name;
        std::vector<int> boxes;
    };

    /// A submodule that the data leaves and enters again, such as one that is called twice, gives "act" and "act (2)".
    std::vector<Part> partsOf(const std::vector<int>& boxes, std::size_t depth) const {
        const auto nameOfBox = [&](int box) {
            return depth < paths_[box].size() ? paths_[box][depth] : std::string_view();
        };
        std::unordered_map<std::string_view, int> labelOfName{{"", 0}};
        std::vector<int> labels;
        for (const int box : boxes)
            labels.push_back(labelOfName.try_emplace(nameOfBox(box), labelOfName.size()).first->second);
        std::vector<Part> parts;
        std::map<std::string, int> counts;
        for (std::vector<int>& members : acyclicParts(dataflow_, boxes, labels)) {
            std::string name(nameOfBox(members.front()));
            if (const int number = ++counts[name]; number > 1 && !name.empty())
                name += formatted(" ({})", number);
            parts.push_back({std::move(name), std::move(members)});
        }
        return parts;
    }

    /// How many of the parts belong to the series that the first one starts, and how many of those are its repeats.
    /// The others are single nodes between the repeats. Without a series, the answer is 1 and 0.
    std::pair<std::size_t, std::size_t> seriesAtStartOf(std::span<const Part> parts) const {
        const std::string wildcard = wildcardOf(parts.front().name);
        std::optional<Structure> first;
        std::size_t length = 1;
        std::size_t repeats = 1;
        for (std::size_t next = 1; next < parts.size() && !wildcard.empty(); ++next) {
            if (parts[next].name.empty())
                continue;
            if (wildcardOf(parts[next].name) != wildcard)
                break;
            if (!first)
                first = structureOf(parts.front());
            if (!first->isLike(structureOf(parts[next])))
                break;
            length = next + 1;
            ++repeats;
        }
        if (repeats < (wildcard.ends_with(".*") ? fewestRepeats : fewestWithoutDot))
            return {1, 0};
        return {length, repeats};
    }

    Structure structureOf(const Part& part) const { return {model_, dataflow_, part.boxes}; }

    int add(int parent, const std::string& name) {
        modules_.push_back({modules_[parent].path + '/' + name, parent});
        return static_cast<int>(modules_.size()) - 1;
    }

    void put(int box, int module) {
        moduleOf_[nodes_[box].index] = module;
        for (; module != 0; module = modules_[module].parent)
            ++modules_[module].nodeCount;
    }

    const Model& model_;
    const std::vector<NodeId>& nodes_;
    layout::Diagram dataflow_;
    std::vector<ModulePath> paths_;
    std::vector<Modules::Module>& modules_;
    std::vector<int>& moduleOf_;
};

} // namespace

ModulePath modulePathOf(const Model& model, NodeId id) {
    if (const std::string scopes = metadataOf(model[id], "pkg.torch.onnx.name_scopes"); !scopes.empty())
        return pathFromScopes(scopes);
    // TensorFlow Lite names a node after all those that it was made from, with semicolons between them.
    const std::string_view name = std::string_view(model[id].name).substr(0, model[id].name.find(';'));
    ModulePath path;
    for (const auto part : name.substr(0, name.rfind('/') + 1) | std::views::split('/') | std::views::take(deepestPath))
        if (!part.empty())
            path.push_back(printable(std::string_view(part), 60));
    return path;
}

std::string Modules::Module::title() const {
    return path.substr(path.rfind('/') + 1) + (repeats > 0 ? formatted(" ×{}", repeats) : "");
}

Modules::Modules(const Model& model, const std::vector<NodeId>& nodes) : Modules(model, nodes, {model, nodes}) {}

Modules::Modules(const Model& model, const std::vector<NodeId>& nodes, const QuantizedLayers& layers)
    : moduleOf_(model.nodeIdLimit()) {
    std::vector<NodeId> operations = nodes;
    std::erase_if(operations, [&](NodeId id) { return model[id].is("Constant") || layers.isAuxiliary(id); });
    modules_.front().nodeCount = operations.size();
    ModuleTreeBuilder(model, operations, layers, modules_, moduleOf_)
        .fill(0, {std::from_range, std::views::iota(0, static_cast<int>(operations.size()))}, 0);
    for (const NodeId id : nodes)
        moduleOf_[id.index] = of(layers.mainOf(id));
}

} // namespace fuselens
