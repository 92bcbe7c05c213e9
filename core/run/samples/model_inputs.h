// Generates repeatable random inputs that make sense for a model.
#pragma once

#include "core/run/samples/sizes.h"

#include <random>

namespace fuselens {

/// One way to fill a model's inputs.
struct InputStyle {
    /// The seed. Successive indices also cycle through masks with no, right and left padding, and flip boolean inputs.
    int index = 0;
    /// The standard deviation of floats, other than masks and tiny inputs such as a speed.
    double spread = 1;
    /// The upper bound for integers that index no table. With `isIrregular`, its negative is the lower bound.
    std::int64_t limit = 2;
    /// Whether masks have holes, and positions and tiny float inputs are random.
    bool isIrregular = false;
    /// The indices to use for each input that indexes a table, as far as the table has those rows.
    Integers rows;
    /// Inputs to fill with one given number, by name.
    std::map<std::string, double> settings;
    /// The inputs whose default is to be replaced.
    std::vector<std::string> overridden;
    /// If false, masks are all ones.
    bool mayPad = true;
};

/// Generates token ids within their table, positions that count up, and random floats. No two inputs are filled alike.
/// The tensors in `given` are taken as they are.
Feed generateInputs(const Model& model, const Sizes& sizes, const Feed& given, const InputStyle& style = {});

/// A seeded source of random tensors, also used to check subgraphs and to measure rounding noise.
class Random {
public:
    explicit Random(unsigned seed) : engine_(seed) {}

    /// Floats are roughly normal around 0, with standard deviation `spread`. 8-bit integers cover their whole range,
    /// and other integers lie in [0, `limit`). Throws Error for other types, and for sizes that would take too long.
    TensorPtr tensor(ElementType type, const Integers& dims, double spread = 1, std::int64_t limit = 2);

    /// Multiplies each element of a float tensor by a random factor within `amount` of 1. Whole numbers stay, since
    /// they may be masks or codes.
    TensorPtr perturbed(const Tensor& tensor, double amount);
    std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(engine_() % std::max(limit, 1Z)); }

private:
    std::mt19937_64 engine_;
};

} // namespace fuselens
