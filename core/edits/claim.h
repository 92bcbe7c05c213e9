#pragma once

#include "core/compare/compare_models.h"
#include "core/edits/edit.h"
#include "core/edits/sizes/doubt.h"

namespace fuselens {

/// What an edit says of the results.
struct Claim {
    std::string text;
    bool changesResults = false;
    /// Runs the model before and after. There is none if the results change on purpose, or no computation does.
    std::function<CheckResult(const ComparisonOptions&)> test;
    /// A node that seems to be in the way. Unless the test shows that it is not, the edit is refused.
    std::string suspicion;
    std::vector<std::string> warnings;
    /// The constants whose meaning the user has chosen.
    std::vector<SizeDoubt> doubts;
    /// Whether the results change only in that they are rounded, so that they can still be held against the old ones.
    bool rounds = false;

    static Claim evident() { return {"It changes no computation."}; }
    static Claim onPurpose() {
        return {"It changes the results on purpose. Later checks compare with the edited model.", true};
    }
    /// The two have the same inputs and outputs.
    static Claim same(const Model& before, const Model& after, std::string text = "It keeps the results.");
};

/// Throws Error with the reason if the edit is not possible or would make the model invalid. `model` is then unchanged.
/// The `inputs` are the user's, for an edit that has to run the model to learn a rank.
Claim applyEdit(Model& model, const Edit& edit, const Progress& progress = {}, const std::vector<Feed>& inputs = {});

namespace edits {

// Each may leave the model changed when it throws.

// shapes.cpp
Claim apply(Model& model, const SetShapes& edit);
// names.cpp
Claim apply(Model& model, const Rename& edit);
Claim apply(Model& model, const SetMetadata& edit);
// cuts.cpp
Claim apply(Model& model, const CutAtInputs& edit, const RunSettings& run);
Claim apply(Model& model, const CutAtOutputs& edit, const RunSettings& run);
Claim apply(Model& model, const AddOutput& edit, const RunSettings& run);
Claim apply(Model& model, const DropOutput& edit);
// types.cpp
Claim apply(Model& model, const SetType& edit);
Claim apply(Model& model, const ComputeIn& edit);
// nodes.cpp
Claim apply(Model& model, const RemoveNode& edit);
Claim apply(Model& model, const Rewire& edit);
Claim apply(Model& model, const InsertNode& edit);
Claim apply(Model& model, const SetAttributes& edit);
Claim apply(Model& model, const ReplaceConstant& edit);
// narrowing.cpp
Claim apply(Model& model, const Shrink& edit);
// unfuse.cpp
Claim apply(Model& model, const SetOpset& edit);
Claim apply(Model& model, const Unfuse& edit);

} // namespace edits
} // namespace fuselens
