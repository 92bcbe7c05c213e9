#include "core/compare/subgraph_check.h"

#include "core/base/hash.h"
#include "core/files/submodel.h"
#include "core/model/graph/description.h"
#include "core/run/samples/model_inputs.h"

#include <algorithm>
#include <cmath>

namespace fuselens {
namespace {

using enum CheckResult::Answer;

constexpr double usualSpread = 1.5;

bool isRandom(const Facts& facts) {
    return !facts.constant && !facts.fill && !facts.elements;
}

bool hasThreshold(const Node& node) {
    static const std::set<std::string_view> operators{
        "Clip", "Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Max", "Min", "Mod"};
    return operators.contains(node.op);
}

bool isAllNaN(const Tensor& tensor) {
    if (!isFloating(tensor.type) || tensor.count() == 0)
        return false;
    const auto isNaN = [](double number) { return std::isnan(number); };
    const Tensor start{tensor.type, {1}, tensor.bytes(0, bitsOf(tensor.type) / 8)};
    return isNaN(start.numbers().front()) && std::ranges::all_of(tensor.numbers(), isNaN);
}

/// The part's key in a RunnableCache. Empty if its runnable may depend on more, such as the numbers that it is fed.
std::optional<std::string> structureOf(const SubgraphCheck::Part& part) {
    using namespace description;
    const Model& model = part.model;
    std::string key;
    std::unordered_map<ValueId, std::size_t> numbers{{ValueId(), 0}};
    // Returns false for a newly seen constant whose contents cannot be put in the key.
    const auto add = [&](ValueId id, bool isConstantIfNew) {
        const auto [entry, isNew] = numbers.try_emplace(id, numbers.size());
        append(key, entry->second);
        if (!isNew)
            return true;
        const Facts& facts = model[id].facts;
        append(key, facts.type);
        append(key, facts.rank().value_or(-1));
        if (facts.shape)
            append(key, *facts.shape | std::views::transform(&Dim::hash));
        return !isConstantIfNew || appendContents(key, facts);
    };
    const auto addAll = [&](const std::vector<ValueId>& ids, bool areConstantIfNew) {
        append(key, ids.size());
        return std::ranges::all_of(ids, [&](ValueId id) { return add(id, areConstantIfNew); });
    };

    const int opset = model[model[part.outputs.front()].graph].opset;
    append(key, opset);
    append(key, part.nodes.size());
    addAll({std::from_range, part.fed | std::views::keys}, false);
    for (const NodeId id : part.nodes)
        if (const Node& node = model[id]; node.opset < opset || node.opset != model[part.nodes.front()].opset ||
                                          model.operatorOf(node).has(trait::lacksCpuKernel) ||
                                          model.operatorOf(node).has(trait::random) || !appendOperation(key, node) ||
                                          !addAll(node.inputs, true) || !addAll(node.outputs, false))
            return {};
    return addAll(part.outputs, true) ? std::optional(key) : std::nullopt;
}

Runnable runnableOf(const SubgraphCheck::Part& part, SubgraphCheck::RunnableCache* cache) {
    const auto key = cache ? structureOf(part) : std::nullopt;
    if (key && cache->contains(*key))
        return cache->at(*key);
    Runnable runnable = Runnable::inMemory(
        anonymousSubmodel(part.model, part.nodes, {std::from_range, part.fed | std::views::keys}, part.outputs));
    if (key)
        cache->emplace(*key, runnable);
    return runnable;
}

} // namespace

SubgraphCheck::SubgraphCheck(const Part& before, const Part& after, std::vector<Input> inputs, GraphId graph,
                             const std::vector<ConcreteSizes>& sizeSets, RunnableCache* cache)
    : inputs_(std::move(inputs)), outputCount_(before.outputs.size()) {
    for (const auto& [part, side] : {std::pair{&before, &before_}, {&after, &after_}}) {
        side->runnable = runnableOf(*part, cache);
        side->inputs.append_range(part->fed | std::views::values);
        chooseScales(*part);
    }
    for (const ConcreteSizes& concrete : sizeSets)
        if (const auto runs = concrete.runs(before.model, graph); runs != false)
            addInputSizes(concrete, &concrete == sizeSets.data() ? 0 : 1, !runs);
    fallbackStart_ = inputSizes_.size();
    // The original may need sizes to agree that we do not know to be related.
    for (const ConcreteSizes& concrete : sizeSets | std::views::take(1))
        addInputSizes(concrete, 8, true);
    for (const std::int64_t commonSize : {0, 8, 1})
        addInputSizes({}, commonSize, true);
}

/// Picks input magnitudes that expose the part's constants: the square root of an epsilon, the size of a threshold.
void SubgraphCheck::chooseScales(const Part& part) {
    const auto addEpsilon = [this](double epsilon) { addScale(std::max(std::sqrt(epsilon), 1e-9)); };
    for (const NodeId id : part.nodes) {
        const Node& node = part.model[id];
        if (const auto* epsilon = node.find<float>("epsilon"))
            addEpsilon(*epsilon);
        for (const ValueId output : node.outputs)
            if (output && unitRoundoffOf(part.model[output].facts.type) > unitRoundoffOf(coarsest_))
                coarsest_ = part.model[output].facts.type;
        for (const Facts* facts : part.model.inputFacts(node)) {
            if (facts && unitRoundoffOf(facts->type) > unitRoundoffOf(coarsest_))
                coarsest_ = facts->type;
            const double number = facts ? facts->number().value_or(NAN) : NAN;
            if (node.is("Add") && number >= 0 && number < 0.1 && isFloating(facts->type))
                addEpsilon(number);
            const bool onSizes = node.output(0) && part.model[node.output(0)].facts.elements;
            if (hasThreshold(node) && !onSizes && std::abs(number) < 1e6)
                scales_.insert({std::max(std::abs(number), usualSpread), number});
        }
    }
}

void SubgraphCheck::addInputSizes(const ConcreteSizes& concrete, std::int64_t commonSize, bool isGuessed) {
    InputSizes sizes{.isGuessed = isGuessed};
    std::map<std::uint64_t, std::int64_t> chosen;
    // Distinct sizes above 1 show a mix-up of axes.
    const auto guess = [&](std::uint64_t symbol) {
        constexpr std::array primes{2, 3, 5, 7, 11, 13};
        sizes.isGuessed = true;
        return chosen.try_emplace(symbol, commonSize > 0 ? commonSize : primes.at(chosen.size() % primes.size()))
            .first->second;
    };
    const auto numbersOf = [&](const std::optional<Shape>& dims) {
        Integers numbers;
        for (const Dim& dim : dims.value_or(Shape()))
            numbers.push_back(concrete.of(dim, guess));
        return numbers;
    };
    // A value of unknown rank gets the shape of a constant, under one more axis.
    Integers unknown{8};
    for (const Input& input : inputs_)
        if (input.facts.constant && input.facts.constant->count() > 1)
            unknown = input.facts.constant->dims;
    unknown.insert(unknown.begin(), 3);
    for (const Input& input : inputs_) {
        sizes.shapes.push_back(input.facts.shape ? numbersOf(input.facts.shape) : unknown);
        sizes.elements.push_back(numbersOf(input.facts.elements));
        sizes.isGuessed |= !input.facts.shape;
    }
    const auto isAlike = [&](const InputSizes& other) {
        return other.shapes == sizes.shapes && other.elements == sizes.elements;
    };
    if (std::ranges::none_of(inputSizes_, isAlike))
        inputSizes_.push_back(std::move(sizes));
}

Feed SubgraphCheck::feed(const InputSizes& sizes, const Scale& scale, int repeat) const {
    Random random(repeat + 1);
    // Squares overflow and underflow early in float16.
    const double spread = coarsest_ == ElementType::Float16 ? std::clamp(scale.first, 4e-3, 8.0) : scale.first;
    const auto limit = static_cast<std::int64_t>(scale.first > usualSpread ? 2 * scale.first : 2);
    Feed values;
    for (const auto& [i, input] : std::views::enumerate(inputs_)) {
        const Facts& facts = input.facts;
        TensorPtr& tensor = values[std::to_string(i)] = facts.constant;
        if (tensor)
            continue;
        tensor = random.tensor(facts.type, sizes.shapes[i], spread, input.rows.value_or(limit));
        const bool hitsThreshold = scale.second && repeat == 0 && !input.rows && facts.type != ElementType::Bool;
        if (isRandom(facts) && !hitsThreshold)
            continue;
        std::vector<double> numbers = tensor->numbers();
        if (facts.elements)
            numbers.assign_range(sizes.elements[i]);
        else if (facts.fill)
            std::ranges::fill(numbers, *facts.fill);
        else if (!numbers.empty() && (isFloating(facts.type) || *scale.second >= 0))
            numbers.front() = *scale.second;
        tensor = Tensor::of(facts.type, sizes.shapes[i], numbers);
    }
    return values;
}

std::size_t SubgraphCheck::hashWithoutWeights() const {
    using description::append;
    std::string all;
    all.reserve(4096);
    for (const Side* side : {&before_, &after_}) {
        append(all, side->runnable.model);
        append(all, side->inputs);
    }
    append(all, inputSizes_.size());
    for (const InputSizes& sizes : inputSizes_) {
        append(all, sizes.shapes);
        append(all, sizes.elements);
        append(all, sizes.isGuessed);
    }
    for (const auto& [facts, rows] : inputs_) {
        append(all, rows.value_or(-1));
        append(all, facts.fill.value_or(NAN));
        append(all, facts.constant != nullptr);
        if (facts.constant && facts.constant->count() == 1)
            append(all, facts.constant->bytes());
    }
    return std::hash<std::string>()(all);
}

std::size_t SubgraphCheck::hashOfWeights() const {
    std::size_t hash = 0;
    for (const Input& input : inputs_)
        if (input.facts.constant)
            hash = mix(hash, std::hash<std::string>()(input.facts.constant->bytes()));
    return hash;
}

RunPair SubgraphCheck::pairIn(const Runtime& runtime, const Progress& progress) const {
    const auto run = [&runtime, &progress](const Side& side, const Feed& values) {
        Feed own;
        for (const auto [i, input] : std::views::enumerate(side.inputs))
            own["in" + std::to_string(i)] = values.at(std::to_string(input));
        return LoadedModel(side.runnable, runtime).run(own, progress);
    };
    return {[=, this](const Feed& values) { return run(before_, values); },
            [=, this](const Feed& values) {
                try {
                    return run(after_, values);
                } catch (const Refusal& refusal) {
                    if (refusal.lacksKernel())
                        throw Error("{}", refusal.what());
                    throw SecondFails("the replacement does not run; {}", refusal.what());
                }
            }};
}

/// Returns nothing if no run was conclusive. Throws Refusal if the original does not run.
std::optional<CheckResult> SubgraphCheck::run(const InputSizes& sizes, bool atAllScales, const RunPair& pair) const {
    std::int64_t randomElements = 0;
    for (const auto& [input, shape] : std::views::zip(inputs_, sizes.shapes))
        randomElements += isRandom(input.facts) && !input.rows ? elementCount(shape).value_or(0) : 0;
    std::vector<Scale> scales{{usualSpread, {}}};
    if (atAllScales && randomElements > 0)
        scales.append_range(scales_);
    const std::int64_t repeats = atAllScales && randomElements > 0 ? std::clamp(32 / randomElements, 1Z, 8Z) : 1;

    std::optional<CheckResult> result;
    for (const auto& [scale, repeat] :
         std::views::cartesian_product(scales, std::views::iota(0, static_cast<int>(repeats))))
        try {
            const Feed values = feed(sizes, scale, repeat);
            const Outputs want = pair.first(values);
            const JudgingRules rules{.coarsest = {outputCount_, coarsest_}, .mayOverflow = scale.first > 10};
            for (const auto& [check, output] : std::views::zip(judge(pair, values, want, rules), want))
                if (check.answer == Differs && !check.cosine)
                    throw SecondFails("{}", check.note);
                else if (check.answer == Differs || (check.answer == Same && !isAllNaN(output)))
                    mergeInto(result, check);
            if (result && result->answer == Differs)
                break;
        } catch (const Refusal&) {
            if (&scale == scales.data() && repeat == 0)
                throw;
        }
    return result;
}

CheckResult SubgraphCheck::run(const Runtime& runtime, const Progress& progress, Effort effort) const {
    const bool isThorough = effort == Effort::AllSizesAndScales;
    std::optional<CheckResult> result;
    std::string obstacle;
    for (std::size_t i = 0; i < inputSizes_.size() && (!result || (isThorough && i < fallbackStart_)); ++i)
        try {
            if (const auto check = run(inputSizes_[i], isThorough && !result, pairIn(runtime, progress)))
                mergeInto(result, *check);
        } catch (const LoadRefusal& refusal) {
            return {NotChecked, 0, refusal.what()};
        } catch (const Refusal& refusal) {
            obstacle = obstacle.empty() ? refusal.what() : obstacle;
        } catch (const SecondFails& failure) {
            if (!inputSizes_[i].isGuessed)
                return {Differs, 0, failure.what()};
            return {NotChecked, 0, formatted("its sizes are not known, and at guessed ones {}", failure.what())};
        }
    if (!result)
        return {NotChecked, 0, obstacle.empty() ? "random inputs give no usable result" : obstacle};
    if (const auto& defined = after_.runnable.byDefinition; !defined.empty() && result->answer == Same)
        result->note = formatted("{} has no CPU kernel, and ran as its definition", joined(defined, ", "));
    return *result;
}

} // namespace fuselens
