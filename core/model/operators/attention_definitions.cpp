// The definitions of the attention operators. Tensors that are split into heads are batch × heads × tokens × size.
#include "core/base/error.h"
#include "core/model/operators/definitions.h"

#include <cmath>

namespace fuselens::definitions {
namespace {

using enum ElementType;

const Integers swapTokensAndHeads{0, 2, 1, 3};

std::int64_t headCount(const Formula& f, const char* attribute = "num_heads") {
    const std::int64_t count = f.node.integer(attribute, 0);
    if (count < 1)
        throw Error("it lacks {}", attribute);
    return count;
}

ValueId splitHeads(Formula& f, ValueId x, std::int64_t count) {
    return f.rank(x) == 4 ? x : f.transpose(f.reshape(x, {0, 0, count, f.size(x, 2) / count}), swapTokensAndHeads);
}

ValueId mergeHeads(Formula& f, ValueId x, std::int64_t width) {
    return f.reshape(f.transpose(x, swapTokensAndHeads), {0, 0, width});
}

double lowestOf(ElementType type) {
    return type == Float16 ? -65504 : -3.38e38;
}

ValueId scoresOf(Formula& f, ValueId q, ValueId k) {
    const double scale = f.node.real("scale", 0);
    const ValueId scaled = f("Mul", {q, scale != 0 ? scale : 1 / std::sqrt(f.size(q, 3))});
    return f("MatMul", {scaled, f.transpose(k, {0, 1, 3, 2})});
}

ValueId weighted(Formula& f, ValueId scores, ValueId v) {
    return f("MatMul", {f("Softmax", {scores}, {{"axis", 3}}), v});
}

/// What the mask and `unidirectional` add to the scores. None if there is neither.
ValueId maskTerm(Formula& f, ValueId mask, ValueId q, ValueId k, ValueId past) {
    const ElementType type = f.facts(q).type;
    const ValueId zero = f.constant(Tensor::of(type, {}, {0}));
    const ValueId keys = f.countTo(f.length(k, 2));
    ValueId term;
    if (mask) {
        // Lengths and starts of both ends, or rank 4, are for GPUs.
        const auto count = f.rank(mask) == 1 ? f.facts(mask).shape->front() : Dim();
        const Dim batch = f.facts(q).shape->front();
        if (f.rank(mask) > 3 || (f.rank(mask) == 1 && count.value() && batch.value() && count != batch))
            throw Error("its mask has an unusual form");
        const ValueId keeps =
            f.rank(mask) == 1 ? f("Less", {keys, f.unsqueeze(f.cast(mask, Int64), {1, 2, 3})})
                              : f("Greater", {f.unsqueeze(mask, f.rank(mask) == 2 ? Integers{1, 2} : Integers{1}), 0.});
        term = f("Where",
                 {keeps, zero,
                  std::max<double>(f.node.real("mask_filter_value", -10000), type == Float16 ? -65504 : -INFINITY)});
    }
    if (f.node.integer("unidirectional", 0) == 0)
        return term;
    const ValueId queries = f.plus(f.countTo(f.length(q, 2)), past ? f.length(past, 2) : ValueId());
    return f("Where", {f("Greater", {keys, f.unsqueeze(queries, {1})}),
                       type == Float32 ? std::numeric_limits<float>::lowest() : lowestOf(type), term ? term : zero});
}

struct AttentionOutputs {
    ValueId result;
    ValueId keys;
    ValueId values;
};

AttentionOutputs attend(Formula& f, std::array<ValueId, 3> qkv, std::array<ValueId, 2> past, ValueId mask,
                        ValueId bias) {
    const std::int64_t count = headCount(f);
    const ValueId q = splitHeads(f, qkv[0], count);
    const auto afterPast = [&](ValueId earlier, ValueId x) { return earlier ? f.concat({earlier, x}, 2) : x; };
    const ValueId k = afterPast(past[0], splitHeads(f, qkv[1], count));
    const ValueId own = splitHeads(f, qkv[2], count);
    const ValueId v = afterPast(past[1], own);
    const ValueId scores = f.plus(f.plus(scoresOf(f, q, k), bias), maskTerm(f, mask, q, k, past[0]));
    return {mergeHeads(f, weighted(f, scores, v), count * f.size(own, 3)), k, v};
}

/// Applies a rotary embedding. `cos` and `sin` are batch × tokens × half the rotated width.
ValueId rotated(Formula& f, ValueId x, ValueId cos, ValueId sin, std::int64_t half, bool isInterleaved) {
    const std::int64_t size = f.size(x, 3);
    const auto part = [&](std::int64_t second) {
        if (!isInterleaved)
            return f.slice(x, 3, second * half, (second + 1) * half);
        return f("Slice", {x, f.ints({second}), f.ints({2 * half}), f.ints({3}), f.ints({2})});
    };
    const std::array parts{part(0), part(1)};
    const std::array angle{f.unsqueeze(cos, {1}), f.unsqueeze(sin, {1})};
    const ValueId first = f("Sub", {f("Mul", {parts[0], angle[0]}), f("Mul", {parts[1], angle[1]})});
    const ValueId second = f("Add", {f("Mul", {parts[1], angle[0]}), f("Mul", {parts[0], angle[1]})});
    const ValueId withRotation =
        isInterleaved ? f.reshape(f.concat({f.unsqueeze(first, {4}), f.unsqueeze(second, {4})}, 4), {0, 0, 0, 2 * half})
                      : f.concat({first, second}, 3);
    return 2 * half == size ? withRotation : f.concat({withRotation, f.slice(x, 3, 2 * half, size)}, 3);
}

/// Writes each row's new tokens after its earlier ones, and pads the cache with zeros up to `length`.
ValueId updatedCache(Formula& f, ValueId past, ValueId current, ValueId positions, ValueId start, ValueId length) {
    if (!past)
        return current;
    const ValueId pads = f.concat({f.ints({0, 0, 0, 0, 0, 0}), f("Sub", {length, f.length(past, 2)}), f.ints({0})}, 0);
    const ValueId isEarlier = f("Less", {f.unsqueeze(f.countTo(length), {1}), f.unsqueeze(start, {1, 3})});
    const ValueId kept = f("Where", {isEarlier, f("Pad", {past, pads}), 0.});
    return f("ScatterElements", {kept, f("Expand", {f.unsqueeze(positions, {1, 3}), f("Shape", {current})}), current},
             {{"axis", 2}});
}

ValueId repeatHeads(Formula& f, ValueId x, std::int64_t count, std::int64_t times) {
    Integers picks;
    for (std::int64_t head = 0; head < count * times; ++head)
        picks.push_back(head / times);
    return times == 1 ? x : f("Gather", {x, f.ints(picks)}, {{"axis", 1}});
}

} // namespace

Definition packedAttention(Formula& f) {
    if (f.node.integer("do_rotary", 0) != 0 || f.node.integer("past_present_share_buffer", 0) != 0)
        throw Error("it turns its heads, or shares a buffer between past and present");
    const ValueId all = f.plus(f("MatMul", {f.required(0), f.required(1)}), f.in(2));
    const auto* given = f.node.find<Integers>("qkv_hidden_sizes");
    const Integers widths = given && given->size() == 3 ? *given : Integers(3, f.size(f.in(1), 1) / 3);
    const auto pastPart = [&](double index) {
        return f.in(4) ? f("Gather", {f.in(4), f.constant(Tensor::of(Int64, {}, {index}))}) : ValueId();
    };
    const AttentionOutputs attended =
        attend(f,
               {f.slice(all, 2, 0, widths[0]), f.slice(all, 2, widths[0], widths[0] + widths[1]),
                f.slice(all, 2, widths[0] + widths[1], widths[0] + widths[1] + widths[2])},
               {pastPart(0), pastPart(1)}, f.in(3), f.in(5));
    return f.giving(
        {attended.result, f.concat({f.unsqueeze(attended.keys, {0}), f.unsqueeze(attended.values, {0})}, 0)});
}

Definition multiHeadAttention(Formula& f) {
    if (!f.in(2))
        throw Error("its heads are packed");
    std::array qkv{f.required(0), f.required(1), f.in(2)};
    std::int64_t start = 0;
    for (ValueId& x : qkv)
        if (f.in(3) && f.rank(x) == 3) {
            const std::int64_t width = f.size(x, 2);
            x = f("Add", {x, f.slice(f.in(3), 0, start, start + width)});
            start += width;
        }
    const AttentionOutputs attended = attend(f, qkv, {f.in(6), f.in(7)}, f.in(4), f.in(5));
    return f.giving({attended.result, attended.keys, attended.values});
}

Definition groupQueryAttention(Formula& f) {
    if (f.in(9) || f.in(11) || f.node.integer("smooth_softmax", 0) == 1)
        throw Error("it has positions, a sink or a smooth softmax");
    const std::int64_t count = headCount(f);
    const std::int64_t kvCount = headCount(f, "kv_num_heads");
    const std::int64_t size = f.size(f.required(0), 2) / (f.in(1) ? count : count + 2 * kvCount);
    const auto heads = [&](std::size_t input, std::int64_t first, std::int64_t number) {
        return splitHeads(f, f.in(1) ? f.required(input) : f.slice(f.in(0), 2, first * size, (first + number) * size),
                          number);
    };
    ValueId q = heads(0, 0, count);
    ValueId k = heads(1, count, kvCount);

    // A first prompt starts at 0 in every row, however it is padded.
    const ValueId tokens = f.length(q, 2);
    const ValueId total = f.cast(f.reshape(f.required(6), {1}), Int64);
    const ValueId lengths = f("Add", {f.cast(f.reshape(f.required(5), {-1, 1}), Int64), 1.});
    const ValueId start = f("Where", {f("Equal", {tokens, total}), 0., f("Sub", {lengths, tokens})});
    const ValueId positions = f("Add", {start, f.countTo(tokens)});
    if (f.node.integer("do_rotary", 0) != 0)
        for (ValueId* x : {&q, &k})
            *x = rotated(f, *x, f("Gather", {f.required(7), positions}), f("Gather", {f.required(8), positions}),
                         f.size(f.in(7), 1), f.node.integer("rotary_interleaved", 0) != 0);

    const ValueId before = f.in(3) ? f.length(f.in(3), 2) : total;
    const ValueId length = f("Where", {f("Less", {before, total}), total, before});
    const ValueId keys = updatedCache(f, f.in(3), k, positions, start, length);
    const ValueId values = updatedCache(f, f.in(4), heads(2, count + kvCount, kvCount), positions, start, length);
    ValueId scores = scoresOf(f, q, repeatHeads(f, keys, kvCount, count / kvCount));
    if (const double cap = f.node.real("softcap", 0); cap > 0)
        scores = f("Mul", {f("Tanh", {f("Div", {scores, cap})}), cap});
    const ValueId age = f("Sub", {f.unsqueeze(positions, {1, 3}), f.countTo(length)});
    ValueId isHidden = f("Less", {age, 0.});
    if (const std::int64_t window = f.node.integer("local_window_size", -1); window >= 0)
        isHidden = f("Or", {isHidden, f("Greater", {age, static_cast<double>(window - 1)})});
    scores = f("Where", {isHidden, lowestOf(f.facts(q).type), f.plus(scores, f.in(10))});
    return f.giving({mergeHeads(f, weighted(f, scores, repeatHeads(f, values, kvCount, count / kvCount)), count * size),
                     keys, values});
}

/// Serves the standard operator and that of com.microsoft, which order their inputs differently.
Definition rotaryEmbedding(Formula& f) {
    const bool isStandard = f.node.domain.empty();
    const ValueId x = f.required(0);
    const std::array tables{f.required(isStandard ? 1 : 2), f.required(isStandard ? 2 : 3)};
    const std::int64_t half = f.size(tables[0], -1);
    std::int64_t count = f.node.integer("num_heads", 0);
    if (f.rank(x) == 3 && count < 1)
        count = f.size(x, 2) / std::max(2 * half, 1Z);
    const ValueId heads = splitHeads(f, x, std::max(count, 1Z));
    ValueId positions = f.in(isStandard ? 3 : 1);
    if (positions && f.rank(positions) < 2)
        positions = f.unsqueeze(f("Add", {positions, f.countTo(f.length(heads, 2))}), {0});
    const auto lookUp = [&](ValueId table) { return positions ? f("Gather", {table, positions}) : table; };
    const ValueId withRotation =
        rotated(f, heads, lookUp(tables[0]), lookUp(tables[1]), half, f.node.integer("interleaved", 0) != 0);
    return f.giving({f.rank(x) == 4 ? withRotation : mergeHeads(f, withRotation, f.size(x, 2))});
}

} // namespace fuselens::definitions
