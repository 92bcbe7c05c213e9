// A Recipe is a saved list of steps, to repeat on another export of a model. docs/recipes.md has the file format.
#pragma once

#include "core/session/steps/step.h"

namespace fuselens {

struct Recipe {
    static constexpr int formatVersion = 1;

    /// The steps assume the target ort-cpu at the start, with the opset free to rise.
    std::vector<Step> steps;

    /// Reads a recipe for a replay on `start`. Both `read` and `write` throw Error naming the file and the cause.
    static Recipe read(const std::filesystem::path& path, const Revision& start = {});
    void write(const std::filesystem::path& path) const;

    std::string text() const;
    /// The arguments of `fuselens fuse` that do the same to this model, if flags can say it.
    std::optional<std::vector<std::string>> flags(const Model& model) const;
};

using StepListener = std::function<void(const Step&, const Revision&, const Outcome&)>;

/// Performs every step, and calls `afterStep` for each that had an effect. Throws Error naming the step if it no longer
/// matches, or excludes a match that is never found; `revision` is then unchanged. Tidying that an earlier step made
/// unnecessary is skipped. So is a match that `revision` already excludes, with the matches that built on it.
Outcome replay(Revision& revision, const Recipe& recipe, MatchChecker* checker, const Progress& progress = {},
               const StepListener& afterStep = {});

} // namespace fuselens
