#include "core/run/samples/actual_sizes.h"

#include "core/model/proto/protos.h"
#include "core/model/transaction/names.h"
#include "core/run/loaded_model.h"
#include "core/run/samples/model_inputs.h"
#include "core/run/samples/realistic_sizes.h"

#include <unordered_set>

namespace fuselens {
namespace {

bool isCheapToLoad(const Model& model) {
    constexpr std::uint64_t mostBytes = 1'000'000'000;
    constexpr std::size_t mostNodes = 20'000;
    return Parameters::of(model).bytes <= mostBytes && model.operatorCount() <= mostNodes;
}

/// Results of the main graph whose shapes together hold every open size, and those of unknown rank.
std::vector<ValueId> valuesWithOpenSizes(const Model& model) {
    std::vector<ValueId> values;
    std::unordered_set<std::uint64_t> seen;
    for (const ValueId id : model.values()) {
        const Value& value = model[id];
        if (value.graph != Model::mainGraph || !value.producer || value.facts.type == ElementType::Unknown ||
            value.facts.container || !model.isRead(id))
            continue;
        const std::size_t before = seen.size();
        for (const Dim& size : value.facts.shape.value_or(Shape()))
            if (!size.value())
                seen.insert(size.hash());
        if (!value.facts.shape || seen.size() > before)
            values.push_back(id);
    }
    return values;
}

} // namespace

ActualSizes::ActualSizes(const Model& model, const RunSettings& settings) {
    Feed given = settings.inputs.empty() ? Feed() : settings.inputs.front();
    Sizes fixed;
    try {
        fixed = fixedSizes(model, model, settings.dims, given);
    } catch (const Error&) {
        given.clear();
    }
    const std::vector<Sizes> candidates = realisticSizes(model, fixed);
    try {
        observe(model, candidates, given, settings);
    } catch (const Error&) {
        inputs_ = candidates.front();
    }
    inferred_ = ConcreteSizes(model, inputs_);
}

void ActualSizes::observe(const Model& model, const std::vector<Sizes>& candidates, const Feed& given,
                          const RunSettings& settings) {
    inputs_ = candidates.front();
    const std::vector<ValueId> values = valuesWithOpenSizes(model);
    if (values.empty() || !isCheapToLoad(model))
        return;
    onnx::ModelProto proto = runnableProto(model);
    for (const ValueNames names(model, false); const ValueId id : values) {
        onnx::NodeProto& shape = *proto.mutable_graph()->add_node();
        shape.set_op_type("Shape");
        shape.add_input(names.of(id));
        shape.add_output(formatted("fuselens/shape of {}", id.index));
        proto.mutable_graph()->add_output()->set_name(shape.output(0));
    }
    const LoadedModel loaded(Runnable::inFile(std::move(proto), model, settings.progress), Runtime(settings.runtime));
    Outputs outputs;
    inputs_ = firstThatRuns(candidates, "the model", [&](const Sizes& sizes) {
        outputs = loaded.run(realisticInputs(model, sizes, given), settings.progress);
    });
    for (const auto [id, shape] : std::views::zip(values | std::views::reverse, outputs | std::views::reverse))
        record(model[id].facts, id, shape.integers());
}

void ActualSizes::record(const Facts& facts, ValueId value, const Integers& shape) {
    if (!facts.shape) {
        shapes_[value] = shape;
        return;
    }
    for (const auto [dim, size] : std::views::zip(*facts.shape, shape)) {
        dims_[dim.hash()] = size;
        if (dim.symbols() == Shape{dim})
            dim.evaluate([&](std::uint64_t symbol) { return symbols_[symbol] = size; });
    }
}

std::optional<Integers> ActualSizes::of(const std::vector<Dim>& dims) const {
    bool isKnown = true;
    const auto observed = [&](std::uint64_t symbol) {
        isKnown &= symbols_.contains(symbol);
        return isKnown ? symbols_.at(symbol) : 1;
    };
    Integers sizes;
    for (const Dim& dim : dims)
        sizes.push_back(dims_.contains(dim.hash()) ? dims_.at(dim.hash()) : inferred_.of(dim, observed));
    return isKnown ? std::optional(sizes) : std::nullopt;
}

std::optional<Integers> ActualSizes::shapeOf(const Model& model, ValueId value) const {
    if (const auto& shape = model[value].facts.shape)
        return of(*shape);
    return shapes_.contains(value) ? std::optional(shapes_.at(value)) : std::nullopt;
}

} // namespace fuselens
