#pragma once

#include "core/graph/model.h"

#include <unordered_map>

namespace fuselens {

/// Finds values that are computed twice. It looks at the first revision that it is asked about. Patches change no
/// value's meaning, so what it saw stays true in later ones.
class Twins {
public:
    /// An earlier value of the same graph that comes from the same operator on the same inputs, or that holds the same
    /// tensor sizes. None if there is none.
    ValueId of(const Model& model, ValueId value);

private:
    std::optional<std::unordered_map<ValueId, ValueId>> earliest_;
};

} // namespace fuselens
