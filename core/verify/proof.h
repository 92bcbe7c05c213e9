#pragma once

#include "core/graph/tensor.h"

#include <functional>

namespace fuselens {

/// What running two computations on the same inputs showed.
struct Proof {
    enum class Answer { Same, Differs, NotChecked };

    Answer answer = Answer::NotChecked;
    /// The largest absolute difference.
    double error = 0;
    /// Why it was not checked, how it differs, or what else to know.
    std::string note;

    /// "same result: largest difference 2.4e-07".
    std::string text() const;
    /// Takes in another run: the worse answer and the larger error count.
    void merge(const Proof& other);
};

std::string_view nameOf(Proof::Answer answer);

/// The relative difference that rounding explains, where `type` is the coarsest one on the way.
double toleranceFor(ElementType type);

/// The outputs of the original and of the changed computation for one draw of inputs.
using OutputPair = std::pair<std::vector<Tensor>, std::vector<Tensor>>;

/// One proof for each output. Rounding can be large in a row of almost equal values, but such a row is chance, while a
/// fault comes back. So an output that is off is drawn again, with the same shapes, and differs only if it stays off.
std::vector<Proof> compareDraws(const std::function<OutputPair(int draw)>& run, double tolerance);

} // namespace fuselens
