// Values holds statistics of each input and result in a model's main graph, gathered by running the model.
#pragma once

#include "core/model/graph/elements.h"
#include "core/run/measures/closeness.h"
#include "core/run/settings.h"

namespace fuselens {

struct Values {
    struct Record {
        ValueId value;
        ElementType type = ElementType::Unknown;
        /// The shape and the histogram are those of the first set of inputs.
        Integers dims;
        Statistics statistics;
        /// How close the value is to its counterpart in the other model.
        std::optional<Closeness> closeness;

        /// The largest absolute value among the finite elements.
        double magnitude() const;
        bool isFinite() const { return statistics.notANumber + statistics.infinite == 0; }
        bool overflowsFloat16() const;
    };

    /// Runs `model`, and compares each value with `other` unless that is null. Throws Error if a model does not run.
    static Values of(const Model& model, const Model* other, const RunSettings& settings);

    /// Runs the model again on the first set of inputs, up to this value.
    TensorPtr elementsOf(const Model& model, ValueId value, const Progress& progress) const;

    // These return null if there is no such record.
    const Record* find(ValueId value) const;
    const Record* firstNotFinite() const;
    const Record* firstNaN() const;
    /// The first value that overflows float16. The lowest float32, which attention masks use, does not count.
    const Record* firstOverflow() const;
    /// Where the two models diverge: the first value whose error exceeds both rounding and a tenth of the largest
    /// error.
    const Record* firstParting() const;

    /// In the order of computation.
    std::vector<Record> records;
    /// The settings that repeat the first run.
    RunSettings firstRun;
    bool isCompared = false;

private:
    std::unordered_map<ValueId, std::size_t> places_;
};

} // namespace fuselens
