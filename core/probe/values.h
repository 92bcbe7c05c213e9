#pragma once

#include "core/model/graph/elements.h"
#include "core/run/measures/closeness.h"
#include "core/run/settings.h"

namespace fuselens {

/// What the inputs and results of a model's main graph came to in some runs.
struct Values {
    struct Record {
        ValueId value;
        ElementType type = ElementType::Unknown;
        /// The shape and the histogram are those of the first set of inputs.
        Integers dims;
        Statistics statistics;
        /// To its counterpart in another model.
        std::optional<Closeness> closeness;

        /// How far from 0 its finite elements get.
        double magnitude() const;
        bool isFinite() const { return statistics.notANumber + statistics.infinite == 0; }
        bool overflowsFloat16() const;
    };

    /// `other` may be null. Throws Error if a model does not run.
    static Values of(const Model& model, const Model* other, const RunSettings& settings);

    /// Runs the model again on the first set, as far as this value.
    TensorPtr elementsOf(const Model& model, ValueId value, const Progress& progress) const;

    // These are null if there is none.
    const Record* find(ValueId value) const;
    const Record* firstNotFinite() const;
    const Record* firstNaN() const;
    /// The lowest float32, which is how masks are written, does not count.
    const Record* firstOverflow() const;
    /// Where the two models part: the first value whose error is more than rounding, and a tenth of the largest.
    const Record* firstParting() const;

    /// In the order of computation.
    std::vector<Record> records;
    /// What repeats the first run.
    RunSettings firstRun;
    bool isCompared = false;

private:
    std::unordered_map<ValueId, std::size_t> places_;
};

} // namespace fuselens
