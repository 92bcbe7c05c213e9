#pragma once

#include "core/run/samples/sizes.h"

#include <random>

namespace fuselens {

/// One way to fill a model's inputs.
struct InputStyle {
    /// Seeds the numbers. In turn, masks hide nothing, the end or the start of a row, and conditions alternate.
    int index = 0;
    /// The scale of floats, other than masks and settings such as a speed.
    double spread = 1;
    /// Integers that index no table lie below this, and if `isWild` above its negative.
    std::int64_t limit = 2;
    /// Masks have holes, and positions and settings are random.
    bool isWild = false;
    /// The rows to ask of each table that has them.
    Integers rows;
    /// Single numbers that inputs are to have, by name.
    std::map<std::string, double> settings;
    /// The inputs whose default is to be replaced.
    std::vector<std::string> overridden;
    bool mayPad = true;
};

/// Inputs that make sense for the model: token ids within their table, positions that count up, and random floats.
/// No two inputs are filled alike. Those in `given` are taken as they are.
Feed generateInputs(const Model& model, const Sizes& sizes, const Feed& given, const InputStyle& style = {});

/// Seeded test data.
class Random {
public:
    explicit Random(unsigned seed) : engine_(seed) {}

    /// Floats are bell-shaped around 0 with this `spread`. 8-bit integers take every code, and others lie in [0,
    /// `limit`). Throws Error for other types, and for sizes that would take too long.
    TensorPtr tensor(ElementType type, const Integers& dims, double spread = 1, std::int64_t limit = 2);

    /// Each element of a float tensor times a factor within `amount` of 1. Whole numbers stay, since they may be masks
    /// or codes.
    TensorPtr shaken(const Tensor& tensor, double amount);
    std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(engine_() % std::max(limit, 1Z)); }

private:
    std::mt19937_64 engine_;
};

} // namespace fuselens
