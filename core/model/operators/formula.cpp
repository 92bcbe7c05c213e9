#include "core/model/operators/formula.h"

#include "core/base/error.h"
#include "core/model/operators/shape_rules.h"
#include "core/model/proto/schema.h"

#include <algorithm>

namespace fuselens {

Formula::Formula(std::shared_ptr<const Operators> operators, Node subject, const std::vector<const Facts*>& inputs)
    : node(std::move(subject)), definition_{.operators = std::move(operators)} {
    for (const Facts* input : inputs) {
        isGiven_.push_back(input != nullptr);
        definition_.inputs.push_back(formatted("in{}", facts_.size()));
        facts_.push_back(input ? *input : Facts());
    }
}

ValueId Formula::required(std::size_t index) const {
    if (!in(index))
        throw Error("it lacks its input {}", index);
    return in(index);
}

std::int64_t Formula::rank(ValueId place) const {
    if (!facts(place).shape)
        throw Error("the rank of an input is not known");
    return *facts(place).rank();
}

std::int64_t Formula::size(ValueId place, std::int64_t axis) const {
    const std::int64_t index = axis < 0 ? axis + rank(place) : axis;
    const auto number = index >= 0 && index < rank(place) ? (*facts(place).shape)[index].value() : std::nullopt;
    if (!number)
        throw Error("the size of axis {} of an input is not known", axis);
    return *number;
}

ValueId Formula::operator()(const std::string& op, const std::vector<Term>& inputs, std::vector<Attribute> attributes,
                            const std::vector<Attribute>& lists) {
    const auto isPlace = [](const Term& term) { return std::holds_alternative<ValueId>(term); };
    Node step{.op = op, .attributes = std::move(attributes), .opset = node.opset};
    for (const Term& term : inputs) {
        if (isPlace(term)) {
            step.inputs.push_back(std::get<ValueId>(term));
            continue;
        }
        // The condition of a Where has a type of its own.
        const auto beside = std::ranges::find_if(inputs.begin() + (op == "Where" ? 1 : 0), inputs.end(), isPlace);
        const ElementType type = facts(std::get<ValueId>(*beside)).type;
        if (!isNumeric(type))
            throw Error("the type of an input is not known");
        step.inputs.push_back(constant(Tensor::of(type, {}, {std::get<double>(term)})));
    }
    for (const Attribute& list : lists)
        if (const auto index = inputOfList(step, list.name)) {
            step.inputs.resize(std::max(step.inputs.size(), *index + 1));
            step.inputs[*index] = ints(std::get<Integers>(list.value));
        } else {
            step.attributes.push_back(list);
        }
    while (!step.inputs.empty() && !step.inputs.back())
        step.inputs.pop_back();
    step.opset = lowestOpsetFor(step, step.inputs.size());
    return add(std::move(step), 1).front();
}

Node Formula::copyOfNode() const {
    Node step{.op = node.op, .domain = node.domain, .attributes = node.attributes, .opset = node.opset};
    for (std::size_t index = 0; index < node.inputs.size(); ++index)
        step.inputs.push_back(in(index));
    return step;
}

std::vector<ValueId> Formula::add(Node step, std::size_t results) {
    std::vector<const Facts*> reads;
    for (const ValueId input : step.inputs)
        reads.push_back(input ? &facts(input) : nullptr);
    step.outputs.clear();
    for (Facts& result : step.is("Constant") ? std::vector{Facts::of(step.attributes.front().tensor())}
                                             : inferNode(definition_.operators->of(step), step, reads, results)) {
        step.outputs.push_back({static_cast<std::uint32_t>(facts_.size())});
        facts_.push_back(std::move(result));
    }
    return definition_.steps.emplace_back(std::move(step)).outputs;
}

ValueId Formula::constant(const TensorPtr& tensor) {
    return add({.op = "Constant", .attributes = {{"value", tensor}}, .opset = node.opset}, 1).front();
}

ValueId Formula::cast(ValueId x, ElementType type) {
    if (!x || facts(x).type == type)
        return x;
    if (type == ElementType::Unknown)
        throw Error("the type of an input is not known");
    if (const TensorPtr data = facts(x).constant; data && data->count() == 1 && data->isReadable() && isFloating(type))
        return constant(Tensor::of(type, data->dims, data->numbers()));
    return (*this)("Cast", {x}, {{"to", static_cast<std::int64_t>(type)}});
}

ValueId Formula::length(ValueId x, std::int64_t axis) {
    const std::int64_t index = axis < 0 ? axis + facts(x).rank().value_or(0) : axis;
    if (index >= 0 && index < facts(x).rank())
        if (const auto number = (*facts(x).shape)[index].value())
            return ints({*number});
    return (*this)("Gather", {(*this)("Shape", {x}), ints({index})});
}

ValueId Formula::slice(ValueId x, std::int64_t axis, std::int64_t start, std::int64_t end) {
    return (*this)("Slice", {x}, {}, {{"starts", Integers{start}}, {"ends", Integers{end}}, {"axes", Integers{axis}}});
}

ValueId Formula::vectorOf(const std::vector<Term>& parts) {
    const ValueId joined = concat(parts, 0);
    const auto numbers = facts(joined).integers();
    return numbers ? ints(*numbers) : joined;
}

ValueId Formula::countTo(ValueId length) {
    return (*this)("Range", {0., (*this)("Squeeze", {length}, {}, {{"axes", Integers{0}}}), 1.});
}

Definition Formula::giving(std::vector<ValueId> outputs) {
    definition_.outputs = std::move(outputs);
    return std::move(definition_);
}

} // namespace fuselens
