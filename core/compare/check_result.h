#pragma once

#include <optional>
#include <string>

namespace fuselens {

/// What running two computations on the same inputs showed.
struct CheckResult {
    enum class Answer { Same, Differs, NotChecked };

    Answer answer = Answer::NotChecked;
    /// The largest absolute difference between finite elements.
    double error = 0;
    /// Why it was not checked, how it differs, or what else to know.
    std::string note;
    /// As in a Closeness. Both are absent if no numbers were compared.
    std::optional<double> relativeError;
    std::optional<double> cosine;
    /// The largest difference that rounding alone made in the original, if that was measured.
    std::optional<double> noise;

    /// "same result, within 2.4e-07".
    std::string text() const;
    /// "relative error 3e-07, cosine 1, noise 1.2e-07", or "".
    std::string figures() const;
    /// Takes in another run: the worse answer and the worse of each figure count.
    void merge(const CheckResult& other);
};

std::string_view nameOf(CheckResult::Answer answer);

} // namespace fuselens
