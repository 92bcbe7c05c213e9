#pragma once

#include "core/session/steps/step.h"

namespace fuselens {

/// Steps to repeat on another export of a model. docs/recipes.md has the file format.
struct Recipe {
    static constexpr int formatVersion = 1;

    /// They start from the target ort-cpu, with the opset free to rise.
    std::vector<Step> steps;

    /// For a replay on `start`. It throws Error naming the file and the cause, and so does `write`.
    static Recipe read(const std::filesystem::path& path, const Revision& start = {});
    void write(const std::filesystem::path& path) const;

    std::string text() const;
    /// The arguments of `fuselens fuse` that do the same to this model, if flags can say it.
    std::optional<std::vector<std::string>> flags(const Model& model) const;
};

using StepListener = std::function<void(const Step&, const Revision&, const Outcome&)>;

/// Performs every step, telling `afterStep` what each came to, unless that is nothing. A step that no longer matches
/// is an Error that names the step, and `revision` is then unchanged; so is an exception that meets no match.
/// Tidying that an earlier step has done away with is passed over.
/// An exception that the recipe did not reckon with is no error, though: the steps do without that match, and without
/// those that built on it.
Outcome replay(Revision& revision, const Recipe& recipe, MatchChecker* checker, const Progress& progress = {},
               const StepListener& afterStep = {});

} // namespace fuselens
