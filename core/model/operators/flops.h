// Counts the floating-point operations of operators that do more than one per output element.
#pragma once

#include "core/model/operators/shape_rules.h"

#include <ranges>
#include <utility>

namespace fuselens::flops {

using shapes::Call;

inline Dim elementsOf(const Facts& facts) {
    return product(facts.shape.value());
}

/// The number of weights per feature or channel: the product of all sizes after the first.
inline Dim perFeature(const Facts& weights) {
    return product({weights.shape.value().begin() + std::min(1Z, *weights.rank()), weights.shape->end()});
}

inline Dim matMul(const Call& call) {
    const Shape& a = call.in(0).shape.value();
    return elementsOf(call.outputs.at(0)) * a.at(call.node.integer("transA", 0) != 0 ? 0 : a.size() - 1) * 2;
}

inline Dim convolution(const Call& call) {
    const bool isTransposed = call.node.op == "ConvTranspose";
    return elementsOf(isTransposed ? call.in(0) : call.outputs.at(0)) *
           perFeature(call.in(call.node.op == "QLinearConv" ? 3 : 1)) * 2;
}

inline Dim pool(const Call& call) {
    const auto* kernel = call.node.find<Integers>("kernel_shape");
    return kernel ? elementsOf(call.outputs.at(0)) * product({std::from_range, *kernel}) : elementsOf(call.in(0));
}

inline Dim recurrence(const Call& call) {
    return call.in(0).shape.value().at(0) * call.in(0).shape->at(1) *
           (elementsOf(call.in(1)) + elementsOf(call.in(2))) * 2;
}

/// For an attention whose queries and keys have rank 4, or rank 3 with the heads side by side.
template <std::size_t pastInput>
Dim attention(const Call& call) {
    const Shape& keys = call.in(1).shape.value();
    const Dim past = call.has(pastInput) ? call.in(pastInput).shape.value().at(2) : 0;
    return (elementsOf(call.in(0)) + elementsOf(call.outputs.at(0))) * (keys.at(keys.size() - 2) + past) * 2;
}

/// Without keys, the first input holds the heads of the queries, the keys and the values.
inline Dim groupQueryAttention(const Call& call) {
    if (call.has(1))
        return attention<3>(call);
    const Dim heads = call.node.integer("num_heads", 1);
    const Dim queries = elementsOf(call.in(0)) / (heads + Dim(call.node.integer("kv_num_heads", 1)) * 2) * heads;
    return queries * (call.in(0).shape->at(1) + (call.has(3) ? call.in(3).shape.value().at(2) : 0)) * 4;
}

/// Each token meets the weights of `k` experts.
inline Dim mixtureOfExperts(const Call& call) {
    const Dim weights = perFeature(call.in(2)) + perFeature(call.in(4)) + (call.has(6) ? perFeature(call.in(6)) : 0);
    return call.in(1).shape.value().at(0) * call.node.integer("k", 1) * weights * 2;
}

/// Each letter of the equation is a loop.
inline Dim einsum(const Call& call) {
    std::map<char, Dim> loops;
    Dim ellipsis = 1;
    const auto* text = call.node.find<std::string>("equation");
    std::string equation = text ? text->substr(0, text->find('-')) : "";
    std::erase(equation, ' ');
    for (const auto [input, letters] : std::views::enumerate(equation | std::views::split(','))) {
        const std::string_view term(letters);
        const Shape& shape = call.in(input).shape.value();
        const std::size_t dots = std::min(term.find('.'), term.size());
        for (const auto [at, letter] : std::views::enumerate(term))
            if (letter != '.')
                loops[letter] = shape.at(std::cmp_less(at, dots) ? at : shape.size() - (term.size() - at));
        if (input == 0 && dots < term.size() && shape.size() + 3 >= term.size())
            ellipsis = product({shape.begin() + dots, shape.end() - (term.size() - dots - 3)});
    }
    return product({std::from_range, loops | std::views::values}) * ellipsis * 2;
}

} // namespace fuselens::flops
