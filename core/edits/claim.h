#pragma once

#include "core/compare/compare_models.h"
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

} // namespace fuselens
