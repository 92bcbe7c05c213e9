#include "core/by_hand/size_repair.h"

#include "core/operators/formula.h"
#include "core/operators/lists.h"
#include "core/operators/shape_rules.h"

#include <algorithm>
#include <set>

namespace fuselens {
namespace {

/// Inputs that must have the batch of the first.
struct Companion {
    std::string_view op;
    std::size_t input;
    std::size_t axis;
    std::size_t axisOfFirst;
    bool mayBeOne = false;
};
constexpr auto companions = std::to_array<Companion>({{"LSTM", 4, 0, 1},
                                                      {"LSTM", 5, 1, 1},
                                                      {"LSTM", 6, 1, 1},
                                                      {"GRU", 4, 0, 1},
                                                      {"GRU", 5, 1, 1},
                                                      {"RNN", 4, 0, 1},
                                                      {"RNN", 5, 1, 1},
                                                      {"GatherElements", 1, 0, 0},
                                                      {"RotaryEmbedding", 1, 0, 0},
                                                      {"RotaryEmbedding", 2, 0, 0},
                                                      {"RotaryEmbedding", 3, 0, 0},
                                                      {"EmbedLayerNormalization", 1, 0, 0},
                                                      {"EmbedLayerNormalization", 7, 0, 0},
                                                      {"MultiHeadAttention", 1, 0, 0},
                                                      {"MultiHeadAttention", 2, 0, 0},
                                                      {"MultiHeadAttention", 4, 0, 0},
                                                      {"MultiHeadAttention", 5, 0, 0, true},
                                                      {"GroupQueryAttention", 5, 0, 0},
                                                      {"SkipLayerNormalization", 1, 0, 0},
                                                      {"SkipSimplifiedLayerNormalization", 1, 0, 0}});

/// Whether all slices of a value along an axis, counted from the end, are known to be the same.
bool isUniform(const Model& model, ValueId id, std::int64_t back, int depth = 8) {
    const Facts& facts = model[id].facts;
    if (facts.fill || (facts.shape && (facts.rank() < back || facts.shape->end()[-back] == 1)))
        return true;
    if (const TensorPtr data = facts.constant; data && data->isReadable() && data->count() > 0) {
        const std::string bytes = data->bytes();
        const std::size_t run = bytes.size() / elementCount({data->dims.begin(), data->dims.end() - back}).value();
        const std::size_t slice = run / data->dims.end()[-back];
        return std::ranges::all_of(std::views::iota(0UZ, bytes.size() / run), [&](std::size_t at) {
            return bytes.compare(at * run, run - slice, bytes, at * run + slice, run - slice) == 0;
        });
    }
    const Node* node = depth > 0 ? model.producerOf(id) : nullptr;
    const auto isInputUniform = [&](ValueId input) { return !input || isUniform(model, input, back, depth - 1); };
    if (node && node->is("Gather") && node->integer("axis", 0) == 0 && model[node->input(0)].facts.rank() == 2 &&
        back > 1)
        return isUniform(model, node->input(1), back - 1, depth - 1);
    return node && (node->is("Expand") || node->is("Tile") ? isInputUniform(node->input(0))
                                                           : model.operatorOf(*node).has(trait::elementwise) &&
                                                                 std::ranges::all_of(node->inputs, isInputUniform));
}

/// For each open size of the model's inputs, one that has it.
std::vector<ValueId> sourcesOfSizes(const Model& model) {
    std::vector<ValueId> sources;
    std::set<std::uint64_t> seen;
    for (const ValueId id : model[Model::mainGraph].inputs)
        if (std::ranges::count_if(model[id].facts.shape.value_or(Shape()), [&](const Dim& size) {
                return !size.value() && seen.insert(size.hash()).second;
            }) > 0)
            sources.push_back(id);
    return sources;
}

Node readingAlso(Node node, const std::vector<ValueId>& more) {
    node.inputs.append_range(more);
    return node;
}

class Repairer {
public:
    Repairer(const Model& old, const Model& now, const Node& node, Growth& growth)
        : old_(old), now_(now), node_(node), growth_(growth),
          sources_(node.is("Reshape") ? sourcesOfSizes(now) : std::vector<ValueId>()),
          f_(now, readingAlso(node, sources_)),
          step_{.op = node.op, .domain = node.domain, .attributes = node.attributes, .opset = node.opset} {
        for (std::size_t index = 0; index < node.inputs.size(); ++index)
            step_.inputs.push_back(f_.in(index));
    }

    std::optional<SizeRepair> run() {
        const std::vector<ValueId> inputs = step_.inputs;
        if (node_.is("Reshape"))
            reshape();
        else if (node_.is("Expand"))
            expand();
        else if (node_.is("Resize"))
            resize();
        else if (node_.is("Slice"))
            slice();
        else if (node_.is("Squeeze"))
            squeeze();
        else if (node_.is("Concat") || node_.is("MatMul") || now_.operatorOf(node_).has(trait::elementwise))
            alignOperands();
        else if (!countRowsOfTables())
            alignCompanions();
        if (step_.inputs == inputs && !isChanged_)
            return {};
        const std::vector<ValueId> places = f_.add(step_, node_.outputs.size());
        std::vector<Facts> results;
        results.reserve(places.size());
        for (const ValueId place : places)
            results.push_back(f_.facts(place));
        if (wanted_)
            results.front().shape = wanted_;
        return SizeRepair{f_.giving(places), sources_, results, isGuess_};
    }

private:
    static Shape shapeIn(const Model& model, ValueId id) {
        return id ? model[id].facts.shape.value_or(Shape()) : Shape();
    }
    bool hasGrown(std::size_t input, std::size_t axis) const {
        const Shape shape = shapeIn(now_, node_.input(input));
        return axis < shape.size() && shape.size() == shapeIn(old_, node_.input(input)).size() &&
               growth_.has(shape[axis]);
    }

    void setList(const char* name, const Integers& list) {
        isChanged_ = true;
        std::erase_if(step_.attributes, [&](const Attribute& old) { return old.name == name; });
        if (const auto index = inputOfList(node_, name)) {
            step_.inputs.resize(std::max(step_.inputs.size(), *index + 1));
            step_.inputs[*index] = f_.ints(list);
        } else {
            step_.attributes.emplace_back(name, list);
        }
    }

    /// As a product of sizes of the first input and of the model's. None if it is no such thing.
    ValueId sizeAtRunTime(Dim size) {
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

    ValueId vectorOf(const std::vector<Formula::Term>& entries) {
        const ValueId joined = f_.concat(entries, 0);
        const auto numbers = f_.facts(joined).integers();
        return numbers ? f_.ints(*numbers) : joined;
    }

    void reshape() {
        const Shape from = shapeIn(now_, node_.input(0));
        const Shape inferred = shapeIn(now_, node_.output(0));
        const auto& target = f_.facts(f_.required(1)).elements;
        if (!target || !old_[node_.output(0)].facts.shape)
            return;
        const auto wanted = growth_.reshaped(shapeIn(old_, node_.input(0)), from, shapeIn(old_, node_.output(0)),
                                             std::ranges::find(*target, -1) - target->begin());
        const bool followsInput = std::ranges::any_of(*target, [&](const Dim& size) { return growth_.has(size); });
        if (!wanted || wanted->shape == inferred || (followsInput && product(from) == product(inferred)))
            return;
        if (wanted->moved) {
            const ValueId batch = sizeAtRunTime(wanted->moved->back());
            const ValueId outer = sizeAtRunTime(wanted->moved->front());
            if (!batch || !outer)
                return;
            step_.inputs[0] =
                f_.transpose(f_("Reshape", {f_.in(0), vectorOf({outer, batch, f_.ints({-1})})}), {1, 0, 2});
        }
        std::vector<Formula::Term> entries;
        std::vector<std::size_t> open;
        for (const auto [axis, size] : std::views::enumerate(wanted->shape)) {
            const bool isCopied = !wanted->moved && !size.value() && axis < std::ssize(from) && from[axis] == size;
            const ValueId entry = isCopied ? f_.ints({0}) : sizeAtRunTime(size);
            if (!isCopied && !size.value())
                open.insert(entry ? open.end() : open.begin(), axis);
            entries.emplace_back(entry ? entry : f_.slice(f_.in(1), 0, axis, axis + 1));
        }
        if (!open.empty())
            entries[open.front()] = f_.ints({-1});
        step_.attributes.clear();
        step_.inputs[1] = vectorOf(entries);
        wanted_ = wanted->shape;
    }

    void expand() {
        const Shape from = shapeIn(now_, node_.input(0));
        const Shape target = f_.facts(f_.required(1)).elements.value_or(Shape());
        std::vector<Formula::Term> entries;
        for (const auto [index, size] : std::views::enumerate(target)) {
            const std::int64_t axis = index + std::ssize(from) - std::ssize(target);
            const bool isBaked = axis >= 0 && hasGrown(0, axis) && size.value() > 1;
            isChanged_ |= isBaked;
            entries.emplace_back(isBaked ? f_.ints({1}) : f_.slice(f_.in(1), 0, index, index + 1));
        }
        if (isChanged_)
            step_.inputs[1] = vectorOf(entries);
    }

    /// The batch follows the input. An image does so if it was made a whole number of times larger.
    void resize() {
        const Shape before = shapeIn(old_, node_.input(0));
        const Shape from = shapeIn(now_, node_.input(0));
        const Shape target = f_.in(3) ? f_.facts(f_.in(3)).elements.value_or(Shape()) : Shape();
        if (target.size() != from.size() || before.size() != from.size() || node_.find<Integers>("axes"))
            return;
        std::vector<Formula::Term> entries;
        for (const auto [axis, size] : std::views::enumerate(target)) {
            const auto times = size.value() && hasGrown(0, axis) ? exactQuotient(size, before[axis]) : std::nullopt;
            const ValueId entry = times ? sizeAtRunTime(from[axis] * *times) : ValueId();
            isChanged_ |= static_cast<bool>(entry);
            entries.emplace_back(entry ? entry : f_.slice(f_.in(3), 0, axis, axis + 1));
        }
        if (isChanged_)
            step_.inputs[3] = vectorOf(entries);
    }

    /// An end that was the size of its axis is the end of that.
    void slice() {
        const Shape before = shapeIn(old_, node_.input(0));
        Integers ends = listOf(now_, node_, "ends").value_or(Integers());
        const auto axes = listOf(now_, node_, "axes");
        const Integers given = ends;
        for (std::size_t index = 0; axes && index < ends.size(); ++index) {
            const std::size_t axis = shapes::axisIndex(axes->empty() ? index : axes->at(index), before.size());
            if (hasGrown(0, axis) && ends[index] < INT32_MAX && ends[index] >= before[axis].value().value_or(INT64_MAX))
                ends[index] = INT64_MAX;
        }
        if (ends != given)
            setList("ends", ends);
    }

    /// Without axes, it would take the batch away whenever that is 1.
    void squeeze() {
        Integers axes;
        for (const auto [axis, size] : std::views::enumerate(shapeIn(old_, node_.input(0))))
            if (size == 1)
                axes.push_back(axis);
        if (!axes.empty() && listOf(now_, node_, "axes") == Integers() && old_[node_.output(0)].facts.shape)
            setList("axes", axes);
    }

    /// Gives an input the size that another has grown to, or with `broadcasts` the size 1.
    void align(std::size_t input, std::size_t axis, std::size_t leader, std::size_t leaderAxis, bool broadcasts) {
        const Shape own = shapeIn(now_, node_.input(input));
        if (axis >= own.size() || !hasGrown(leader, leaderAxis) || !own[axis].value() ||
            own[axis] != shapeIn(old_, node_.input(leader))[leaderAxis])
            return;
        std::int64_t each = 1;
        if (!isUniform(now_, node_.input(input), std::ssize(own) - axis)) {
            each = growth_.sizePerSample(own[axis], shapeIn(now_, node_.input(leader))[leaderAxis]).value_or(0);
            if (each < 1 || (each == 1 && f_.facts(f_.in(input)).constant))
                return;
            isGuess_ |= own[axis] != each;
        }
        ValueId& place = step_.inputs[input];
        if (own[axis] != each)
            place = f_.slice(place, axis, 0, each);
        if (broadcasts && each == 1)
            return;
        std::vector<Formula::Term> times(own.size(), f_.ints({1}));
        const ValueId length = f_.length(f_.in(leader), leaderAxis);
        times[axis] = each == 1 ? length : f_("Div", {length, f_.ints({each})});
        place = f_(each == 1 ? "Expand" : "Tile", {place, f_.concat(times, 0)});
    }

    /// Our fusion gives ONNX Runtime's operator tables with a row for each token of the batch, and counts them off.
    bool countRowsOfTables() {
        const Shape x = shapeIn(now_, node_.input(0));
        if (node_.fullOp() != "com.microsoft.RotaryEmbedding" || x.size() < 3 || !hasGrown(2, 0) ||
            shapeIn(now_, node_.input(2)).front() != x.front() * x.end()[-2])
            return false;
        const ValueId sizes = f_.concat({f_.length(f_.in(0), 0), f_.length(f_.in(0), -2)}, 0);
        step_.inputs[1] = f_("Reshape", {f_.countTo(f_.length(f_.in(2), 0)), sizes});
        return isGuess_ = true;
    }

    void alignOperands() {
        std::map<std::int64_t, std::pair<std::size_t, std::size_t>> leaders;
        const auto rankOf = [&](std::size_t input) { return std::ssize(shapeIn(now_, node_.input(input))); };
        for (std::size_t input = 0; input < node_.inputs.size(); ++input)
            for (std::int64_t axis = 0; axis < rankOf(input); ++axis)
                if (hasGrown(input, axis))
                    leaders.try_emplace(axis - rankOf(input), input, axis);
        if (const std::int64_t joined = node_.integer("axis", 0); node_.is("Concat"))
            leaders.erase(joined < 0 ? joined : joined - rankOf(0));
        if (node_.is("MatMul"))
            leaders.erase(leaders.lower_bound(-2), leaders.end());
        for (const auto& [back, leader] : leaders)
            for (std::size_t input = 0; input < node_.inputs.size(); ++input)
                if (rankOf(input) + back >= 0)
                    align(input, rankOf(input) + back, leader.first, leader.second, !node_.is("Concat"));
    }

    void alignCompanions() {
        for (const Companion& companion : companions) {
            // ONNX Runtime's takes tables and positions in another order, and a table has no batch.
            const bool isTable = node_.op == "RotaryEmbedding" && node_.input(3) &&
                                 companion.input != (node_.domain.empty() ? 3UZ : 1UZ);
            if (node_.op != companion.op || isTable ||
                (node_.op == "RotaryEmbedding" && shapeIn(now_, node_.input(companion.input)).size() < 2) ||
                (node_.op.starts_with("Skip") &&
                 shapeIn(now_, node_.input(1)).size() != shapeIn(now_, node_.input(0)).size()))
                continue;
            align(companion.input, companion.axis, 0, companion.axisOfFirst, companion.mayBeOne);
            align(0, companion.axisOfFirst, companion.input, companion.axis, false);
        }
    }

    const Model& old_;
    const Model& now_;
    const Node& node_;
    Growth& growth_;
    const std::vector<ValueId> sources_;
    Formula f_;
    /// The node as it is being rewritten. Its inputs are places.
    Node step_;
    bool isChanged_ = false;
    bool isGuess_ = false;
    std::optional<Shape> wanted_;
};

} // namespace

std::optional<SizeRepair> SizeRepair::of(const Model& old, const Model& now, const Node& node, Growth& growth) try {
    return Repairer(old, now, node, growth).run();
} catch (const std::out_of_range&) {
    return {}; // a malformed node, which the checker reports
}

} // namespace fuselens
