#include "core/compare/trials.h"

#include "core/run/samples/size_constraints.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

namespace fuselens {
namespace {

using enum AxisRole;

constexpr std::size_t maxPerKind = 6;

/// The constants that a value is compared with, and for inequalities their neighbours at ±1.
std::set<double> thresholdsOf(const Model& model, ValueId value) {
    static const std::set<std::string_view> comparing{"Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual",
                                                      "Max",   "Min"};
    std::set<double> numbers;
    for (const Use use : usesOfElements(model, value))
        if (const Node& node = model[use.node]; comparing.contains(node.op))
            for (const Facts* facts : model.inputFacts(node))
                if (const auto number = facts ? facts->number() : std::nullopt; number && std::abs(*number) < 1e6) {
                    numbers.insert(*number);
                    if (!node.is("Equal"))
                        numbers.insert_range(std::array{*number - 1, *number + 1});
                }
    return numbers;
}

/// The thresholds that dynamic sizes are compared with, since a branch may depend on them.
std::set<std::int64_t> sizeThresholdsOf(const Model& model) {
    std::set<std::int64_t> sizes;
    for (const ValueId id : model.values())
        if (const auto& elements = model[id].facts.elements;
            elements && elements->size() == 1 && !elements->front().name().empty())
            for (const double number : thresholdsOf(model, id))
                if (number > 1)
                    sizes.insert(static_cast<std::int64_t>(number));
    return sizes;
}

/// Whether each of the `large` sizes is the small one, or a power of two times it while that is above 1.
bool areInProportion(const std::vector<Dim>& small, const std::vector<Dim>& large) {
    return std::ranges::equal(small, large, [](const Dim& one, const Dim& other) {
        const auto less = one.value();
        const auto more = other.value();
        return less && more &&
               (less == more ||
                (*less > 1 && *more % *less == 0 && std::has_single_bit(static_cast<std::uint64_t>(*more / *less))));
    });
}

/// Whether inference shows that the model does the same at both sets of sizes, only at another scale. It does not if a
/// size is rounded, cut off, unknown or down to 1, or if a branch may depend on one.
bool onlyScales(const Model& model, const Sizes& small, const Sizes& large) {
    if (model.graphs().size() > 1)
        return false;
    const auto at = [&](const Sizes& sizes) {
        return withInputSizes(model, [&](const Value& input, std::size_t axis) -> Dim {
            const auto found = sizes.find(dimensionName(input, axis));
            return found == sizes.end() ? (*input.facts.shape)[axis] : found->second;
        });
    };
    const Model atSmall = at(small);
    const Model atLarge = at(large);
    return std::ranges::all_of(model.values(), [&](ValueId id) {
        const Facts& less = atSmall[id].facts;
        const Facts& more = atLarge[id].facts;
        return less.shape && more.shape && areInProportion(*less.shape, *more.shape) &&
               areInProportion(less.elements.value_or(Shape()), more.elements.value_or(Shape()));
    });
}

/// `large` with the sides of its pictures halved, once upright and once turned. Empty unless that still gives each side
/// another size than the usual one.
std::vector<Sizes> withHalvedSides(const Dimensions& dimensions, const Sizes& large, const Sizes& usual) {
    Sizes sides;
    for (const auto& [name, size] : dimensions.with(large, AxisRole::Side, 1))
        if (size != large.at(name))
            sides[name] = large.at(name) / 2;
    if (sides.empty())
        return {};
    const auto [shortest, longest] = std::ranges::minmax(sides | std::views::values);
    Sizes upright = large;
    Sizes turned = large;
    for (const auto& [name, size] : sides) {
        upright[name] = size;
        turned[name] = shortest + longest - size;
        if (upright[name] == usual.at(name) && turned[name] == usual.at(name))
            return {};
    }
    return {upright, turned};
}

class TrialPlanner {
public:
    TrialPlanner(const Dimensions& dimensions, const Sizes& usual) : dimensions_(dimensions), usual_(usual) {}

    std::vector<Trial> trials;

    void addOrdinary(const Model& first, const Model& second) {
        for (const int index : {0, 1, 2})
            trials.push_back({{usual_}, {index}});
        addOtherSizes(first, second);
        const Sizes oneRow = dimensions_.with(usual_, Batch, 1);
        for (const Sizes& edge : {oneRow, dimensions_.with(usual_, Length, 1), dimensions_.with(oneRow, Length, 1),
                                  dimensions_.with(usual_, Past, 0), dimensions_.withEmptyCaches(usual_)})
            for (const int index : {0, 1})
                trials.push_back({{edge}, {index}});
    }

    void addSettings(const Model& first, const Model& second) {
        std::map<std::string, std::set<double>> thresholds;
        std::set<std::string> withDefaults;
        InputStyle overriding;
        for (const Model* model : {&first, &second})
            for (const ValueId id : (*model)[Model::mainGraph].inputs) {
                const Value& input = (*model)[id];
                if (input.stored && input.stored->isReadable() && input.stored->count() <= 4096 &&
                    !withDefaults.insert(input.name).second)
                    overriding.overridden.push_back(input.name);
                if (!input.stored && input.facts.sizes().and_then(elementCount) == 1)
                    thresholds[input.name].merge(thresholdsOf(*model, id));
            }
        // Another setting may need other sizes, as another sample rate does.
        std::vector<Sizes> sizes = dimensions_.candidates(0);
        sizes.insert(sizes.begin(), usual_);
        for (const auto& [name, numbers] : thresholds)
            for (const double number : numbers | std::views::take(maxPerKind))
                trials.push_back({sizes, {.settings = {{name, number}}}});
        trials.push_back({{usual_}, overriding, true});
        for (const std::string& name : overriding.overridden | std::views::take(maxPerKind))
            trials.push_back({{usual_}, {.overridden = {name}}, true});
    }

    void addRows(const std::vector<ChangedRows>& changedRows) {
        for (const ChangedRows& changed : changedRows | std::views::take(maxPerKind)) {
            trials.push_back({{usual_}, {.rows = changed.rows}, true});
            // A table of positions is read as far as the sequence is long, and may start a few rows in.
            addLength({changed.rows.front() + 1});
        }
    }

    void addLength(const std::vector<std::int64_t>& lengths) {
        Trial& trial = trials.emplace_back(Trial{.isExtreme = true});
        for (const std::int64_t length : lengths)
            if (length <= longest)
                trial.sizes.append_range(
                    std::array{dimensions_.with(dimensions_.with(usual_, Batch, 1), Length, length),
                               dimensions_.with(usual_, Length, length)});
    }

    void addExtremes(bool hasFloat16) {
        // Squares overflow and underflow early in float16.
        for (const double spread : hasFloat16 ? std::vector{0.02, 8.0} : std::vector{1e-3, 0.03, 8.0, 100.0, 1e4})
            trials.push_back({{usual_}, {.spread = spread}, true});
        trials.push_back({{usual_}, {.limit = 16}, true});
        trials.push_back({{usual_}, {.limit = 256}, true});
        trials.push_back({{usual_}, {.index = 6, .limit = 1000, .isIrregular = true}, true});
        trials.push_back({{usual_}, {.index = 7, .isIrregular = true}, true});
    }

private:
    static constexpr std::int64_t longest = 2048;

    /// These trials give every dynamic axis a second size. A run costs as much as the picture's area, and with
    /// attention its square. So where half the sides show the same, the full ones count as extreme.
    void addOtherSizes(const Model& first, const Model& second) {
        std::vector<Sizes> others = dimensions_.candidates(1);
        if (others.size() > 1)
            std::erase(others, usual_);
        const std::vector<Sizes> halved = withHalvedSides(dimensions_, others.front(), usual_);
        const bool areHalvesEnough = !halved.empty() && onlyScales(second, halved.front(), others.front()) &&
                                     onlyScales(first, halved.front(), others.front());
        for (const int index : {3, 4, 5}) {
            if (areHalvesEnough)
                trials.emplace_back(std::vector{halved[index % 2]}, InputStyle{index}).sizes.append_range(others);
            trials.push_back({others, {index}, areHalvesEnough});
        }
    }

    const Dimensions& dimensions_;
    const Sizes& usual_;
};

} // namespace

std::vector<Trial> planTrials(const Model& first, const Model& second, const Dimensions& dimensions, const Sizes& usual,
                              const std::vector<ChangedRows>& changedRows) {
    TrialPlanner planner(dimensions, usual);
    planner.addOrdinary(first, second);
    planner.addSettings(first, second);
    planner.addRows(changedRows);
    const auto hasFloat16 = [](const Model& model) {
        return std::ranges::any_of(model.values(),
                                   [&](ValueId id) { return model[id].facts.type == ElementType::Float16; });
    };
    planner.addExtremes(hasFloat16(first) || hasFloat16(second));
    std::set<std::int64_t> lengths = sizeThresholdsOf(first);
    lengths.merge(sizeThresholdsOf(second));
    for (const std::int64_t length : lengths | std::views::take(maxPerKind))
        planner.addLength({length});
    planner.addLength({200, 64, 32, 16});
    return std::move(planner.trials);
}

} // namespace fuselens
