#pragma once

#include "core/graph/model.h"

#include <unordered_map>

namespace fuselens {

/// Finds values that are computed twice. It indexes the first revision that it is asked about, and learns of later
/// changes from the values that it is asked about then.
class Twins {
public:
    /// An earlier value of the same graph that comes from the same operator on the same inputs, or that holds the same
    /// tensor sizes. None if there is none.
    ValueId of(const Model& model, ValueId value);

private:
    /// By a hash of its description, the first value that has it.
    std::optional<std::unordered_map<std::size_t, ValueId>> firsts_;
    std::string description_;
};

} // namespace fuselens
