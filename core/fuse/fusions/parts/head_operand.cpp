#include "core/fuse/fusions/parts/head_operand.h"

namespace fuselens::patterns {

bool fitsScale(double factor) {
    return factor >= 1e-12 && factor <= 1e12;
}

HeadOperand::HeadOperand(const Model& model, std::vector<View> views, Shape split, bool isTransposed)
    : model_(model), split_(std::move(split)), isTransposed_(isTransposed), views_(std::move(views)) {
    std::erase_if(views_, [](const View& view) { return !fitsScale(view.factor); });
}

HeadOperand HeadOperand::of(const Model& model, ValueId value) {
    return {model, viewsBehind(model, value), *model[value].facts.shape, false};
}

Arrangement HeadOperand::form(bool isMerged, std::int64_t repeats) const {
    const Dim heads = split_[1] / repeats;
    const std::int64_t rows = isTransposed_ ? 3 : 2;
    const std::int64_t columns = 5 - rows;
    const Shape shape = isMerged ? Shape{split_[0], split_[rows], heads * split_[columns]}
                                 : Shape{split_[0], heads, split_[rows], split_[columns]};
    if (repeats == 1 || isBroadcast())
        return {{split_[0], heads, split_[2], split_[3]},
                isMerged ? Integers{0, rows, 1, columns} : Integers{0, 1, rows, columns},
                shape};
    return {{split_[0], heads, repeats, split_[2], split_[3]},
            isMerged ? Integers{2, 0, rows + 1, 1, columns + 1} : Integers{2, 0, 1, rows + 1, columns + 1},
            shape};
}

const View* HeadOperand::sourceOf(bool isMerged, std::int64_t repeats) const {
    return sourceArranged(model_, views_, form(isMerged, repeats));
}

int HeadOperand::cost(bool isMerged, std::int64_t repeats) const {
    if (const View* view = sourceOf(isMerged, repeats))
        return -static_cast<int>(view->nodes.size());
    constexpr int impossible = 1000;
    return repeats > 1 && !isBroadcast() ? impossible : 2;
}

Operand HeadOperand::take(Rewrite& r, bool isMerged, std::int64_t repeats, double& scale) const {
    const Arrangement wanted = form(isMerged, repeats);
    if (const View* view = sourceArranged(model_, views_, wanted)) {
        scale *= view->factor;
        return r.sourceOf(*view, wanted.shape);
    }
    const Shape& own = *model_[views_.front().source].facts.shape;
    const View& unscaled =
        *sourceArranged(model_, views_, {own, Integers(std::from_range, std::views::iota(0Z, std::ssize(own))), own});
    scale *= unscaled.factor;
    Operand operand = r.sourceOf(unscaled, own);
    if (isBroadcast() && repeats == 1)
        operand = r.make("Expand", {operand, r.ints({1, *split_[1].value(), 1, 1})});
    return r.arranged(operand, wanted);
}

} // namespace fuselens::patterns
