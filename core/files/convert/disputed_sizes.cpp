#include "core/files/convert/disputed_sizes.h"

#include "core/files/convert/expansion.h"
#include "core/model/operators/formula.h"
#include "core/model/operators/shape_rules.h"
#include "core/model/proto/source_protos.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace fuselens {
namespace {

/// The kernel drops a last window that starts in the padding, and inference keeps it. Trimming the elements that only
/// this window covers removes the window for both.
std::optional<Definition> poolWithoutLastWindow(Formula& f, const std::vector<std::size_t>& axes) {
    const auto* kernel = f.node.find<Integers>("kernel_shape");
    auto pads = kernel ? explicitPadding(f.node, 2 * kernel->size()) : std::nullopt;
    if (!pads || f.node.integer("ceil_mode", 0) == 0)
        return {};
    Node step = f.copyOfNode();
    for (const std::size_t axis : axes) {
        const auto setting = [&](const char* name) {
            return f.node.find<Integers>(name) ? f.node.find<Integers>(name)->at(axis - 2) : 1;
        };
        const std::int64_t size = f.size(f.in(0), axis);
        const std::int64_t stride = setting("strides");
        const std::int64_t span = setting("dilations") * (kernel->at(axis - 2) - 1) + 1;
        std::int64_t& end = pads->at(axis - 2 + kernel->size());
        const std::int64_t room = size + pads->at(axis - 2) + end - span;
        if (stride < 1 || room < 0 || room % stride == 0 || (room % stride > end && f.node.output(1)))
            return {};
        end -= room % stride;
        if (end < 0)
            step.inputs[0] = f.slice(step.inputs[0], axis, 0, size + std::exchange(end, 0));
    }
    step = withAttribute(withAttribute(step, "auto_pad", {}), "pads", *pads);
    return f.giving(f.add(step, f.node.outputs.size()));
}

/// The kernel computes sizes in float32, where 10 · 0.7 is 7. So `axes` get explicit sizes, in a separate Resize.
std::optional<Definition> resizeToSizes(Formula& f, const std::vector<std::size_t>& axes) {
    const TensorPtr given = f.node.opset >= 11 && f.in(2) ? f.facts(f.in(2)).constant : nullptr;
    if (!given || given->count() == 0 || f.node.text("coordinate_transformation_mode", "") == "tf_crop_and_resize")
        return {};
    const std::int64_t rank = f.rank(f.in(0));
    const auto* listed = f.node.find<Integers>("axes");
    std::vector<double> scales(rank, 1);
    for (const auto [index, scale] : std::views::enumerate(given->numbers()))
        scales.at(shapes::axisIndex(listed ? listed->at(index) : index, rank)) = scale;
    std::map<std::size_t, std::int64_t> sizes;
    for (const std::size_t axis : axes)
        sizes[axis] = static_cast<std::int64_t>(static_cast<float>(f.size(f.in(0), axis)) *
                                                static_cast<float>(std::exchange(scales[axis], 1)));

    Node step = withAttribute(withAttribute(f.copyOfNode(), "axes", {}), "keep_aspect_ratio_policy", {});
    const ValueId none = f.node.opset < 13 ? f.constant(Tensor::of(ElementType::Float32, {0}, {})) : ValueId();
    ValueId x = f.in(0);
    if (std::ranges::count(scales, 1) < rank) {
        step.inputs = {x, none, f.constant(Tensor::of(ElementType::Float32, {rank}, scales))};
        x = f.add(step, 1).front();
    }
    std::vector<Formula::Term> all;
    for (std::int64_t axis = 0; axis < rank; ++axis)
        all.emplace_back(sizes.contains(axis) ? f.ints({sizes[axis]}) : f.length(x, axis));
    step.inputs = {x, none, none, f.vectorOf(all)};
    return f.giving(f.add(step, 1));
}

/// The axes whose input size is a number while our inference leaves the output size unknown.
std::vector<std::size_t> disputedAxesOf(const Model& model, const Node& node) {
    std::vector<std::size_t> axes;
    const auto& input = model[node.input(0)].facts.shape;
    const auto& result = model[node.output(0)].facts.shape;
    for (std::size_t axis = 0; input && result && axis < std::min(input->size(), result->size()); ++axis)
        if ((*input)[axis].value() && !(*result)[axis].value())
            axes.push_back(axis);
    return axes;
}

std::optional<Definition> undisputed(const Model& model, const Node& node) try {
    const std::vector<std::size_t> axes = disputedAxesOf(model, node);
    if (axes.empty())
        return {};
    Formula f(model, node);
    return node.is("Resize") ? resizeToSizes(f, axes) : poolWithoutLastWindow(f, axes);
} catch (const std::out_of_range&) {
    return {}; // a malformed node, which the checker reports
}

} // namespace

void settleDisputedSizes(Model& model, const Model& before) {
    // Each round fixes the input sizes of later nodes.
    constexpr int mostRounds = 64;
    Transaction transaction(model);
    const Model& now = transaction.model();
    for (int round = 0; round < mostRounds; ++round) {
        std::vector<std::pair<NodeId, Definition>> rewrites;
        for (const NodeId id : now.nodes())
            if (const Node& node = now[id]; (node.is("Resize") || (node.domain.empty() && node.op.ends_with("Pool"))) &&
                                            node.input(0) && node.output(0) && !node.hasReferences() &&
                                            before.has(id) &&
                                            disputedAxesOf(before, before[id]) != disputedAxesOf(now, node))
                if (auto definition = undisputed(now, node))
                    rewrites.emplace_back(id, std::move(*definition));
        if (rewrites.empty())
            break;
        for (const auto& [id, definition] : rewrites)
            expand(transaction, id, definition);
        transaction.reinferAllFacts();
        transaction.settle();
    }
    transaction.commit();
}

} // namespace fuselens
