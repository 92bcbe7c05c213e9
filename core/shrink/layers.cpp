#include "core/shrink/layers.h"

#include "core/model/graph/order.h"

#include <algorithm>
#include <set>
#include <span>

namespace fuselens {
namespace {

using Role = Layer::Role;

/// How a node reads the weights that it sees.
struct WeightUse {
    Role role = Role::Other;
    /// The first axis that makes up a row, and one past the last.
    std::array<std::size_t, 2> rowAxes{};
};

/// The axis of an Einsum's operand that is summed over, or else the last.
std::size_t summedAxisOf(const Node& einsum, std::uint32_t input, std::size_t rank) {
    std::string equation = einsum.text("equation", "");
    std::erase(equation, ' ');
    const std::size_t arrow = std::min(equation.find("->"), equation.size());
    const auto terms = equation.substr(0, arrow) | std::views::split(',') | std::ranges::to<std::vector<std::string>>();
    for (std::size_t axis = 0; input < terms.size() && terms[input].size() == rank && axis < rank; ++axis)
        if (arrow < equation.size() && !equation.substr(arrow).contains(terms[input][axis]))
            return axis;
    return rank - 1;
}

WeightUse weightUseOf(const Node& node, std::uint32_t input, std::size_t rank) {
    const auto along = [](Role role, std::size_t axis) { return WeightUse{role, {axis, axis + 1}}; };
    if (node.op.ends_with("Conv"))
        return {node.is("Conv") ? Role::Convolution : Role::Other, {1, rank}};
    if (node.is("ConvTranspose"))
        return along(Role::Other, 0);
    if (node.is("Gather"))
        return along(rank == 2 && node.integer("axis", 0) == 0 ? Role::Table : Role::Other, rank - 1);
    if (node.is("Einsum"))
        return along(Role::Other, summedAxisOf(node, input, rank));
    if (!node.op.ends_with("MatMul") && !node.op.ends_with("Gemm") && node.op != "Attention")
        return along(Role::Other, rank - 1);
    const bool isOnRight = input == 1;
    const bool isTransposed = node.integer(isOnRight ? "transB" : "transA", 0) != 0;
    const bool isProduct = node.domain.empty() && isOnRight && rank == 2 && node.integer("transA", 0) == 0;
    return along(isProduct ? Role::Product : Role::Other, rank - (isOnRight == isTransposed ? 1 : 2));
}

/// A vector counts only if it is long, since a Reshape may make a matrix of it.
bool isMatrixOfWeights(const Value& value) {
    const Integers dims = value.stored ? value.stored->dims : Integers();
    return std::ranges::count_if(dims, [](std::int64_t size) { return size > 1; }) > 1 ||
           (!dims.empty() && value.stored->count() >= fewestWeights);
}

/// Follows one stored tensor to the nodes that use it.
class LayerTracer {
public:
    LayerTracer(const Model& model, ValueId weights) : model_(model), layer{weights, model[weights].stored} {
        for (std::vector<View> open{{weights}}; !open.empty();) {
            const View view = open.back();
            open.pop_back();
            if (model[view.value].outputCount > 0)
                obstacle = "its weights are also an output";
            for (const Use use : model.usesOf(view.value))
                if (const auto further = viewThrough(use, view))
                    open.push_back(*further);
                else
                    addReader(use, view);
        }
    }

private:
    struct View {
        ValueId value;
        bool isTransposed = false;
    };

    std::optional<View> viewThrough(Use use, View view) const {
        const Node& node = model_[use.node];
        if (use.input != 0 || !node.output(0) || !model_[node.output(0)].facts.sizes() ||
            !isFloating(model_[node.output(0)].facts.type))
            return {};
        if (node.is("Identity") || node.is("Cast") ||
            (model_.operatorOf(node).has(trait::keepsOrder) && !view.isTransposed))
            return View{node.output(0), view.isTransposed};
        const auto* order = node.find<Integers>("perm");
        if (node.is("Transpose") && model_[view.value].facts.rank() == 2 && (!order || *order == Integers{1, 0}))
            return View{node.output(0), !view.isTransposed};
        return {};
    }

    void addReader(Use use, View view) {
        const Node& node = model_[use.node];
        Integers dims = model_[view.value].facts.sizes().value_or(layer.stored->dims);
        if (!std::ranges::contains(weightInputsOf(node), use.input) || dims.size() < 2 || !node.output(0)) {
            otherReaders.push_back(use.node);
            return;
        }
        const auto [role, axes] = weightUseOf(node, use.input, dims.size());
        const auto productOf = [&](std::size_t first, std::size_t end) {
            return std::ranges::fold_left(std::span(dims).subspan(first, end - first), 1Z, std::multiplies());
        };
        std::array layout{productOf(0, axes[0]), productOf(axes[0], axes[1]), productOf(axes[1], dims.size())};
        if (view.isTransposed)
            std::swap(layout[0], layout[2]);
        if (layer.readers.empty())
            std::tie(layer.outer, layer.width, layer.inner) = layout;
        const bool agrees = layout == std::array{layer.outer, layer.width, layer.inner};
        layer.readers.emplace_back(use.node, agrees ? role : Role::Other);
    }

    const Model& model_;

public:
    Layer layer;
    /// The nodes that read the tensor, and not as weights.
    std::vector<NodeId> otherReaders;
    std::string obstacle;
};

/// Why a tensor that some node reads as weights cannot take another form, or "".
std::string obstacleToLowering(const Model& model, const LayerTracer& traced) {
    const Value& value = model[traced.layer.weights];
    if (!value.isStoredConstant())
        return "its weights are also an input, which a caller may give; freeze the initializers first";
    if (value.stored->type != ElementType::Float32 && value.stored->type != ElementType::Float16)
        return formatted("its weights are {}, and only float32 and float16 shrink", nameOf(value.stored->type));
    if (!value.stored->isReadable())
        return "the file of its weights is missing";
    if (value.stored->count() < fewestWeights)
        return formatted("it has fewer than {} weights", fewestWeights);
    if (!traced.otherReaders.empty())
        return formatted("{} reads its weights as they are, so the file would hold them twice",
                         quote(model.label(traced.otherReaders.front())));
    return traced.obstacle;
}

} // namespace

std::vector<NodeId> Layer::nodes() const {
    return {std::from_range, readers | std::views::transform(&Reader::node)};
}

std::vector<NodeId> Layer::nodes(Role role) const {
    const auto hasRole = [role](const Reader& reader) { return reader.role == role; };
    return {std::from_range, readers | std::views::filter(hasRole) | std::views::transform(&Reader::node)};
}

bool Layer::hasOnly(std::initializer_list<Role> roles) const {
    return std::ranges::all_of(readers, [&](const Reader& one) { return std::ranges::contains(roles, one.role); });
}

std::optional<Layer::Reader> Layer::observedReader(const Model& model) const {
    std::vector<Reader> others = readers;
    std::erase_if(others, [](const Reader& reader) { return reader.role == Role::Table; });
    if (others.size() != 1 || others[0].role == Role::Other || model[others[0].node].graph != Model::mainGraph)
        return {};
    return others[0];
}

std::vector<std::uint32_t> weightInputsOf(const Node& node) {
    static const std::map<std::string, std::vector<std::uint32_t>> inputs{
        {"Conv", {1}},
        {"ConvTranspose", {1}},
        {"Einsum", {0, 1, 2}},
        {"GRU", {1, 2}},
        {"Gather", {0}},
        {"Gemm", {0, 1}},
        {"LSTM", {1, 2}},
        {"MatMul", {0, 1}},
        {"RNN", {1, 2}},
        {"com.microsoft.Attention", {1}},
        {"com.microsoft.EmbedLayerNormalization", {2, 3, 4}},
        {"com.microsoft.FusedConv", {1}},
        {"com.microsoft.FusedGemm", {0, 1}},
        {"com.microsoft.FusedMatMul", {0, 1}},
        {"com.microsoft.MoE", {2, 4, 6}},
    };
    const auto found = inputs.find(node.fullOp());
    return found == inputs.end() ? std::vector<std::uint32_t>() : found->second;
}

std::array<ValueId, 2> calibratedValuesOf(const Model& model, const Node& node) {
    const ValueId result = node.output(0);
    const auto use = model.soleUseOf(result);
    const bool isClipped = use && (model[use->node].is("Relu") || model[use->node].is("Clip"));
    return {node.input(0), isClipped ? model[use->node].output(0) : result};
}

std::vector<NodeId> nodesWithBodies(const Model& model) {
    const Order order(model);
    std::vector<NodeId> nodes;
    for (std::vector open(std::from_range, order.nodesOf(Model::mainGraph) | std::views::reverse); !open.empty();) {
        const NodeId id = nodes.emplace_back(open.back());
        open.pop_back();
        for (const GraphId body : model[id].bodies())
            open.append_range(order.nodesOf(body) | std::views::reverse);
    }
    return nodes;
}

std::vector<Layer> layersOf(const Model& model, std::vector<KeptNode>& kept) {
    std::vector<std::size_t> places(model.nodeIdLimit());
    for (const auto [place, id] : std::views::enumerate(nodesWithBodies(model)))
        places[id.index] = place;
    std::vector<Layer> layers;
    for (const ValueId id : model.values()) {
        const Value& value = model[id];
        if (!isMatrixOfWeights(value) || !isFloating(value.stored->type) ||
            model.rootOf(value.graph) != Model::mainGraph)
            continue;
        LayerTracer traced(model, id);
        std::vector<Layer::Reader>& readers = traced.layer.readers;
        std::ranges::sort(readers, {}, [&](const Layer::Reader& reader) { return places[reader.node.index]; });
        if (readers.empty()) {
            if (!traced.otherReaders.empty() && value.stored->count() >= 16 * fewestWeights &&
                value.stored->count() > std::ranges::max(value.stored->dims))
                kept.emplace_back(traced.otherReaders.front(),
                                  formatted("{} holds no weights of a layer", quote(value.name)));
        } else if (const std::string obstacle = obstacleToLowering(model, traced); obstacle.empty()) {
            layers.push_back(std::move(traced.layer));
        } else {
            for (const Layer::Reader& reader : readers)
                kept.emplace_back(reader.node, obstacle);
        }
    }
    std::ranges::stable_sort(layers, {}, [&](const Layer& layer) { return places[layer.readers.front().node.index]; });
    return layers;
}

std::vector<NodeId> callsWithWeights(const Model& model) {
    const auto holdsWeights = [&](ValueId id) {
        return id && model[id].stored && model[id].stored->dims.size() > 1 &&
               model[id].stored->count() >= fewestWeights;
    };
    const bool hasOwn = std::ranges::any_of(model.values(), [&](ValueId id) {
        return holdsWeights(id) && model.rootOf(model[id].graph) != Model::mainGraph;
    });
    std::vector<NodeId> calls = nodesWithBodies(model);
    std::erase_if(calls, [&](NodeId id) {
        return !model.calledBy(model[id]) || model[id].definition ||
               (!hasOwn && std::ranges::none_of(model[id].inputs, holdsWeights));
    });
    return calls;
}

} // namespace fuselens
