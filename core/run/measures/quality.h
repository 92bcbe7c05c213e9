// Measures how much of a model's answers another model keeps, such as a quantised one, and holds that against budgets.
//
// A cosine of 0.999 can hide that one picture in ten changes its class. So an output of class scores also gets the
// share of first choices that stay, and the KL divergence. docs/checking.md defines each measure.
#pragma once

#include "core/run/measures/worst_samples.h"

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

    std::vector<Figure> figures;
    /// The few changed first choices with the largest divergence, the worst first. For a model without class scores,
    /// the user's sets with the lowest cosine.
    std::vector<WorstSample> worst;
    Budgets budgets;
    /// What was measured on, if that is not the user's inputs.
    enum class Source { User, Generator, OwnText } source = Source::User;

    /// Runs both models as they would be deployed, and a decoder token by token on its own cache. Throws Error if one
    /// does not run, or if a budget has no output that it could hold for.
    static Quality of(const Model& first, const Model& second, const RunSettings& settings,
                      const Budgets& budgets = {});

    bool meets(const Figure& figure) const;
    std::string figuresText() const;
    std::string worstTitle() const;
    std::string worstText() const;
    std::string summary() const { return figuresText() + worstText(); }
};

} // namespace fuselens
