#include "core/run/samples/concrete_sizes.h"

#include "core/run/samples/size_constraints.h"

#include <algorithm>

namespace fuselens {

std::optional<bool> isTaken(const Model& model, GraphId body) {
    const NodeId owner = model[body].owner;
    if (!owner || !model[owner].is("If") || !model[owner].input(0))
        return {};
    return model[model[owner].input(0)].facts.number().transform(
        [&](double condition) { return (condition != 0) == (model[body].name == "then_branch"); });
}

ConcreteSizes::ConcreteSizes(const Model& model, const Sizes& sizes) {
    const Model sized = withInputSizes(
        model, [&](const Value& input, std::size_t axis) -> Dim { return sizes.at(dimensionName(input, axis)); });
    for (const GraphId graph : sized.graphs())
        if (const auto taken = isTaken(sized, graph))
            isTaken_[graph] = *taken;
    // A size can fall below its minimum, for example after a convolution whose window does not fit.
    const auto isTooSmall = [this](const Dim& dim) {
        bool isKnown = true;
        const std::int64_t size = of(dim, [&](std::uint64_t /*symbol*/) {
            isKnown = false;
            return 1;
        });
        return isKnown && size < dim.least().value_or(0);
    };
    for (const ValueId id : model.values()) {
        if (runs(model, model[id].graph) == false)
            continue;
        const Facts& fixed = sized[id].facts;
        learn(model[id].facts.shape, fixed.shape);
        learn(model[id].facts.elements, fixed.elements);
        if (const auto& shape = model[id].facts.shape;
            shape && model[id].graph == Model::mainGraph && std::ranges::any_of(*shape, isTooSmall))
            isPlausible_ = false;
    }
    if (std::ranges::any_of(openConstraints(sized),
                            [](const SizeConstraint& unmet) { return unmet.a.value() && unmet.b.value(); }))
        isPlausible_ = false;
}

void ConcreteSizes::learn(const std::optional<Shape>& open, const std::optional<Shape>& fixed) {
    if (!open || !fixed || open->size() != fixed->size())
        return;
    for (const auto& [dim, size] : std::views::zip(*open, *fixed))
        if (!dim.value() && size.value() && dims_.try_emplace(dim.hash(), *size.value()).second &&
            dim.symbols() == Shape{dim})
            dim.evaluate([&](std::uint64_t symbol) { return symbols_[symbol] = *size.value(); });
}

std::vector<ConcreteSizes> ConcreteSizes::plausibleFor(const Model& model, const Sizes& fixed) {
    using enum AxisRole;
    constexpr std::size_t mostTried = 12; // each costs a pass of inference
    const Dimensions dimensions(model, fixed);
    const std::vector<Sizes> candidates = dimensions.candidates(0);
    for (const Sizes& sizes : candidates | std::views::take(mostTried)) {
        std::vector<ConcreteSizes> all{ConcreteSizes(model, sizes)};
        if (!all.front().isPlausible_)
            continue;
        const Sizes oneRow = dimensions.with(sizes, Batch, 1);
        const auto add = [&](const Sizes& edge) {
            if (edge != sizes)
                if (ConcreteSizes concrete(model, edge); concrete.isPlausible_)
                    all.push_back(std::move(concrete));
        };
        add(dimensions.with(oneRow, Length, 1));
        if (all.size() == 1)
            add(oneRow);
        add(dimensions.with(sizes, Past, 0));
        return all;
    }
    return {};
}

std::int64_t ConcreteSizes::of(const Dim& dim, const std::function<std::int64_t(std::uint64_t)>& guess) const {
    if (const auto found = dims_.find(dim.hash()); found != dims_.end())
        return found->second;
    return dim.evaluate([&](std::uint64_t symbol) {
        const auto found = symbols_.find(symbol);
        return found == symbols_.end() ? guess(symbol) : found->second;
    });
}

std::optional<bool> ConcreteSizes::runs(const Model& model, GraphId graph) const {
    std::optional<bool> answer = true;
    for (; model[graph].owner; graph = model[model[graph].owner].graph) {
        const auto found = isTaken_.find(graph);
        if (found != isTaken_.end() && !found->second)
            return false;
        if (found == isTaken_.end() && model[model[graph].owner].is("If"))
            answer.reset();
    }
    return answer;
}

} // namespace fuselens
