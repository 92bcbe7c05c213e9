#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// `value`, then the input that `step` picks of its producer, and so on: at most `length` values. It ends where there
/// is no producer or `step` picks none.
template <typename Step>
std::vector<ValueId> chainBehind(const Model& model, ValueId value, std::size_t length, const Step& step) {
    std::vector<ValueId> chain;
    for (ValueId next = value; next && chain.size() < length;) {
        chain.push_back(next);
        const Node* node = model.producerOf(next);
        next = node ? step(*node) : ValueId();
    }
    return chain;
}

} // namespace fuselens
