#include "core/shrink/forms/layer_writer.h"

#include "core/files/convert/expansion.h"
#include "core/fuse/registry.h"
#include "core/model/transaction/names.h"
#include "core/shrink/rounding/halves.h"

#include <algorithm>
#include <numeric>

namespace fuselens {

ValueId LayerWriter::constant(const char* ending, const TensorPtr& data) const {
    return transaction.addConstant(freeName(model, model[layer.weights].name + ending), data);
}

ValueId LayerWriter::add(Node node, const char* ending) const {
    return addNamedNode(transaction, std::move(node), model[layer.weights].name + ending, model[layer.weights].graph);
}

TensorPtr LayerWriter::blocksOfCodes(std::int64_t partner) const {
    const Grid grid = rounded.grid;
    const Integers dims{layer.rows(), grid.blocksIn(layer.width), grid.block * grid.bits / 8};
    return Tensor::computed(ElementType::UInt8, dims, {}, [=, codes = rounded.codes, width = layer.width] {
        const std::string all = codes->bytes();
        std::string packed;
        packed.reserve(*elementCount(dims));
        for (std::int64_t row = 0; row < dims[0]; ++row) {
            std::string own = all.substr(row * width, width);
            own.resize(dims[1] * grid.block);
            if (grid.bits == 8)
                packed += own;
            for (std::size_t first = 0; grid.bits == 4 && first < own.size(); first += 2 * partner)
                for (std::size_t index = first; index < first + partner; ++index)
                    packed += static_cast<char>(own[index] | own[index + partner] << 4);
        }
        return packed;
    });
}

TensorPtr LayerWriter::signedCodes(bool isTransposed) const {
    const TensorPtr codes = isTransposed ? transposedMatrix(rounded.codes) : rounded.codes;
    return Tensor::computed(ElementType::Int8, codes->dims, {}, [codes, middle = rounded.grid.middle()] {
        std::string bytes = codes->bytes();
        for (char& code : bytes)
            code = static_cast<char>(code - middle);
        return bytes;
    });
}

TensorPtr LayerWriter::scales() const {
    if (!hasHalfScales_ || rounded.grid.block == 0)
        return rounded.scales;
    // Below 2⁻¹⁴, float16 keeps fewer digits.
    const std::vector<float> all = floatsOf(*rounded.scales);
    const bool fits = std::ranges::max(all) <= largestHalf &&
                      std::reduce(all.begin(), all.end(), 0.0) >= 0x1p-15 * static_cast<double>(all.size());
    return fits ? asFloat16(rounded.scales) : rounded.scales;
}

void LayerWriter::replace(NodeId id, const std::vector<ValueId>& parts, const Emit& emit) const {
    Node reading = model[id];
    const std::size_t own = reading.inputs.size();
    reading.inputs.append_range(parts);
    Formula f(model, reading);
    std::vector<ValueId> places;
    for (std::size_t index = own; index < reading.inputs.size(); ++index)
        places.push_back(f.in(index));
    const ValueId result = emit(f, places);
    expand(transaction, id, f.giving({result}), parts);
}

void LayerWriter::replaceProduct(NodeId id, const std::vector<ValueId>& parts, const Emit& emit) const {
    const Node node = model[id];
    replace(id, parts, [&](Formula& f, const std::vector<ValueId>& places) {
        const auto times = [&](ValueId x, const char* factor) {
            return x && node.real(factor, 1) != 1 ? f("Mul", {x, node.real(factor, 1)}) : x;
        };
        const ValueId product = f.cast(emit(f, places), f.facts(f.in(1)).type);
        return f.plus(times(product, "alpha"), node.input(2) ? times(f.in(2), "beta") : ValueId());
    });
}

void LayerWriter::replaceProducts(const std::vector<ValueId>& parts, const Emit& emit) const {
    for (const NodeId id : layer.nodes(Layer::Role::Product))
        replaceProduct(id, parts, emit);
}

void LayerWriter::replaceLookUps(const std::vector<ValueId>& parts, const Emit& emit) const {
    for (const NodeId id : layer.nodes(Layer::Role::Table))
        replace(id, parts, [&](Formula& f, const std::vector<ValueId>& places) {
            ValueId rows = emit(f, places);
            // A table that a product shares is stored for that product's smoothed input.
            if (const ElementType type = f.facts(rows).type; !rounded.gains.empty())
                rows = f("Mul", {rows, f.constant(Tensor::of(type, {layer.width}, {std::from_range, rounded.gains}))});
            return f.cast(rows, f.facts(f.in(0)).type);
        });
}

void LayerWriter::redirectWeightsTo(ValueId value) const {
    for (const Use use : std::vector(model.usesOf(layer.weights)))
        if (use.node != model[value].producer)
            transaction.setInput(use, value);
}

void LayerWriter::replaceWeights(const std::vector<ValueId>& parts, const Emit& emit) const {
    const ValueId restored = add({.op = "Identity", .inputs = {layer.weights}}, "_restored");
    redirectWeightsTo(restored);
    replace(model[restored].producer, parts, [&](Formula& f, const std::vector<ValueId>& places) {
        ValueId weights = emit(f, places);
        if (layer.inner > 1 && layer.outer > 1)
            weights = f.transpose(f.reshape(weights, {layer.outer, layer.inner, layer.width}), {0, 2, 1});
        else if (layer.inner > 1)
            weights = f.transpose(weights, {1, 0});
        if (f.facts(weights).sizes() != layer.stored->dims)
            weights = f.reshape(weights, layer.stored->dims);
        return f.cast(weights, layer.stored->type);
    });
}

ValueId LayerWriter::restoreRows(Formula& f, const std::vector<ValueId>& parts) const {
    const Grid& grid = rounded.grid;
    const std::int64_t lastAxis = f.rank(parts[0]) - 1;
    const auto byBlock = [&](ValueId part) {
        const ValueId floats = f.cast(part, ElementType::Float32);
        return grid.block > 0 ? f.unsqueeze(floats, {lastAxis}) : floats;
    };
    ValueId codes = f.cast(parts[0], ElementType::Float32);
    if (grid.bits == 4) {
        const ValueId high = f("Floor", {f("Mul", {codes, 1.0 / 16})});
        codes = f.concat({f("Sub", {codes, f("Mul", {high, 16.0})}), high}, lastAxis);
    }
    if (grid.hasZeroPoints)
        codes = f("Sub", {codes, byBlock(parts[2])});
    else if (f.facts(parts[0]).type == ElementType::UInt8)
        codes = f("Sub", {codes, static_cast<double>(grid.middle())});
    const ValueId weights = f("Mul", {codes, byBlock(parts[1])});
    if (grid.block == 0)
        return weights;
    Integers shape(lastAxis); // a 0 keeps the size
    shape.back() = grid.blocksIn(layer.width) * grid.block;
    const ValueId rows = f.reshape(weights, shape);
    return shape.back() == layer.width ? rows : f.slice(rows, lastAxis - 1, 0, layer.width);
}

LayerWriter::Emit LayerWriter::gatherAndRestore() const {
    return [this](Formula& f, std::vector<ValueId> parts) {
        for (ValueId& part : parts)
            part = f("Gather", {part, f.in(1)});
        return restoreRows(f, parts);
    };
}

TensorPtr transposedMatrix(const TensorPtr& matrix) {
    return Tensor::computed(matrix->type, {matrix->dims[1], matrix->dims[0]}, {}, [matrix] {
        constexpr std::int64_t together = 64; // rows, so that what is read stays in the cache
        const std::string from = matrix->bytes();
        const std::int64_t size = bitsOf(matrix->type) / 8;
        const std::int64_t rows = matrix->dims[0];
        const std::int64_t columns = matrix->dims[1];
        std::string to(from.size(), '\0');
        for (std::int64_t first = 0; first < rows; first += together)
            for (std::int64_t byte = 0; byte < columns * size; ++byte) {
                char* const out = &to[byte / size * rows * size + byte % size];
                for (std::int64_t row = first; row < std::min(first + together, rows); ++row)
                    out[row * size] = from[row * columns * size + byte];
            }
        return to;
    });
}

TensorPtr packedInPairs(const TensorPtr& matrix) {
    const std::int64_t width = matrix->dims[1];
    return Tensor::computed(ElementType::UInt8, {matrix->dims[0], (width + 1) / 2}, {}, [matrix, width] {
        const std::string all = matrix->bytes();
        std::string packed;
        for (std::int64_t first = 0; first < std::ssize(all); first += width)
            for (std::int64_t index = first; index < first + width; index += 2)
                packed += static_cast<char>((all[index] & 15) | (index + 1 < first + width ? all[index + 1] << 4 : 0));
        return packed;
    });
}

Node castOf(ValueId value, ElementType type) {
    return {.op = "Cast", .inputs = {value}, .attributes = {{"to", static_cast<std::int64_t>(type)}}};
}

Node conversionNode(const Model& model, const char* op, std::vector<ValueId> inputs,
                    std::vector<Attribute> attributes) {
    Node node{.op = op,
              .inputs = std::move(inputs),
              .attributes = std::move(attributes),
              .opset = std::max(13, model.requiredOpset())};
    if (Registry::builtIn()->target(Target::cpu)->lackOf(model.operatorOf(node), node, {}))
        node.domain = microsoftDomain;
    else
        node.opset = 13;
    return node;
}

ValueId addNamedNode(Transaction& transaction, Node node, const std::string& name, GraphId graph) {
    node.graph = graph;
    return transaction.model()[transaction.addNode(std::move(node), {freeName(transaction.model(), name)})].output(0);
}

} // namespace fuselens
