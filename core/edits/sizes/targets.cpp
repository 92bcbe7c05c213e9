// The part of SizeRepairer for nodes that state the shape of their result.
#include "core/edits/sizes/size_repair.h"
#include "core/model/operators/shape_rules.h"

#include <algorithm>

namespace fuselens {

void SizeRepairer::reshape() {
    const Shape before = oldShape(0);
    const Shape from = newShape(0);
    const Shape to = shapeIn(old_, node_.output(0));
    const Shape inferred = shapeIn(now_, node_.output(0));
    const auto& target = f_.facts(f_.required(1)).elements;
    if (!target || !old_[node_.output(0)].facts.shape)
        return;
    const auto wanted = dynamicAxes_.reshaped(before, from, to, std::ranges::find(*target, -1) - target->begin());
    const bool followsInput = std::ranges::any_of(*target, [&](const Dim& size) { return dynamicAxes_.has(size); });
    const std::string finding =
        formatted("makes {} of {}, which is now {}", shapeText(to), shapeText(before), shapeText(from));
    if (!wanted && !followsInput && dynamicAxes_.lengthsIn(from) > 0)
        ask(finding + ", and nothing shows which of its axes grows");
    if (!wanted || wanted->shape == inferred ||
        (followsInput && (product(from) == product(inferred) || !wanted->quotients.empty())))
        return;
    const auto textOf = [&](std::size_t axis) {
        const auto found = wanted->quotients.find(axis);
        return found == wanted->quotients.end()
                   ? wanted->shape[axis].text()
                   : formatted("({}/{})", found->second[0].text(), found->second[1].text());
    };
    if (wanted->isGuess && !followsInput &&
        ask(finding, {{Meaning::Follow, "it makes " + joined(std::views::iota(0UZ, to.size()), "×", textOf)}}) ==
            Meaning::Keep)
        return;
    reshapeTo(*wanted);
}

void SizeRepairer::reshapeTo(const DynamicAxes::Reshaped& wanted) {
    const Shape from = newShape(0);
    if (wanted.moved) {
        const ValueId batch = sizeAtRunTime(wanted.moved->back());
        const ValueId outer = sizeAtRunTime(wanted.moved->front());
        if (!batch || !outer)
            return;
        step_.inputs[0] =
            f_.transpose(f_("Reshape", {f_.in(0), f_.vectorOf({outer, batch, f_.ints({-1})})}), {1, 0, 2});
    }
    const auto atRunTime = [&](std::size_t axis) {
        if (!wanted.quotients.contains(axis))
            return sizeAtRunTime(wanted.shape[axis]);
        const ValueId whole = sizeAtRunTime(wanted.quotients.at(axis)[0]);
        return whole ? f_("Div", {whole, sizeAtRunTime(wanted.quotients.at(axis)[1])}) : whole;
    };
    std::vector<Formula::Term> entries;
    std::vector<std::size_t> open;
    // With several quotients, a -1 could hide a size that does not divide evenly, where the node should fail.
    bool needsRest = wanted.quotients.size() < 2;
    for (const auto [axis, size] : std::views::enumerate(wanted.shape)) {
        const bool isCopied = !wanted.moved && !size.value() && axis < std::ssize(from) && from[axis] == size;
        const ValueId entry = isCopied ? f_.ints({0}) : atRunTime(axis);
        if (!isCopied && !size.value())
            open.insert(entry ? open.end() : open.begin(), axis);
        needsRest |= !entry;
        entries.emplace_back(entry ? entry : f_.slice(f_.in(1), 0, axis, axis + 1));
    }
    if (!open.empty() && needsRest && (wanted.quotients.empty() || open.size() == 1 || !atRunTime(open.front())))
        entries[open.front()] = f_.ints({-1});
    step_.attributes.clear();
    step_.inputs[1] = f_.vectorOf(entries);
    resultShape_ = wanted.shape;
}

/// Whether the result is soon combined with another tensor that had this size, which then determines the new size.
bool SizeRepairer::meetsAnotherTensor(std::int64_t oldSize) const {
    constexpr std::size_t mostValues = 32;
    std::vector values{node_.output(0)};
    const auto isOther = [&](ValueId id) {
        return id && !std::ranges::contains(values, id) && !old_[id].facts.constant &&
               std::ranges::contains(shapeIn(old_, id), oldSize);
    };
    for (std::size_t next = 0; next < std::min(values.size(), mostValues); ++next)
        for (const Use use : old_.usesOf(values[next]) | std::views::take(mostValues)) {
            const Node& reader = old_[use.node];
            if (std::ranges::any_of(reader.inputs, isOther))
                return true;
            if (reader.output(0) && old_.operatorOf(reader).has(trait::elementwise | trait::movesElements))
                values.push_back(reader.output(0));
        }
    return false;
}

void SizeRepairer::expand() {
    const Shape from = newShape(0);
    const Shape target = f_.facts(f_.required(1)).elements.value_or(Shape());
    const std::vector<ElementCount> counts = counts_.candidatesFor(node_);
    std::vector<Formula::Term> entries;
    std::map<std::size_t, ElementCount> repeats;
    for (const auto [index, size] : std::views::enumerate(target)) {
        const std::int64_t axis = index + std::ssize(from) - std::ssize(target);
        const bool isBaked = axis >= 0 && isDynamic(0, axis) && size.value() > 1;
        isChanged_ |= isBaked;
        entries.emplace_back(isBaked ? f_.ints({1}) : f_.slice(f_.in(1), 0, index, index + 1));
        if (const auto count = std::ranges::find(counts, size.value(), &ElementCount::old);
            count != counts.end() && count->old > 1 && (axis < 0 || from[axis] == 1) && !meetsAnotherTensor(count->old))
            repeats[index] = *count;
    }
    if (!repeats.empty() &&
        ask(formatted("repeats its input to {}, in which {} may be a size of {}", shapeText(target),
                      repeats.begin()->second.old, quote(now_[repeats.begin()->second.holder].name)),
            {{Meaning::Follow, "it takes that size"}}) == Meaning::Follow)
        for (isChanged_ = true; const auto& [index, count] : repeats)
            entries[index] = countAtRunTime(count);
    if (isChanged_)
        step_.inputs[1] = f_.vectorOf(entries);
}

/// The batch follows the input. On another axis, 8 → 16 may mean "to 16", "twice", or "like an earlier tensor".
void SizeRepairer::resize() {
    const Shape from = newShape(0);
    const Shape target = node_.input(3) ? f_.facts(f_.in(3)).elements.value_or(Shape()) : Shape();
    const auto* axes = node_.find<Integers>("axes");
    if (target.size() != (axes ? axes->size() : from.size()))
        return;
    const auto axisOf = [&](std::size_t index) {
        return axes ? shapes::axisIndex(axes->at(index), from.size()) : index;
    };
    const auto templateOf = [&](std::size_t index) {
        return counts_.holderOf(from.size(), axisOf(index), target[index].value().value_or(0));
    };
    Effects effects;
    for (std::size_t index = 0; index < target.size(); ++index) {
        if (templateOf(index))
            effects[Meaning::Follow] = "it takes the size of " + quote(now_[templateOf(index)].name);
        if (target[index].value() && oldLength(0, axisOf(index)) > 0)
            effects[Meaning::Scale] = "it keeps its factor";
    }
    // Without an answer the size is kept, so that a clash at a later node can prove that it must change.
    if (!effects.empty())
        ask(formatted("resizes {} to {}", shapeText(oldShape(0)), shapeText(shapeIn(old_, node_.output(0)))), effects);
    const Meaning meaning = doubt ? doubt->answer.value_or(Meaning::Keep) : Meaning::Keep;
    std::vector<Formula::Term> entries;
    for (const auto [index, size] : std::views::enumerate(target)) {
        const std::size_t axis = axisOf(index);
        ValueId entry;
        if (meaning == Meaning::Follow && templateOf(index))
            entry = f_.length(placeOf(templateOf(index)), axis);
        else if (size.value() && oldLength(0, axis) > 0)
            entry = meaning == Meaning::Keep ? ValueId() : inProportion(axis, *size.value());
        else if (size.value() && isDynamic(0, axis) && size == oldShape(0)[axis])
            entry = f_.length(f_.in(0), axis);
        isChanged_ |= static_cast<bool>(entry);
        entries.emplace_back(entry ? entry : f_.slice(f_.in(3), 0, index, index + 1));
    }
    if (isChanged_)
        step_.inputs[3] = f_.vectorOf(entries);
}

/// Makes the axes explicit, since a Squeeze without axes would remove a dynamic batch whenever that is 1.
void SizeRepairer::squeeze() {
    Integers axes;
    if (std::ranges::none_of(newShape(0), [&](const Dim& size) { return dynamicAxes_.has(size); }))
        return;
    for (const auto [axis, size] : std::views::enumerate(oldShape(0)))
        if (size == 1)
            axes.push_back(axis);
    if (!axes.empty() && listOf(now_, node_, "axes") == Integers() && old_[node_.output(0)].facts.shape)
        setList("axes", axes);
}

} // namespace fuselens
