// Exporters build a causal mask in dozens of ways, from sizes that are known only at run time, so it can neither be
// matched by a pattern nor be folded. Instead, one element of it is evaluated symbolically, for query i and key j.
//
// The evaluation walks backwards from the mask. Each node that moves data (Expand, Unsqueeze, Slice) maps the indices
// into its input, and each elementwise node combines the elements of its inputs. An element is either affine in i and
// j, or a threshold function of j − i, which for a sliding window has two steps. Anything else ends the proof.
//
// Example: Where(Range(0, T) <= Unsqueeze(Range(T − S, T), 1), 0, -∞). The Ranges give j and i + T − S. The comparison
// gives "1 if j − i ≤ T − S, else 0", and the Where "0 if j − i ≤ T − S, else -∞". That limit makes it causal.
#include "core/fuse/match/causal_mask.h"

#include "core/fuse/match/views.h"
#include "core/model/operators/evaluation.h"
#include "core/model/operators/shape_rules.h"

#include <algorithm>

namespace fuselens {
namespace {

/// The integer queries·i + keys·j + offset, for query i and key j.
struct Affine {
    std::int64_t queries = 0;
    std::int64_t keys = 0;
    Dim offset;

    Affine plus(const Affine& other, std::int64_t sign) const {
        return {queries + sign * other.queries, keys + sign * other.keys, offset + other.offset * sign};
    }
};

/// `low` where j − i is at most `limit`, and else `high`. With a `window`, only so many values of j − i give `low`.
struct Threshold {
    double low = 0;
    double high = 0;
    Dim limit;
    std::int64_t window = 0;

    bool isFlat() const { return low == high; }
    /// The values of j − i after which the element changes, in rising order.
    std::vector<Dim> limits() const {
        if (isFlat())
            return {};
        return window > 0 ? std::vector{limit - window, limit} : std::vector{limit};
    }
};

/// One element of a tensor as a function of i and j. The monostate means that it has neither form.
using Element = std::variant<std::monostate, Affine, Threshold>;
/// For each axis, the index, if it matters and is known.
using Indices = std::vector<std::optional<Affine>>;

/// `then` where `affine` is at most 0, and else `otherwise`.
Element atMostZero(const Affine& affine, double then, double otherwise) {
    if (affine.keys == 1 && affine.queries == -1)
        return Threshold{then, otherwise, affine.offset * -1};
    if (affine.keys == -1 && affine.queries == 1)
        return Threshold{otherwise, then, affine.offset - 1};
    if (affine.keys <= 0 && affine.queries <= 0 && (affine.offset * -1).isAtLeast(0))
        return Threshold{then, then};
    return {};
}

/// `then` up to `diagonal` above the main one of the last two axes, and else `otherwise`.
Element triangle(const Indices& indices, const Dim& diagonal, double then, double otherwise) {
    if (indices.size() < 2 || !indices.back() || !indices.end()[-2])
        return {};
    return atMostZero(indices.back()->plus(*indices.end()[-2], -1).plus({.offset = diagonal}, -1), then, otherwise);
}

/// An element of a constant that is uniform, counts 0, 1, 2, …, or is triangular.
Element elementOfTable(const Tensor& table, const Indices& indices) {
    constexpr std::int64_t largest = 1 << 22;
    if (!table.isReadable() || table.count() == 0 || table.count() > largest || table.dims.empty())
        return {};
    const std::vector<double> numbers = table.numbers();
    const auto isEverywhere = [&](const auto& wanted) {
        return std::ranges::equal(numbers, std::views::iota(0Z, table.count()), {}, {}, wanted);
    };
    const double first = numbers.front();
    if (isEverywhere([&](std::int64_t) { return first; }))
        return Threshold{first, first};
    if (const auto& index = indices[std::ranges::max_element(table.dims) - table.dims.begin()];
        std::ranges::max(table.dims) == table.count())
        return index && first == 0 && isEverywhere([](std::int64_t at) { return static_cast<double>(at); })
                   ? Element(*index)
                   : Element();
    const std::int64_t columns = table.dims.back();
    const std::int64_t rows = table.dims.end()[-2];
    const std::int64_t diagonal = std::ranges::count(numbers | std::views::take(columns), first) - 1;
    const double last = numbers[columns - 1];
    const bool isTriangle =
        isEverywhere([&](std::int64_t at) { return at % columns - at / columns % rows <= diagonal ? first : last; });
    return isTriangle ? triangle(indices, diagonal, first, last) : Element();
}

/// Maps indices into a tensor of the shape `own` that is broadcast to `wide`. Without padding, a mask is as long as the
/// keys are, even if the model has another symbol for its length.
Indices beforeBroadcast(const Indices& indices, const Shape& wide, const Shape& own, CausalMask::Padding padding) {
    Indices result(own.size());
    for (std::size_t back = 1; back <= std::min(own.size(), wide.size()); ++back)
        if (const Dim& size = own.end()[-back];
            coincide(size, wide.end()[-back]) || (size != 1 && padding == CausalMask::Padding::AssumedAway))
            result.end()[-back] = indices.end()[-back];
        else if (size == 1)
            result.end()[-back] = Affine();
    return result;
}

/// Maps indices into a tensor whose shape `own` differs from `from` only in axes of 1.
Indices beforeReshape(const Indices& indices, const Shape& from, const Shape& own) {
    Indices result(own.size());
    std::size_t next = 0;
    for (const auto [index, size] : std::views::zip(result, own)) {
        while (next < from.size() && from[next] == 1 && size != 1)
            ++next;
        if (next < from.size() && from[next] == size)
            index = indices[next++];
        else if (size == 1)
            index = Affine();
        else
            return Indices(own.size());
    }
    return result;
}

/// The limits of all the thresholds in rising order. Nothing if their order is not known.
std::optional<std::vector<Dim>> sortedLimits(const std::vector<Element>& thresholds) {
    std::vector<Dim> sorted;
    for (const Element& threshold : thresholds)
        for (const Dim& limit : std::get<Threshold>(threshold).limits()) {
            const auto place =
                std::ranges::find_if(sorted, [&](const Dim& own) { return !(limit - own).isAtLeast(0); });
            if (place != sorted.end() && !(*place - limit).isAtLeast(0))
                return {};
            if (!std::ranges::contains(sorted, limit))
                sorted.insert(place, limit);
        }
    return sorted;
}

/// The threshold's element up to each of the `limits`, which include its own, and after the last.
std::vector<double> samplesOf(const Threshold& threshold, const std::vector<Dim>& limits) {
    const std::vector<Dim> own = threshold.limits();
    bool isLow = own.size() < 2;
    std::vector samples{isLow ? threshold.low : threshold.high};
    for (const Dim& limit : limits) {
        isLow ^= std::ranges::contains(own, limit);
        samples.push_back(isLow ? threshold.low : threshold.high);
    }
    return samples;
}

/// The inverse of `samplesOf`.
Element thresholdThrough(const std::vector<double>& samples, const std::vector<Dim>& limits) {
    std::vector<std::size_t> changes;
    for (std::size_t index = 0; index < limits.size(); ++index)
        if (samples[index] != samples[index + 1])
            changes.push_back(index);
    if (changes.size() < 2)
        return Threshold{samples.front(), samples.back(), changes.empty() ? 0 : limits[changes[0]]};
    const auto window = (limits[changes[1]] - limits[changes[0]]).value();
    if (changes.size() > 2 || samples.front() != samples.back() || !window)
        return {};
    return Threshold{samples[changes[1]], samples.back(), limits[changes[1]], *window};
}

class MaskEvaluator {
public:
    MaskEvaluator(const Model& model, GraphId graph, CausalMask::Padding padding)
        : model_(model), graph_(graph), padding_(padding) {}

    CausalMask found;

    Element read(ValueId id, const Indices& indices) {
        const Value& value = model_[id];
        const Facts& facts = value.facts;
        if (const auto number = facts.uniform())
            return Threshold{*number, *number};
        if (facts.constant)
            return elementOfTable(*facts.constant, indices);
        if (facts.elements && facts.elements->size() == 1)
            return Affine{.offset = facts.elements->front()};
        if (padding_ == CausalMask::Padding::AssumedAway && value.kind == Value::Kind::Input &&
            value.graph == Model::mainGraph && facts.rank() == 2) {
            found.ones.push_back(id);
            return Threshold{1, 1};
        }
        const Node* node = model_.producerOf(id);
        const auto hasShape = [this](ValueId input) { return !input || model_[input].facts.shape; };
        if (!node || node->graph != graph_ || !node->domain.empty() || node->hasReferences() || node->opset < 7 ||
            !node->input(0) || !std::ranges::all_of(node->inputs, hasShape) || found.nodes.size() > mostNodes)
            return {};
        found.nodes.push_back(value.producer);
        return model_.operatorOf(*node).has(trait::elementwise) ? compute(*node, indices) : readThrough(*node, indices);
    }

private:
    /// This also bounds the recursion.
    static constexpr std::size_t mostNodes = 200;

    const Shape& shapeOf(ValueId id) const { return *model_[id].facts.shape; }

    std::optional<Dim> single(ValueId id) const {
        const auto& elements = model_[id].facts.elements;
        return elements && elements->size() == 1 ? std::optional(elements->front()) : std::nullopt;
    }

    Element readThrough(const Node& node, const Indices& indices) {
        const ValueId x = node.input(0);
        const Shape& shape = shapeOf(node.output(0));
        const Operator& op = model_.operatorOf(node);
        if (node.is("Range"))
            return indices.size() == 1 && indices[0] && single(x) && node.input(2) && single(node.input(2)) == 1
                       ? Element(indices[0]->plus({.offset = *single(x)}, 1))
                       : Element();
        if (node.is("Expand"))
            return read(x, beforeBroadcast(indices, shape, shapeOf(x), padding_));
        if (op.has(trait::keepsOrder))
            return read(x, beforeReshape(indices, shape, shapeOf(x)));
        if (node.is("Slice"))
            return read(x, beforeSlice(node, indices));
        if (node.is("Trilu"))
            return readTrilu(node, indices);
        if (node.is("Concat") && node.inputs.size() == 2 && node.input(1))
            return readConcat(node, indices);
        // PyTorch writes the padded mask back over the causal one.
        if (node.is("ScatterND") && node.input(2) && padding_ == CausalMask::Padding::AssumedAway &&
            shapeOf(node.input(2)).size() == indices.size())
            return read(node.input(2), indices);
        // Without indices, only a tensor whose elements are all equal can be read.
        const bool looksUp = node.is("GatherND") || node.is("GatherElements");
        if (looksUp)
            addNodesBehind(node.input(1));
        return looksUp || op.has(trait::movesElements) ? read(x, Indices(shapeOf(x).size())) : Element();
    }

    /// Adds the nodes that compute some indices. A check of the match would otherwise draw those at random.
    void addNodesBehind(ValueId picks) {
        std::vector open{picks};
        for (std::size_t next = 0; next < open.size() && found.nodes.size() < mostNodes; ++next) {
            const Node* node = open[next] ? model_.producerOf(open[next]) : nullptr;
            if (!node || node->graph != graph_ || !node->domain.empty() || !node->bodies().empty())
                continue;
            const Value& value = model_[open[next]];
            if (!isShapeType(value.facts.type) || value.facts.elements || value.facts.constant ||
                std::ranges::contains(found.nodes, value.producer))
                continue;
            found.nodes.push_back(value.producer);
            open.append_range(node->inputs);
        }
    }

    Indices beforeSlice(const Node& node, Indices indices) const {
        const shapes::Call call{node, model_.inputFacts(node)};
        const auto starts = call.list("starts", 1);
        const auto axes = listOf(model_, node, "axes");
        const auto steps = listOf(model_, node, "steps");
        if (!starts || !axes || !steps || axes->size() != starts->size())
            return Indices(indices.size());
        for (const auto [i, axis] : std::views::enumerate(*axes)) {
            auto& index = indices.at(shapes::axisIndex(axis, indices.size()));
            const bool isPlain = index && (*starts)[i].isAtLeast(0) && (steps->empty() || steps->at(i) == 1);
            index = isPlain ? std::optional(index->plus({.offset = (*starts)[i]}, 1)) : std::nullopt;
        }
        return indices;
    }

    Element readTrilu(const Node& trilu, const Indices& indices) {
        const Element whole = read(trilu.input(0), indices);
        const auto* flat = std::get_if<Threshold>(&whole);
        const auto diagonal = trilu.input(1) ? single(trilu.input(1)) : Dim(0);
        if (!flat || !flat->isFlat() || !diagonal)
            return {};
        return trilu.integer("upper", 1) != 0 ? triangle(indices, *diagonal - 1, 0, flat->low)
                                              : triangle(indices, *diagonal, flat->low, 0);
    }

    /// A Concat of the mask for the cached keys, which every query sees, and the mask for the new keys.
    Element readConcat(const Node& concat, Indices indices) {
        const std::int64_t axis = concat.integer("axis", 0);
        if ((axis != -1 && axis + 1 != std::ssize(indices)) || indices.empty() || !indices.back() ||
            indices.back()->keys != 1 || indices.back()->offset != 0 ||
            shapeOf(concat.input(0)).size() != indices.size() || shapeOf(concat.input(1)).size() != indices.size())
            return {};
        const Dim past = shapeOf(concat.input(0)).back();
        const Element first = read(concat.input(0), Indices(indices.size()));
        indices.back()->offset = past * -1;
        const Element second = read(concat.input(1), indices);
        const auto* a = std::get_if<Threshold>(&first);
        const auto* b = std::get_if<Threshold>(&second);
        return a && b && a->isFlat() && a->low == b->low && (b->isFlat() || (b->limit == past && b->window == 0))
                   ? second
                   : Element();
    }

    Element compute(const Node& node, const Indices& indices) {
        std::vector<Element> inputs;
        for (const ValueId input : node.inputs)
            if (!input || std::holds_alternative<std::monostate>(inputs.emplace_back(read(
                              input, beforeBroadcast(indices, shapeOf(node.output(0)), shapeOf(input), padding_)))))
                return {};
        const auto isThreshold = [](const Element& input) { return std::holds_alternative<Threshold>(input); };
        if (model_.isPassThrough(node))
            return inputs.front();
        return std::ranges::all_of(inputs, isThreshold) ? computeThreshold(node, inputs) : computeAffine(node, inputs);
    }

    Element computeAffine(const Node& node, const std::vector<Element>& inputs) const {
        std::vector<Affine> terms;
        for (const auto [input, id] : std::views::zip(inputs, node.inputs)) {
            const auto* threshold = std::get_if<Threshold>(&input);
            const ElementType type = model_[id].facts.type;
            if ((type != ElementType::Int64 && type != ElementType::Int32) ||
                (threshold && (!threshold->isFlat() || std::abs(threshold->low) > INT32_MAX)))
                return {};
            terms.push_back(threshold ? Affine{.offset = static_cast<std::int64_t>(threshold->low)}
                                      : std::get<Affine>(input));
        }
        if (node.is("Cast"))
            return isShapeType(model_[node.output(0)].facts.type) &&
                           model_[node.output(0)].facts.type != ElementType::Bool
                       ? inputs.front()
                       : Element();
        if (terms.size() != 2)
            return {};
        if (node.is("Add") || node.is("Sub"))
            return terms[0].plus(terms[1], node.is("Add") ? 1 : -1);
        const bool isStrict = node.is("Less") || node.is("Greater");
        if (!isStrict && !node.is("LessOrEqual") && !node.is("GreaterOrEqual"))
            return {};
        const std::size_t smaller = node.op.starts_with("Less") ? 0 : 1;
        return atMostZero(terms[smaller].plus(terms[1 - smaller], -1).plus({.offset = isStrict ? 1 : 0}, 1), 1, 0);
    }

    /// Evaluates the node on one sample from each stretch between the limits of its inputs.
    Element computeThreshold(const Node& node, const std::vector<Element>& inputs) const {
        const auto limits = sortedLimits(inputs);
        if (!limits)
            return {};
        std::vector<Facts> samples;
        for (const auto [input, id] : std::views::zip(inputs, node.inputs)) {
            if (!isNumeric(model_[id].facts.type))
                return {};
            const std::vector<double> numbers = samplesOf(std::get<Threshold>(input), *limits);
            samples.push_back(Facts::of(Tensor::of(model_[id].facts.type, {std::ssize(numbers)}, numbers)));
        }
        std::vector<const Facts*> given;
        for (const Facts& sample : samples)
            given.push_back(&sample);
        const Facts inferred = inferNode(model_.operatorOf(node), node, given, 1).front();
        const TensorPtr result =
            inferred.tensor() ? inferred.tensor() : evaluate(model_.operatorOf(node), node, given, inferred);
        const std::vector<double> numbers = result ? result->numbers() : std::vector<double>();
        return numbers.size() == limits->size() + 1 ? thresholdThrough(numbers, *limits) : Element();
    }

    const Model& model_;
    GraphId graph_;
    CausalMask::Padding padding_;
};

} // namespace

std::optional<CausalMask> CausalMask::of(const Model& model, ValueId mask, GraphId graph, const Dim& queries,
                                         const Dim& keys, Padding padding) try {
    const auto& shape = model[mask].facts.shape;
    if (!shape)
        return {};
    MaskEvaluator evaluator(model, graph, padding);
    const Element element = evaluator.read(
        mask, beforeBroadcast({Affine{.queries = 1}, Affine{.keys = 1}}, {queries, keys}, *shape, padding));
    const auto* threshold = std::get_if<Threshold>(&element);
    if (!threshold || (!threshold->isFlat() && threshold->limit != keys - queries))
        return {};
    evaluator.found.shown = threshold->low;
    evaluator.found.hidden = threshold->high;
    evaluator.found.window = threshold->isFlat() ? 0 : threshold->window;
    return evaluator.found;
} catch (const std::out_of_range&) {
    return {}; // a node is malformed
}

} // namespace fuselens
