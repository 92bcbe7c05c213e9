// Measures how much of a model's answers another model keeps, such as a quantised one, and holds that against budgets.
//
// A cosine of 0.999 can hide that one picture in ten changes its class. So an output of class scores also gets the
// share of first choices that stay, and the KL divergence. docs/checking.md defines each measure.
#pragma once

#include "core/run/settings.h"

#include <array>

namespace fuselens {

enum class Measure { Top1, Kl, Cosine, Snr };

/// All that is known of a measure, beside how to compute it.
struct MeasureTraits {
    Measure measure;
    /// Its name in JSON. The option of its budget is "--min-" or "--max-", and this.
    const char* key;
    const char* title;
    bool isHigherBetter;
    /// The least and the greatest budget.
    std::array<double, 2> range;
    /// What the help calls a budget's value, and what it says of it.
    const char* form;
    const char* help;
    std::string (*text)(double);

    std::string option() const { return formatted("--{}-{}", isHigherBetter ? "min" : "max", key); }
};

/// In the order of `Measure`, which is that of their worth as evidence.
const std::array<MeasureTraits, 4>& allMeasures();
inline const MeasureTraits& traitsOf(Measure measure) {
    return allMeasures().at(static_cast<std::size_t>(measure));
}

/// The limit for each measure that has one.
using Budgets = std::map<Measure, double>;

struct Quality {
    struct Figure {
        std::string output;
        Measure measure = Measure::Cosine;
        double value = 0;
        /// For a mean, the 95% confidence interval. For the worst of the sets, the range over all sets.
        std::array<double, 2> interval{};
        std::size_t samples = 0;
    };
    /// A sample whose first choice has changed. The set and the sample within it count from 0.
    struct ChangedChoice {
        std::string output;
        std::size_t set = 0;
        std::size_t sample = 0;
        std::array<std::size_t, 2> choices{};
        /// The probability that each model gives to its own choice.
        std::array<double, 2> confidences{};
        double divergence = 0;
    };

    std::vector<Figure> figures;
    /// The few with the largest divergence, the worst first.
    std::vector<ChangedChoice> worst;
    Budgets budgets;
    bool areInputsGenerated = false;

    /// Runs both models as they would be deployed. Throws Error if one does not run, or if a budget has no output that
    /// it could hold for.
    static Quality of(const Model& first, const Model& second, const RunSettings& settings,
                      const Budgets& budgets = {});

    bool meets(const Figure& figure) const;
    std::string summary() const;
};

} // namespace fuselens
