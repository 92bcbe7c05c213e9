#include "core/fuse/match/sequences.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace fuselens {
namespace {

/// Does what a SequenceInsert does. Returns false unless its position is a constant within the sequence.
bool insertElement(const Model& model, const Node& insert, std::vector<ValueId>& elements) {
    const auto length = static_cast<double>(elements.size());
    const double position = insert.input(2) ? model[insert.input(2)].facts.number().value_or(INFINITY) : length;
    if (std::abs(position) > length)
        return false;
    elements.insert((position < 0 ? elements.end() : elements.begin()) + static_cast<std::ptrdiff_t>(position),
                    insert.input(1));
    return true;
}

} // namespace

std::optional<KnownSequence> KnownSequence::of(const Model& model, ValueId sequence) {
    constexpr std::size_t longest = 256;
    const auto insertsInto = [](const Node& node) {
        return node.is("SequenceInsert") && node.input(1) ? node.input(0) : ValueId();
    };
    KnownSequence known;
    for (const ValueId id : chainBehind(model, sequence, longest, insertsInto) | std::views::reverse) {
        const Node* node = model.producerOf(id);
        if (!node || node->hasReferences() || node->graph != model[sequence].graph || known.split_)
            return {};
        const bool isFirst = known.nodes_.empty();
        if (isFirst && (node->is("SequenceConstruct") || node->is("SequenceEmpty")))
            known.elements_ = node->inputs;
        else if (isFirst && node->is("SplitToSequence") && node->input(0))
            known.split_ = node;
        else if (isFirst || !insertElement(model, *node, known.elements_))
            return {};
        known.nodes_.push_back(model[id].producer);
    }
    if (!known.split_) {
        known.length_ = std::ssize(known.elements_);
        return known;
    }

    const Shape shape = model[known.split_->input(0)].facts.shape.value_or(Shape());
    const std::int64_t axis = known.split_->integer("axis", 0);
    known.axis_ = axis < 0 ? axis + shape.size() : axis;
    const Facts sizes =
        known.split_->input(1) ? model[known.split_->input(1)].facts : Facts::of(Tensor::of({1})->reshaped({}));
    known.sizes_ = sizes.integers().value_or(Integers());
    const auto isPlain = [](std::int64_t size) { return size > 0 && size < INT32_MAX; };
    // ONNX Runtime drops the axis also beside a split of 1, where the specification keeps it.
    const bool isDisputed = known.split_->input(1) && known.split_->integer("keepdims", 1) == 0;
    if (known.axis_ >= shape.size() || known.sizes_.empty() || !std::ranges::all_of(known.sizes_, isPlain) ||
        isDisputed)
        return {};
    if (sizes.rank() > 0)
        known.length_ = std::ssize(known.sizes_);
    else if (const auto whole = shape[known.axis_].value())
        known.length_ = (*whole + known.sizes_[0] - 1) / known.sizes_[0];
    return known;
}

std::optional<std::int64_t> KnownSequence::indexOf(std::int64_t position) const {
    const std::int64_t index = position < 0 ? position + length_.value_or(0) : position;
    return index >= 0 && index < length_.value_or(INT32_MAX) ? std::optional(index) : std::nullopt;
}

bool KnownSequence::canJoin(const Model& model, const Node& join) const {
    std::vector<Shape> shapes;
    for (const ValueId id : elements_) {
        if (!id || !model[id].facts.shape)
            return false;
        shapes.push_back(*model[id].facts.shape);
    }
    if (std::ranges::none_of(shapes, mayBeEmpty))
        return !shapes.empty();
    const std::int64_t axis = join.integer("axis", 0);
    for (Shape& shape : shapes)
        if (join.integer("new_axis", 0) == 0 && axis >= -std::ssize(shape) && axis < std::ssize(shape))
            (axis < 0 ? shape.end() : shape.begin())[axis] = 0;
    return std::ranges::count(shapes, shapes.front()) == std::ssize(shapes);
}

Operand KnownSequence::element(Rewrite& r, std::int64_t index) const {
    r.premises.append_range(nodes_);
    if (!split_)
        return elements_[index];
    if (split_->integer("keepdims", 1) == 0)
        return r.make("Gather", {split_->input(0), r.constant(Tensor::of({index})->reshaped({}))},
                      {{"axis", static_cast<std::int64_t>(axis_)}});
    const std::int64_t start =
        sizes_.size() > 1 ? std::reduce(sizes_.begin(), sizes_.begin() + index) : index * sizes_[0];
    return r.sliced(split_->input(0), {{axis_, {start, start + sizes_[sizes_.size() > 1 ? index : 0]}}});
}

} // namespace fuselens
