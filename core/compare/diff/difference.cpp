#include "core/compare/diff/difference.h"

#include "core/base/text.h"
#include "core/model/proto/schema.h"
#include "core/model/proto/source_protos.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <unordered_map>

namespace fuselens {
namespace {

using Entry = Difference::Entry;

/// Whether types or shapes are known to conflict. Inference may know less of one model than of the other.
bool contradict(const Facts& a, const Facts& b) {
    return (a.type != b.type && a.type != ElementType::Unknown && b.type != ElementType::Unknown) ||
           haveOtherShapes(a, b);
}

std::string operatorsOf(const Model& model, const std::vector<NodeId>& nodes) {
    std::map<std::string, int> counts;
    for (const NodeId id : nodes)
        ++counts[printable(model[id].op, 60)];
    return joined(counts, ", ", [](const auto& entry) {
        return entry.second == 1 ? entry.first : formatted("{} ×{}", entry.first, entry.second);
    });
}

/// The attributes of a node, with the defaults of the function that it calls.
struct NodeAttributes {
    const Model& model;
    const Node& node;
    std::vector<Attribute> defaults;

    Attribute operator[](const std::string& name) const {
        for (const auto* list : {&node.attributes, &defaults})
            if (const auto found = std::ranges::find(*list, name, &Attribute::name); found != list->end())
                return *found;
        return defaultOf(node, name);
    }

    std::string text(const std::string& name) const {
        const auto has = [&](const auto& list) { return std::ranges::contains(list, name, &Attribute::name); };
        return has(node.attributes) || has(defaults) ? (*this)[name].text() : "absent";
    }
};

std::vector<std::string> changesBetween(const NodeAttributes& x, const NodeAttributes& y) {
    std::set<std::string> names;
    for (const auto* list : {&x.node.attributes, &x.defaults, &y.node.attributes, &y.defaults})
        names.insert_range(*list | std::views::transform(&Attribute::name));
    std::vector<std::string> changes;
    for (const std::string& name : names) {
        const auto areEqual = [&]<typename T, typename U>(const T& p, const U& q) {
            if constexpr (!std::same_as<T, U>)
                return false;
            else if constexpr (std::same_as<T, TensorPtr>)
                return holdSameData(*p, *q);
            else if constexpr (std::same_as<T, Attribute::Reference>)
                return p.name == q.name;
            else if constexpr (std::same_as<T, Attribute::Opaque>)
                return contentsOf(x.model, x.node, name) == contentsOf(y.model, y.node, name);
            else if constexpr (std::same_as<T, std::vector<GraphId>>)
                return p.size() == q.size();
            else
                return p == q;
        };
        if (!std::visit(areEqual, x[name].value, y[name].value))
            changes.push_back(formatted("{} {} → {}", printable(name), x.text(name), y.text(name)));
    }
    return changes;
}

std::vector<std::string> defaultChanges(const Model& first, GraphId x, const Model& second, GraphId y) {
    const Node none;
    return changesBetween({first, none, defaultsOf(first, x)}, {second, none, defaultsOf(second, y)});
}

/// A union-find over the nodes of both models. Each set of unaligned nodes becomes one entry of the diff.
class DisjointSets {
public:
    explicit DisjointSets(std::size_t count) : parents_(count) { std::ranges::iota(parents_, 0); }

    std::size_t of(std::size_t index) {
        while (parents_[index] != index)
            index = parents_[index] = parents_[parents_[index]];
        return index;
    }

    void join(std::size_t a, std::size_t b) { parents_[of(a)] = of(b); }

private:
    std::vector<std::size_t> parents_;
};

class DifferenceFinder {
public:
    DifferenceFinder(const Model& first, const Model& second, const Alignment& alignment, const Progress& progress)
        : a_(first), b_(second), alignment_(alignment), progress_(progress),
          components_(first.nodeIdLimit() + second.nodeIdLimit()) {}

    std::vector<Entry> run() && {
        compareInterface("input", &Graph::inputs);
        compareInterface("output", &Graph::outputs);
        if (a_.requiredOpset() != b_.requiredOpset())
            noteInterface("opset", formatted("{} → {}", a_.requiredOpset(), b_.requiredOpset()));
        const auto interface = std::ssize(entries_);

        for (const NodeId x : a_.nodes())
            if (const NodeId y = alignment_.inSecond[x.index])
                comparePair(x, y);
        for (const auto& [graphA, graphB] : alignment_.graphs)
            compareGraphs(graphA, graphB);
        joinNeighbours();
        addComponents();
        // Entries are sorted by relative position in their model, so that added nodes fall in between the others.
        const auto placeOf = [this](const Entry& entry) {
            const bool inFirst = !entry.first.empty();
            if (!inFirst && entry.second.empty())
                return std::pair(0.0, 0U);
            const Node& node = inFirst ? a_[entry.first.back()] : b_[entry.second.back()];
            return std::pair(node.position / static_cast<double>((inFirst ? a_ : b_).nodeIdLimit() + 1),
                             node.graph.index);
        };
        std::ranges::stable_sort(entries_.begin() + interface, entries_.end(), {}, placeOf);
        return std::move(entries_);
    }

private:
    void noteInterface(std::string place, std::string text) {
        entries_.push_back({Entry::Kind::Interface, {}, {}, std::move(place), std::move(text)});
    }

    void compareInterface(std::string_view role, std::vector<ValueId> Graph::* list) {
        const auto areOpenAlike = [](const Dim& x, const Dim& y) { return x.value() == y.value(); };
        for (const auto& [x, y] : pairUp(a_, Model::mainGraph, b_, Model::mainGraph, list))
            if (!x || !y)
                noteInterface(printable((x ? a_[x] : b_[y]).name), formatted("{} {}", role, x ? "removed" : "added"));
            else if (const Facts& before = a_[x].facts, &after = b_[y].facts;
                     contradict(before, after) || (role == "input" && before.shape && after.shape &&
                                                   !std::ranges::equal(*before.shape, *after.shape, areOpenAlike)))
                noteInterface(printable(b_[y].name), formatted("{} {} → {}", role, before.text(), after.text()));
            else if (role == "input" && !a_[x].stored != !b_[y].stored)
                noteInterface(printable(b_[y].name), a_[x].stored ? "default removed" : "default added");
    }

    void compareGraphs(GraphId first, GraphId second) {
        const Graph& p = a_[first];
        const Graph& q = b_[second];
        if (p.kind == Graph::Kind::Function) {
            for (const std::string& change : defaultChanges(a_, first, b_, second))
                noteInterface(b_.label(second), "default " + change);
            if (p.opset != q.opset && a_.requiredOpset() == b_.requiredOpset())
                noteInterface(b_.label(second), formatted("opset {} → {}", p.opset, q.opset));
        }
        if (p.kind != Graph::Kind::Main && (p.inputs.size() != q.inputs.size() || p.outputs.size() != q.outputs.size()))
            noteInterface(b_.label(second),
                          formatted("{} and {} → {} and {}", counted(p.inputs.size(), "parameter"),
                                    counted(p.outputs.size(), "result"), q.inputs.size(), q.outputs.size()));
        for (const auto& [x, y] : pairUp(a_, first, b_, second, &Graph::outputs))
            if (!x || !y)
                continue;
            else if (!correspond(x, y) && !isExplained(x, y))
                noteInterface(printable(b_[y].name), "the output comes from another value");
            else if (const std::string change = dataChange(x, y, "output"); !change.empty())
                noteInterface(printable(b_[y].name), change);
    }

    /// How the data of two constants differs, or "".
    std::string dataChange(ValueId x, ValueId y, const std::string& role) const {
        const TensorPtr& p = a_[x].stored;
        const TensorPtr& q = b_[y].stored;
        if (p && q ? holdSameData(*p, *q, progress_) : sparseContentsOf(a_, x) == sparseContentsOf(b_, y))
            return "";
        const auto text = [](const TensorPtr& data) { return data ? nameOf(data->type) + " " + data->summary() : ""; };
        return !p || !q || text(p) == text(q) ? formatted("the values of {} differ", quote(b_[y].name))
                                              : formatted("{} {} → {}", role, text(p), text(q));
    }

    bool isUnpaired(const Model& model, NodeId id) const {
        return id && !isConstantData(model, id) &&
               !(&model == &a_ ? alignment_.inSecond : alignment_.inFirst)[id.index];
    }

    bool correspond(ValueId x, ValueId y) const {
        if (!x || !y)
            return !x && !y;
        if (a_[x].isStoredConstant() || b_[y].isStoredConstant())
            return a_[x].isStoredConstant() && b_[y].isStoredConstant();
        if (a_[x].kind == Value::Kind::Initializer && b_[y].kind == Value::Kind::Initializer)
            return true; // sparse ones
        if (!a_[x].producer || !b_[y].producer)
            return alignment_.inputs.contains(x) ? alignment_.inputs.at(x) == y : a_[x].name == b_[y].name;
        const auto place = [](const Model& model, ValueId id) {
            const auto& outputs = model.producerOf(id)->outputs;
            return std::ranges::find(outputs, id) - outputs.begin();
        };
        return alignment_.inSecond[a_[x].producer.index] == b_[y].producer && place(a_, x) == place(b_, y);
    }

    /// Whether a removed or added node produces `x` or `y`. If both are so produced, the two nodes join one entry.
    bool isExplained(ValueId x, ValueId y) {
        const bool isRemoved = x && isUnpaired(a_, a_[x].producer);
        const bool isAdded = y && isUnpaired(b_, b_[y].producer);
        if (isRemoved && isAdded)
            components_.join(a_[x].producer.index, a_.nodeIdLimit() + b_[y].producer.index);
        return isRemoved || isAdded;
    }

    void compareInputs(const Node& x, Node y, std::vector<std::string>& notes) {
        if ((x.is("Add") || x.is("Mul")) && y.inputs.size() == 2 && !correspond(x.input(0), y.input(0)) &&
            !correspond(x.input(1), y.input(1)) &&
            (correspond(x.input(0), y.input(1)) || correspond(x.input(1), y.input(0))))
            std::swap(y.inputs[0], y.inputs[1]);
        const auto text = [](const Model& model, ValueId id) { return id ? quote(model[id].name) : "omitted"; };
        for (std::size_t i = 0; i < std::max(x.inputs.size(), y.inputs.size()); ++i) {
            const ValueId p = x.input(i);
            const ValueId q = y.input(i);
            if (!correspond(p, q) && !isExplained(p, q))
                notes.push_back(formatted("input {} {} → {}", inputName(b_, y, i), text(a_, p), text(b_, q)));
            else if (const std::string change = p && q ? dataChange(p, q, "input " + inputName(b_, y, i)) : "";
                     !change.empty())
                notes.push_back(change);
        }
    }

    void comparePair(NodeId first, NodeId second) {
        const Node& x = a_[first];
        const Node& y = b_[second];
        std::vector<std::string> notes = attributeChanges(a_, x, b_, y);
        compareInputs(x, y, notes);
        if (x.outputs.size() != y.outputs.size())
            notes.push_back(formatted("{} → {}", counted(x.outputs.size(), "result"), y.outputs.size()));
        for (const auto [p, q] : std::views::zip(x.outputs, y.outputs))
            if (p && q && contradict(a_[p].facts, b_[q].facts))
                notes.push_back(formatted("result {} → {}", a_[p].facts.text(), b_[q].facts.text()));
        if (!notes.empty())
            entries_.push_back({Entry::Kind::Changed,
                                {first},
                                {second},
                                b_.label(second),
                                printable(y.op) + ": " + joined(notes, "; ")});
    }

    /// Joins removed and added nodes whose results have the same name, and returns those names. Where one replaced part
    /// follows another, only such a value tells where the first ends.
    std::set<std::string_view> joinAtSharedNames() {
        std::unordered_map<std::string_view, ValueId> named;
        for (const ValueId y : b_.values())
            if (isUnpaired(b_, b_[y].producer))
                named[b_[y].name] = y;
        std::set<std::string_view> shared;
        for (const ValueId x : a_.values())
            if (const auto found = named.find(a_[x].name); found != named.end() && isUnpaired(a_, a_[x].producer) &&
                                                           !contradict(a_[x].facts, b_[found->second].facts)) {
                components_.join(a_[x].producer.index, a_.nodeIdLimit() + b_[found->second].producer.index);
                shared.insert(found->first);
            }
        return shared;
    }

    /// Each model, with the offset of its node ids in the union-find.
    std::array<std::pair<const Model*, std::size_t>, 2> sides() const { return {{{&a_, 0}, {&b_, a_.nodeIdLimit()}}}; }

    void joinNeighbours() {
        const std::set<std::string_view> ends = joinAtSharedNames();
        // A value with many readers, such as a mask, would make one change of all layers.
        for (const auto& [model, offset] : sides())
            for (const NodeId id : model->nodes())
                for (const ValueId input : (*model)[id].inputs)
                    if (input && isUnpaired(*model, id) && isUnpaired(*model, (*model)[input].producer) &&
                        !model->hasMoreUsesThan(input, 4) && !ends.contains((*model)[input].name))
                        components_.join(offset + id.index, offset + (*model)[input].producer.index);
    }

    void addComponents() {
        std::map<std::size_t, Entry> components;
        for (const auto& [model, offset] : sides())
            for (const NodeId id : model->nodes())
                if (isUnpaired(*model, id)) {
                    Entry& entry = components[components_.of(offset + id.index)];
                    (model == &a_ ? entry.first : entry.second).push_back(id);
                }
        for (Entry& entry : components | std::views::values) {
            entry.kind = entry.first.empty() ? Entry::Kind::Added : Entry::Kind::Removed;
            if (!entry.first.empty() && !entry.second.empty())
                entry.kind = Entry::Kind::Replaced;
            entry.place = entry.first.empty() ? b_.label(entry.second.back()) : a_.label(entry.first.back());
            entry.text = operatorsOf(a_, entry.first) + (entry.kind == Entry::Kind::Replaced ? " → " : "") +
                         operatorsOf(b_, entry.second);
            entries_.push_back(std::move(entry));
        }
    }

    const Model a_;
    const Model b_;
    const Alignment& alignment_;
    const Progress& progress_;
    DisjointSets components_;
    std::vector<Entry> entries_;
};

} // namespace

Difference::Difference(const Model& first, const Model& second, const Progress& progress)
    : alignment(first, second), entries(DifferenceFinder(first, second, alignment, progress).run()) {}

std::string_view nameOf(Entry::Kind kind) {
    constexpr std::array names{"replaced", "removed", "added", "changed", "interface"};
    return names.at(static_cast<std::size_t>(kind));
}

bool holdSameData(const Tensor& a, const Tensor& b, const Progress& progress) {
    constexpr std::int64_t chunkSize = 1 << 20;
    if (&a == &b || a.type != b.type || a.dims != b.dims)
        return &a == &b;
    if (bitsOf(a.type) < 8)
        return a.bytes() == b.bytes();
    for (std::int64_t done = 0; done < a.byteCount(); done += chunkSize) {
        progress("Comparing weights", 0, 0);
        if (const auto length = std::min(chunkSize, a.byteCount() - done);
            a.bytes(done, length) != b.bytes(done, length))
            return false;
    }
    return true;
}

std::vector<std::string> attributeChanges(const Model& first, const Node& x, const Model& second, const Node& y) {
    const auto attributesOf = [](const Model& model, const Node& node) {
        const GraphId function = model.calledBy(node);
        return NodeAttributes{model, node, function ? defaultsOf(model, function) : std::vector<Attribute>()};
    };
    return changesBetween(attributesOf(first, x), attributesOf(second, y));
}

bool haveOtherShapes(const Facts& a, const Facts& b) {
    const auto agree = [](const Dim& x, const Dim& y) { return !x.value() || !y.value() || x == y; };
    return a.shape && b.shape && !std::ranges::equal(*a.shape, *b.shape, agree);
}

} // namespace fuselens
