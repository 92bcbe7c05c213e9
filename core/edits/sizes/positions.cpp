// The part of SizeRepairer for nodes that hold positions along an axis. These are ambiguous: with six tokens, an
// exporter writes both the last token, x[:, n - 1], and the sixth as x[:, 5].
#include "core/edits/sizes/size_repair.h"
#include "core/model/operators/shape_rules.h"
#include "core/model/proto/schema.h"

#include <algorithm>
#include <utility>

namespace fuselens {
namespace {

bool mayCountFromEnd(std::int64_t position, std::int64_t length) {
    return position > 0 && position <= length && 2 * position >= length;
}

/// Whether the position is a simple fraction of the length, such as a half, a third or two thirds.
bool mayBeFraction(std::int64_t position, std::int64_t length) {
    return position > 1 && position < length &&
           (length % position == 0 || (length - position > 1 && length % (length - position) == 0));
}

/// Rewrites a position so that it keeps its distance from the nearer end of the axis: 5 of 6 becomes -1.
std::int64_t fromTheEnd(std::int64_t position, std::int64_t length) {
    if (length > 0 && (position == -length || position == -length - 1)) // the start, counted from the end
        return position == -length ? 0 : INT64_MIN;
    if (!mayCountFromEnd(position, length))
        return position;
    return position == length ? INT64_MAX : position - length;
}

/// As in NumPy: "1:-1".
std::string rangeText(std::int64_t start, std::int64_t end) {
    const auto text = [](std::int64_t bound) {
        return bound > -INT32_MAX && bound < INT32_MAX ? std::to_string(bound) : "";
    };
    return formatted("[{}:{}]", text(start), text(end));
}

} // namespace

void SizeRepairer::slice() {
    const Shape before = oldShape(0);
    const std::array given{listOf(now_, node_, "starts"), listOf(now_, node_, "ends")};
    const auto listed = listOf(now_, node_, "axes");
    if (!given[0] || !given[1] || !listed || before.empty())
        return;
    std::array kept{*given[0], *given[1]};
    const auto axisOf = [&](std::size_t index) {
        return shapes::axisIndex(listed->empty() ? index : listed->at(index), before.size());
    };
    // A slice that ran to the end of the old batch runs to the end of the new one.
    for (auto [index, end] : std::views::enumerate(kept[1]))
        if (const std::size_t axis = axisOf(index); isDynamic(0, axis) && oldLength(0, axis) == 0 && end < INT32_MAX &&
                                                    end >= before[axis].value().value_or(INT64_MAX))
            end = INT64_MAX;
    std::array followed = kept;
    std::array<std::vector<std::string>, 2> texts;
    bool mayScale = false;
    for (std::size_t index = 0; index < kept[0].size(); ++index)
        if (const std::int64_t length = oldLength(0, axisOf(index)); length > 0) {
            for (Integers& bounds : followed) {
                mayScale |= mayBeFraction(bounds.at(index), length) && node_.opset >= 10;
                bounds[index] = fromTheEnd(bounds[index], length);
            }
            texts[0].push_back(
                formatted("{} of the {} on axis {}", rangeText(kept[0][index], kept[1][index]), length, axisOf(index)));
            texts[1].push_back(rangeText(followed[0][index], followed[1][index]));
        }
    Effects effects;
    if (followed != kept)
        effects[Meaning::Follow] = "it takes " + joined(texts[1], " and ");
    if (mayScale)
        effects[Meaning::Scale] = "it takes the same share";
    const Meaning meaning = effects.empty() ? Meaning::Keep : ask("takes " + joined(texts[0], " and "), effects);
    const auto& chosen = meaning == Meaning::Follow ? followed : kept;
    for (const auto [side, name] : std::views::enumerate(std::array{"starts", "ends"})) {
        if (const Integers& bounds = chosen.at(side); bounds != given.at(side))
            setList(name, bounds);
        if (meaning != Meaning::Scale)
            continue;
        std::vector<Formula::Term> entries;
        for (const auto [index, bound] : std::views::enumerate(kept.at(side)))
            entries.emplace_back(bound > 0 && bound <= oldLength(0, axisOf(index)) ? inProportion(axisOf(index), bound)
                                                                                   : f_.ints({bound}));
        step_.inputs.at(side + 1) = f_.cast(f_.vectorOf(entries), f_.facts(f_.in(side + 1)).type);
    }
}

void SizeRepairer::gather() {
    const std::size_t rank = newShape(0).size();
    const std::size_t axis = shapes::axisIndex(node_.integer("axis", 0), rank);
    const std::int64_t length = oldLength(0, axis);
    const TensorPtr picks = length > 0 ? f_.facts(f_.required(1)).tensor() : nullptr;
    if (!picks || !picks->isReadable())
        return;
    Integers places = picks->integers();
    if (std::ranges::none_of(places, [&](std::int64_t place) { return mayCountFromEnd(place, length); }))
        return;
    const std::int64_t first = places.front();
    for (std::int64_t& place : places)
        place = fromTheEnd(place, length);
    const TensorPtr followed = Tensor::of(places)->reshaped(picks->dims);
    Effects effects;
    if (places.size() <= 2)
        effects[Meaning::Follow] = formatted("it takes {}, counted from the end", followed->summary());
    if (places.size() == 1 && mayBeFraction(first, length))
        effects[Meaning::Scale] = "it takes the same share of the way";
    const Meaning meaning = ask(formatted("takes {} of the {} on axis {}", picks->summary(), length, axis), effects);
    if (meaning != Meaning::Keep)
        step_.inputs[1] =
            meaning == Meaning::Follow ? f_.constant(followed) : f_.reshape(inProportion(axis, first), picks->dims);
}

void SizeRepairer::split() {
    const std::size_t axis = shapes::axisIndex(node_.integer("axis", 0), newShape(0).size());
    const std::int64_t length = oldLength(0, axis);
    const Integers parts = listOf(now_, node_, "split").value_or(Integers());
    if (length == 0 || parts.empty() || node_.opset < 13) // before that, the sizes cannot be computed
        return;
    const std::size_t largest = std::ranges::max_element(parts) - parts.begin();
    const Meaning meaning = ask(formatted("cuts the {} on axis {} into {}", length, axis,
                                          joined(parts, ", ", [](std::int64_t part) { return std::to_string(part); })),
                                {{Meaning::Follow, formatted("part {} takes what the others leave", largest + 1)},
                                 {Meaning::Scale, "each part keeps its share"}});
    doubt->effects.erase(Meaning::Keep); // at any other size, that fails
    if (meaning == Meaning::Keep)
        doubt->answer.reset();
    std::vector<Formula::Term> entries;
    ValueId rest = f_.length(f_.in(0), axis);
    for (const auto [index, part] : std::views::enumerate(parts)) {
        entries.emplace_back(meaning == Meaning::Scale && part > 0 ? inProportion(axis, part) : f_.ints({part}));
        if (std::cmp_not_equal(index, largest))
            rest = f_("Sub", {rest, entries.back()});
    }
    entries[largest] = rest;
    step_.inputs.at(1) = f_.vectorOf(entries);
}

/// Padding at the end only may have been computed to reach a fixed length, or a multiple of a window.
void SizeRepairer::pad() {
    const std::size_t rank = newShape(0).size();
    const Integers pads = listOf(now_, node_, "pads").value_or(Integers());
    const Integers axes = node_.input(3) ? now_[node_.input(3)].facts.integers().value_or(Integers()) : Integers();
    for (std::size_t index = 0; index < pads.size() / 2; ++index) {
        const std::size_t axis = node_.input(3) ? shapes::axisIndex(axes.at(index), rank) : index;
        const std::int64_t length = oldLength(0, axis);
        const std::int64_t end = pads[index + pads.size() / 2];
        if (length > 0 && pads[index] == 0 && end != 0 && (end != 1 || length % 2 == 1))
            ask(formatted("pads the {} on axis {} to {}, which may be a fixed length or a multiple of a window", length,
                          axis, length + end));
    }
}

/// An exporter folds such a Pad into the convolution after it.
void SizeRepairer::convolution() {
    const Integers pads = explicitPadding(node_, 0).value_or(Integers());
    for (std::size_t index = 0; index < pads.size() / 2; ++index)
        if (const std::int64_t length = oldLength(0, index + 2), more = pads[index + pads.size() / 2] - pads[index];
            length > 0 && more > 1)
            ask(formatted("pads the {} on axis {} by {} more at its end, which may give a multiple of a window", length,
                          index + 2, more));
}

void SizeRepairer::topK() {
    const auto k = node_.input(1) ? now_[node_.input(1)].facts.integers() : std::nullopt;
    const std::size_t rank = newShape(0).size();
    const std::size_t axis = rank == 0 ? 0 : shapes::axisIndex(node_.integer("axis", -1), rank);
    const std::int64_t length = oldLength(0, axis);
    // A small k, such as the best ten of thousands, is not meant as a fraction of the length.
    if (!k || !mayBeFraction(k->at(0), length) || 8 * k->at(0) < length)
        otherPositions();
    else if (ask(formatted("takes {} of the {} on axis {}", k->at(0), length, axis),
                 {{Meaning::Scale, "it takes the same share"}}) == Meaning::Scale)
        step_.inputs[1] = inProportion(axis, k->at(0));
}

/// An adaptive pooling is exported with the windows that the traced size gave it.
void SizeRepairer::pool() {
    const auto* kernel = node_.find<Integers>("kernel_shape");
    const auto pads = kernel ? explicitPadding(node_, 0) : std::nullopt;
    if (!pads || std::ranges::count(*pads, 0) < std::ssize(*pads))
        return;
    const Shape before = oldShape(0);
    const Integers strides =
        node_.find<Integers>("strides") ? *node_.find<Integers>("strides") : Integers(kernel->size(), 1);
    bool coversAll = !node_.output(1);
    bool mayAdapt = false;
    for (const auto [index, width] : std::views::enumerate(*kernel)) {
        const std::int64_t length = oldLength(0, index + 2);
        const bool tiles = width == strides.at(index) && length % std::max(width, 1Z) == 0;
        // A MaxPool of width 2 is ordinary downsampling, unless its name says otherwise.
        const bool isUsual =
            node_.is("MaxPool") && width == 2 && !mentions(node_.name + metadataOf(node_, "namespace"), {"adaptive"});
        mayAdapt |= length > 0 && (width == length || (tiles && !isUsual));
        coversAll &= before.at(index + 2) == width;
    }
    if (!mayAdapt)
        return;
    Effects effects;
    if (coversAll)
        effects[Meaning::Follow] = "it pools over all of its input";
    if (ask(formatted("pools {} in windows of {}, which may have been chosen for that size", shapeText(before),
                      shapeText(Shape(std::from_range, *kernel))),
            effects) == Meaning::Follow) {
        step_.op = "Global" + node_.op;
        step_.attributes.clear();
        isChanged_ = true;
    }
}

/// Handles any other node that has the old size among its constants, or constant indices into a dynamic tensor.
void SizeRepairer::otherPositions() {
    const bool hasLength = dynamicAxes_.lengthsIn(newShape(0)) > 0;
    if (const bool takesPlaces =
            node_.op.starts_with("Gather") || node_.op.starts_with("Scatter") || node_.is("GridSample");
        takesPlaces && hasLength && f_.in(1) && (f_.facts(f_.in(1)).constant || f_.facts(f_.in(1)).integers())) {
        ask(formatted("has constant places in {}", shapeText(oldShape(0))));
    } else if (node_.find<Integers>("output_shape") && hasLength) {
        ask("states the shape of its result");
    } else {
        integerInputs(hasLength);
    }
}

/// Looks for an old size in integer inputs, such as Tile's repeats. `hasLength` says if input 0 has a dynamic length.
void SizeRepairer::integerInputs(bool hasLength) {
    const bool takesAmounts = hasLength || node_.is("Tile") || node_.is("Loop") || node_.is("OneHot");
    const std::vector<ElementCount> counts = counts_.candidatesFor(node_);
    for (std::size_t input = 0; input < node_.inputs.size(); ++input) {
        const Facts facts = f_.in(input) ? f_.facts(f_.in(input)) : Facts();
        const std::string name = inputName(now_, node_, input);
        Integers numbers = takesAmounts && !name.starts_with("ax") ? facts.integers().value_or(Integers()) : Integers();
        if (node_.is("Concat") && facts.shape) { // a part that is as long as the one that has grown
            const std::size_t axis = shapes::axisIndex(node_.integer("axis", 0), facts.shape->size());
            numbers = {dynamicAxes_.hasLength(shapeIn(now_, node_.output(0)).at(axis))
                           ? (*facts.shape)[axis].value().value_or(0)
                           : 0};
        }
        const auto count = std::ranges::find_first_of(counts, numbers, {}, &ElementCount::old);
        if (count == counts.end() || count->old < 2 || (node_.is("Tile") && meetsAnotherTensor(count->old)))
            continue;
        Effects effects;
        if (!node_.is("Concat") && node_.bodies().empty())
            effects[Meaning::Follow] = "it takes that size";
        if (ask(formatted("has a {} in its input {}, which may be a size of {}", count->old, quote(name),
                          quote(now_[count->holder].name)),
                effects) == Meaning::Follow) {
            std::vector<Formula::Term> entries;
            for (const std::int64_t number : numbers)
                entries.emplace_back(number == count->old ? countAtRunTime(*count) : f_.ints({number}));
            step_.inputs[input] = f_.cast(f_.reshape(f_.vectorOf(entries), facts.sizes().value()), facts.type);
        }
        return;
    }
}

} // namespace fuselens
