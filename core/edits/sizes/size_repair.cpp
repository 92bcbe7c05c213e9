#include "core/edits/sizes/size_repair.h"

#include "core/model/operators/shape_rules.h"

#include <algorithm>
#include <numeric>

namespace fuselens {
namespace {

Node readingAlso(Node node, const std::vector<ValueId>& more) {
    node.inputs.append_range(more);
    return node;
}

} // namespace

SizeRepairer::SizeRepairer(const Context& context, const Node& node, std::optional<Meaning> answer)
    : old_(context.old), now_(context.now), dynamicAxes_(context.dynamicAxes), counts_(context.counts), node_(node),
      answer_(answer), sources_(sourcesFor(context, node)), f_(now_, readingAlso(node, sources_)),
      step_(f_.copyOfNode()) {
    step_.inputs.resize(node.inputs.size());
}

std::vector<ValueId> SizeRepairer::sourcesFor(const Context& context, const Node& node) {
    std::vector<ValueId> sources = node.is("Reshape") ? context.inputs : std::vector<ValueId>();
    for (const ElementCount& count : context.counts.candidatesFor(node))
        if (!std::ranges::contains(sources, count.holder))
            sources.push_back(count.holder);
    const Shape result = node.is("Resize") ? shapeIn(context.old, node.output(0)) : Shape();
    for (const auto [axis, size] : std::views::enumerate(result))
        if (const ValueId holder = context.counts.holderOf(result.size(), axis, size.value().value_or(0)))
            sources.push_back(holder);
    return sources;
}

std::optional<SizeRepair> SizeRepairer::run() try {
    using Repair = void (SizeRepairer::*)();
    static const std::map<std::string_view, Repair> repairs{
        {"Reshape", &SizeRepairer::reshape}, {"Expand", &SizeRepairer::expand},    {"Resize", &SizeRepairer::resize},
        {"Squeeze", &SizeRepairer::squeeze}, {"Slice", &SizeRepairer::slice},      {"Gather", &SizeRepairer::gather},
        {"Split", &SizeRepairer::split},     {"Pad", &SizeRepairer::pad},          {"AveragePool", &SizeRepairer::pool},
        {"MaxPool", &SizeRepairer::pool},    {"Conv", &SizeRepairer::convolution}, {"TopK", &SizeRepairer::topK}};
    const std::vector<ValueId> inputs = step_.inputs;
    if (node_.domain.empty() && repairs.contains(node_.op)) {
        (this->*repairs.at(node_.op))();
    } else if (now_.operatorOf(node_).has(trait::elementwise)) {
        derivedConstants();
        alignOperands();
    } else {
        otherPositions();
        if (node_.is("Concat") || node_.is("MatMul"))
            alignOperands();
        else if (!renumberRotaryPositions())
            alignBatchedInputs();
    }
    if (step_.inputs == inputs && !isChanged_)
        return {};
    const std::vector<ValueId> places = f_.add(step_, node_.outputs.size());
    std::vector<Facts> results;
    for (const ValueId place : places)
        results.push_back(f_.facts(place));
    if (resultShape_)
        results.front().shape = resultShape_;
    return SizeRepair{f_.giving(places), sources_, results, isGuess_};
} catch (const std::out_of_range&) {
    return {}; // a malformed node, which the checker reports
}

bool SizeRepairer::isDynamic(std::size_t input, std::size_t axis) const {
    const Shape shape = newShape(input);
    return axis < shape.size() && shape.size() == oldShape(input).size() && dynamicAxes_.has(shape[axis]);
}

std::int64_t SizeRepairer::oldLength(std::size_t input, std::size_t axis) const {
    return isDynamic(input, axis) && dynamicAxes_.hasLength(newShape(input)[axis])
               ? oldShape(input)[axis].value().value_or(0)
               : 0;
}

Meaning SizeRepairer::ask(const std::string& finding, Effects effects) {
    const Meaning first = effects.empty() ? Meaning::Keep : effects.begin()->first;
    effects.try_emplace(Meaning::Keep, "it stays as it is");
    doubt = {.finding = finding,
             .effects = effects,
             .answer = answer_ && effects.contains(*answer_) ? answer_ : std::nullopt};
    return doubt->answer.value_or(first);
}

ValueId SizeRepairer::placeOf(ValueId source) const {
    return f_.in(node_.inputs.size() + (std::ranges::find(sources_, source) - sources_.begin()));
}

ValueId SizeRepairer::sizeAtRunTime(Dim size) {
    std::vector holders{f_.in(0)};
    for (std::size_t index = 0; index < sources_.size(); ++index)
        holders.push_back(f_.in(node_.inputs.size() + index));
    ValueId product;
    for (const ValueId holder : holders)
        for (const auto [axis, own] : std::views::enumerate(f_.facts(holder).shape.value_or(Shape())))
            if (const auto left = own.value() || size.value() ? std::nullopt : exactQuotient(size, own)) {
                product = product ? f_("Mul", {product, f_.length(holder, axis)}) : f_.length(holder, axis);
                size = *left;
            }
    if (!size.value() || !product)
        return size.value() ? f_.ints({*size.value()}) : ValueId();
    return size == 1 ? product : f_("Mul", {product, f_.ints({*size.value()})});
}

ValueId SizeRepairer::countAtRunTime(const ElementCount& count) {
    ValueId product = f_.length(placeOf(count.holder), count.firstAxis);
    for (std::size_t axis = count.firstAxis + 1; axis <= count.lastAxis; ++axis)
        product = f_("Mul", {product, f_.length(placeOf(count.holder), axis)});
    return product;
}

ValueId SizeRepairer::inProportion(std::size_t axis, std::int64_t number) {
    const std::int64_t common = std::gcd(number, oldLength(0, axis));
    const std::int64_t divisor = oldLength(0, axis) / common;
    const ValueId length = f_.length(f_.in(0), axis);
    const ValueId product = number == common ? length : f_("Mul", {length, f_.ints({number / common})});
    return divisor == 1 ? product : f_("Div", {product, f_.ints({divisor})});
}

void SizeRepairer::setList(const char* name, const Integers& list) {
    isChanged_ = true;
    std::erase_if(step_.attributes, [&](const Attribute& old) { return old.name == name; });
    if (const auto index = inputOfList(node_, name)) {
        step_.inputs.resize(std::max(step_.inputs.size(), *index + 1));
        step_.inputs[*index] = f_.ints(list);
    } else {
        step_.attributes.emplace_back(name, list);
    }
}

} // namespace fuselens
