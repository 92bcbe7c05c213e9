#include "tests/support/random_steps.h"

#include "core/edits/conversions.h"
#include "core/edits/cuts.h"
#include "core/edits/names.h"
#include "core/edits/nodes.h"
#include "core/edits/shapes.h"
#include "core/shrink/shrink_edit.h"
#include "tests/support/models.h"

namespace fuselens::tests {

Step randomStep(const Survey& survey, std::mt19937& random) {
    using namespace edits;
    const Model& model = survey.revision().model;
    const auto oneOf = [&](const auto& items) { return items[random() % items.size()]; };
    const auto word = [&](const std::vector<std::string>& words) { return oneOf(words); };
    const std::vector<ValueId> values(std::from_range, model.values());
    const std::vector<NodeId> nodes(std::from_range, model.nodes());
    const Place value = Place::of(model, oneOf(values));
    const Place other = Place::of(model, oneOf(values));
    const Place node = nodes.empty() ? Place() : Place::of(model, oneOf(nodes));
    const Place output = Place::of(model, oneOf(model[Model::mainGraph].outputs));
    const std::vector<ValueId>& inputs = model[Model::mainGraph].inputs;
    const Value& input = model[inputs.empty() ? values.front() : oneOf(inputs)];
    std::vector<std::string> sizes(std::from_range,
                                   input.facts.shape.value_or(Shape()) | std::views::transform(&Dim::text));
    if (!sizes.empty())
        sizes[random() % 3 == 0 ? random() % sizes.size() : 0] = word({"1", "2", "4", "batch", "?"});
    // Few names, so that they clash and come back.
    const std::string name = word({"x", "y", "a", "y_0", "new name", "batch"});

    std::vector<Step> all{
        Edit(SetShapes{{{input.name, joined(sizes, ",")}}}),
        Edit(Rename{value, name, "value"}),
        Edit(Rename{random() % 2 == 0 ? output : Place{input.name}, name, "value"}),
        Edit(Rename{node, name, "node"}),
        Edit(Rename{{sizes.empty() ? "" : input.facts.shape->front().name()}, name, "dimension"}),
        Edit(CutAtInputs{{value}}),
        Edit(CutAtOutputs{{value, other}}),
        Edit(AddOutput{value}),
        Edit(DropOutput{output}),
        Edit(SetType{random() % 2 == 0 ? output : Place{input.name}, word({"float16", "float64", "int32"})}),
        Edit(ComputeIn{{node}, "float64"}),
        Edit(RemoveNode{node}),
        Edit(Rewire{node, static_cast<std::uint32_t>(random() % 2), other}),
        Edit(InsertNode{value, word({"Relu", "Gelu", "Transpose", "Flatten", "Not", "com.microsoft.Gelu"})}),
        Edit(InsertNode{value, "Mul", {word({"2", other.name})}}),
        Edit(SetAttributes{node, {{word({"axis", "keepdims", "epsilon"}), word({"0", "1"})}}}),
        Edit(ReplaceConstant{value, "", word({"1", "[1, 2]"})}),
        Edit(SetMetadata{{{name, "text"}}}),
        Edit(SetOpset{static_cast<int>(9 + random() % 15)}),
        Edit(Shrink{word({"float16", "int8", "int4"})}),
        Edit(Unfuse()),
        Edit(Unfuse{{node}}),
        applyAll()};
    for (const Finding* finding : survey.listed())
        if (finding->kind == Finding::Kind::Applicable && !finding->key.fusion->isForOneSequence && all.size() < 26)
            all.emplace_back(steps::ApplyMatches::of(model, {finding->key}));
    return oneOf(all);
}

} // namespace fuselens::tests
