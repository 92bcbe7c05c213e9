// A CheckResult is the verdict of running two computations on the same inputs, with the errors that were measured.
#pragma once

#include <optional>
#include <string>

namespace fuselens {

struct CheckResult {
    enum class Answer { Same, Differs, NotChecked };

    Answer answer = Answer::NotChecked;
    /// The largest absolute difference between finite elements.
    double error = 0;
    /// Why the check was not possible, how the results differ, or a remark.
    std::string note;
    /// Closeness defines these two. Both are absent if no numbers were compared.
    std::optional<double> relativeError;
    std::optional<double> cosine;
    /// The largest difference that rounding alone made in the original, if that was measured.
    std::optional<double> noise;

    /// For example, "same result, within 2.4e-07".
    std::string text() const;
    /// For example, "relative error 3e-07, cosine 1, noise 1.2e-07". Empty if nothing was measured.
    std::string figures() const;
    /// Adds another run, keeping the worse answer and the worse of each figure.
    void merge(const CheckResult& other);
};

std::string_view nameOf(CheckResult::Answer answer);

} // namespace fuselens
