// The samples on which two models disagree the most, in words that a person can judge: the file or the sentence, and
// the answer of each model.
#pragma once

#include "core/run/inputs/inputs.h"
#include "core/run/settings.h"

namespace fuselens {

struct WorstSample {
    /// For an output of class scores: how the first choice has changed.
    struct Change {
        std::array<std::size_t, 2> choices{};
        /// The probability that each model gives to its own choice.
        std::array<double, 2> confidences{};
        double divergence = 0;
        std::size_t classes = 0;
    };

    std::string output;
    /// The set and the sample within it count from 0. `samples` is how many the set has.
    std::size_t set = 0;
    std::size_t sample = 0;
    std::size_t samples = 1;
    /// For any other output there is no change, and the whole set counts as the sample, with its cosine.
    std::optional<Change> change;
    double cosine = 1;

    /// For a token, the text is what leads up to it.
    SampleOrigin origin;
    /// The names of the two choices.
    std::array<std::string, 2> answers;

    /// "“tabby” (61%) became “lynx” (40%)", or "cosine 0.991".
    std::string verdict() const;
};

/// Fills in the origins and the answers, with the publisher's names of classes and tokens where those can be had.
void describeSamples(std::vector<WorstSample>& samples, const Model& model, const std::vector<Feed>& sets,
                     const RunSettings& settings);

} // namespace fuselens
