// int4: the weights of products and tables become 4-bit codes in blocks, each with a scale. The operators are ONNX
// Runtime's own.
#include "core/shrink/forms/integer_precision.h"

namespace fuselens {
namespace {

/// The block size. A table packs two zero points in a byte, and OpenVINO rejects a row with an odd number of blocks.
std::int64_t blockOf(const Matrix& weights, const Node& node) {
    return node.is("Gather") && weights.width() % (2 * int4Block) != 0 ? int4Block / 2 : int4Block;
}

Node fourBitNode(const char* op, std::vector<ValueId> inputs, std::vector<Attribute> attributes, int opset) {
    attributes.emplace_back("bits", 4);
    return {.op = op,
            .domain = std::string(microsoftDomain),
            .inputs = std::move(inputs),
            .attributes = std::move(attributes),
            .opset = opset};
}

class Int4Quantizer : public WeightQuantizer {
public:
    using WeightQuantizer::WeightQuantizer;

protected:
    std::vector<ValueId> store(const Matrix& weights, const Node& node) override {
        const auto [codes, scales] = asInt4(isProduct(node) ? weights.transposed() : weights, blockOf(weights, node));
        if (isProduct(node))
            return {constant(node.input(1), "_codes", codes), constant(node.input(1), "_scales", scales)};
        // Without zero points, CUDA takes them to be 0 and the CPU 8. There are two in a byte.
        const Integers dims{weights.rows(), scales->dims.back() / 2};
        const auto zeros = std::make_shared<Tensor>(ElementType::UInt8, dims, std::string(dims[0] * dims[1], '\x88'));
        const ValueId table = node.input(0);
        return {constant(table, "_codes", codes->reshaped({weights.rows(), codes->count() / weights.rows()})),
                constant(table, "_scales", scales), constant(table, "_zeros", zeros)};
    }

    ValueId lookUp(Formula& f, const Node& gather, const std::vector<ValueId>& extras) const override {
        const std::vector<Attribute> attributes{
            {"gather_axis", 0}, {"quantize_axis", 1}, {"block_size", blockOf(*weightsOf(model, gather), gather)}};
        const std::vector inputs{extras[0], f.in(1), extras[1], extras[2]};
        return f.add(fourBitNode("GatherBlockQuantized", inputs, attributes, f.node.opset), 1).front();
    }

    ValueId multiply(Formula& f, const Node& product, const std::vector<ValueId>& extras) const override {
        const Matrix weights = *weightsOf(model, product);
        // At this level of accuracy the kernel multiplies in int8, which is what makes it fast.
        const std::vector<Attribute> attributes{
            {"K", weights.rows()}, {"N", weights.width()}, {"accuracy_level", 4}, {"block_size", int4Block}};
        return f.add(fourBitNode("MatMulNBits", {f.in(0), extras[0], extras[1]}, attributes, product.opset), 1).front();
    }
};

class Int4Precision : public IntegerPrecision {
public:
    Int4Precision() : IntegerPrecision({.name = "int4", .bits = 4, .kernel = fourBitNode("MatMulNBits", {}, {}, 13)}) {}

private:
    bool takes(const Model& /*model*/, const Node& node, const Matrix& weights,
               const Ranges& /*ranges*/) const override {
        return isProduct(node) || (node.is("Gather") && weights.width() % int4Block == 0);
    }

    std::int64_t bytesOfRow(std::int64_t width) const override {
        return (width + int4Block - 1) / int4Block * (int4Block / 2 + 4);
    }

    void rewrite(Transaction& transaction, const Quantization& how) const override {
        for (Int4Quantizer quantizer(transaction, how); const NodeId id : how.nodes)
            quantizer.quantize(id);
    }
};

const BuiltIn<const Precision*> int4Precision(Precision::instance<Int4Precision>);

} // namespace
} // namespace fuselens
