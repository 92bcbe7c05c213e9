#include "core/files/opset_changes.h"

#include "core/model/operators/shape_rules.h"
#include "core/model/proto/protos.h"

#include <onnx/defs/schema.h>

#include <algorithm>

namespace fuselens {
namespace {

/// The conversion of one operator from an opset to a later one.
struct Raise {
    std::string_view op;
    int from = 0;
    int to = 0;

    bool crosses(std::string_view name, int version) const { return op == name && from < version && to >= version; }
};

bool isOldNearestResize(const Node& node, int opset) {
    const auto* mode = node.find<std::string>("mode");
    return Raise{node.op, node.opset, opset}.crosses("Resize", 11) && (!mode || *mode == "nearest");
}

/// The `nearest_mode` that reproduces Resize-10, which rounds down on axes that grow and up on axes that shrink. Later
/// versions round all axes the same way, so this is "" if the scales are mixed or unknown.
std::string roundingOfResize(const Model& model, const Node& node) {
    const TensorPtr scales = node.input(1) ? model[node.input(1)].facts.constant : nullptr;
    if (!scales || !scales->isReadable() || scales->count() == 0)
        return "";
    const auto [least, most] = std::ranges::minmax(scales->numbers());
    if (least >= 1)
        return "floor";
    return most <= 1 ? "ceil" : "";
}

/// Whether ONNX Runtime's two AveragePool kernels give the same result for this node. The kernel from opset 19 on does
/// not count the part of a window beyond the padding, and takes the end padding of axis i from pads[2i + 1].
bool poolKernelsAgree(const Node& node, const Facts& input) {
    const auto* kernel = node.find<Integers>("kernel_shape");
    if (!kernel || node.hasReferences())
        return false;
    const std::size_t rank = kernel->size();
    const auto listOf = [&](std::string_view name, std::size_t length, std::int64_t absent) {
        Integers list = node.find<Integers>(name) ? *node.find<Integers>(name) : Integers();
        list.resize(length, absent);
        return list;
    };
    const Integers strides = listOf("strides", rank, 1);
    const Integers pads = listOf("pads", 2 * rank, 0);
    const bool countsPadding = node.integer("count_include_pad", 0) != 0;
    if (const auto* mode = node.find<std::string>("auto_pad"); mode && mode->starts_with("SAME"))
        return !countsPadding && std::ranges::equal(strides, *kernel, std::less_equal());
    const auto fitsExactly = [&](std::size_t axis) {
        const auto size = input.rank() == rank + 2 ? (*input.shape)[axis + 2].value() : std::nullopt;
        return strides[axis] <= 1 ||
               (size && (*size + pads[axis] + pads[axis + rank] - (*kernel)[axis]) % strides[axis] == 0);
    };
    return !countsPadding || std::ranges::all_of(std::views::iota(0UZ, rank), [&](std::size_t axis) {
        return pads[2 * axis + 1] >= pads[axis + rank] && (node.integer("ceil_mode", 0) == 0 || fitsExactly(axis));
    });
}

/// Whether a node of this operator means the same at both opsets, whatever its attributes are.
bool meansTheSame(const Raise& raise) {
    const auto* before = schemaOf(std::string(raise.op), raise.from);
    const auto* after = schemaOf(std::string(raise.op), raise.to);
    const auto isKept = [&](const std::string& name) { return after->attributes().contains(name); };
    constexpr auto changes = std::to_array<std::pair<std::string_view, int>>({{"AveragePool", 19},
                                                                              {"GridSample", 20},
                                                                              {"Hardmax", 13},
                                                                              {"LogSoftmax", 13},
                                                                              {"Resize", 11},
                                                                              {"RoiAlign", 16},
                                                                              {"Scatter", 11},
                                                                              {"Softmax", 13},
                                                                              {"Split", 18},
                                                                              {"Upsample", 10}});
    return before == after ||
           (before && after && std::ranges::all_of(before->attributes() | std::views::keys, isKept) &&
            std::ranges::none_of(changes, [&](auto change) { return raise.crosses(change.first, change.second); }));
}

/// Why the converter would produce no node, or a valid one that computes something else, or "".
std::string_view changeThatConverterMisses(const Model& model, const Node& node, int opset) {
    const Raise raise{node.op, node.opset, opset};
    const Facts input = node.input(0) ? model[node.input(0)].facts : Facts();
    const auto isRead = [&](ValueId id) { return id && model.isRead(id); };
    const bool hasReadExtraOutput = std::ranges::any_of(node.outputs | std::views::drop(1), isRead);
    if (raise.crosses("AveragePool", 19) && (!poolKernelsAgree(node, input) || mayDivideByWholeWindow(model, node)))
        return "ONNX Runtime averages its windows at the edge in another way there";
    if (raise.crosses("Dropout", 12) && hasReadExtraOutput)
        return "its mask is read, and is another there";
    if (raise.crosses("Hardmax", 13) && node.integer("axis", 1) != -1 && node.integer("axis", 1) + 1 != input.rank())
        return "it works on just one axis there";
    if ((raise.crosses("Clip", 11) || raise.crosses("Pad", 11)) && input.type != ElementType::Float32)
        return "its attributes would become inputs of the wrong type";
    if (isOldNearestResize(node, opset) && roundingOfResize(model, node).empty())
        return "it rounds the same way on all axes there";
    if ((raise.crosses("BatchNormalization", 14) && node.outputs.size() > 1) ||
        raise.crosses("GroupNormalization", 21) || raise.crosses("Scan", 9))
        return "it has other inputs or outputs there";
    return "";
}

} // namespace

bool mayDivideByWholeWindow(const Model& model, const Node& pool) {
    const auto* kernel = pool.find<Integers>("kernel_shape");
    const auto pads = kernel ? explicitPadding(pool, 2 * kernel->size()) : std::nullopt;
    if (!pads || !pool.input(0) || pool.integer("count_include_pad", 0) == 0 || pool.integer("ceil_mode", 0) != 0)
        return false;
    const Facts& input = model[pool.input(0)].facts;
    const auto* strides = pool.find<Integers>("strides");
    return std::ranges::any_of(std::views::iota(0UZ, kernel->size()), [&](std::size_t axis) {
        const Dim size = input.rank() == kernel->size() + 2 ? (*input.shape)[axis + 2] : Dim::unknownSize();
        // With a stride of 1, a window that does not fit gives no result.
        return strides && axis < strides->size() && (*strides)[axis] > 1 &&
               !size.withLowerBound(1).isAtLeast((*kernel)[axis] - (*pads)[axis] - (*pads)[axis + kernel->size()]);
    });
}

bool hasOtherVersionAt(const Node& node, int opset) {
    // ONNX Runtime also accepts the last two at opsets from before they were introduced, with the same meaning.
    return node.domain.empty() && !node.is("Constant") && !node.is("LayerNormalization") &&
           !node.is("ThresholdedRelu") && schemaOf(node.op, node.opset) != schemaOf(node.op, opset);
}

std::string obstacleToConversion(const Model& model, const Node& node, int opset) {
    // The standard reads a function by its own opset, and ONNX Runtime by the model's.
    if (const int outer = model[Model::mainGraph].opset;
        node.source && outer > 0 && !meansTheSame({node.op, std::min(outer, node.opset), std::max(outer, node.opset)}))
        return formatted("it means one thing in its function's opset {} and another in the model's", node.opset);
    if (node.hasReferences() && !meansTheSame({node.op, node.opset, opset}))
        return "its attributes change there, and come from the caller of its function";
    return std::string(changeThatConverterMisses(model, node, opset));
}

void correctConvertedNode(onnx::NodeProto& node, std::string_view original, int from, int to) {
    const auto ensure = [&](const Attribute& attribute) {
        if (!std::ranges::contains(node.attribute(), attribute.name, &onnx::AttributeProto::name))
            *node.add_attribute() = attributeProto(attribute);
    };
    const Raise raise{node.op_type(), from, to};
    if (raise.crosses("Resize", 11)) {
        ensure({"coordinate_transformation_mode", "asymmetric"});
        ensure({"nearest_mode", "floor"});
    }
    if (raise.crosses("MeanVarianceNormalization", 13)) // the checker no longer knows the default
        ensure({"axes", Integers{0, 2, 3}});
    if (original.ends_with("oftmax") && raise.crosses("Reshape", 14)) // back to a shape that may have a 0
        ensure({"allowzero", std::int64_t{1}});
}

std::string ownConversionOf(const Model& model, const Node& node, int opset) {
    if (!isOldNearestResize(node, opset))
        return "";
    return formatted(
        R"(out0 = Resize <coordinate_transformation_mode = "asymmetric", nearest_mode = "{}"> (in0, "", in1))",
        roundingOfResize(model, node));
}

} // namespace fuselens
