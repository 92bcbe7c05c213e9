// Holds measured figures against budgets, with a margin for the inputs that were not seen.
#pragma once

#include "core/run/measures/quality.h"

namespace fuselens {

/// A figure as a loss, which is 0 for the same results and grows about as the squared errors of the layers do.
double lossOf(Measure measure, double value);

/// What a model must keep if the user has stated nothing. A cosine alone would let a decoder change one first choice
/// in eight, so class scores also get a limit on their KL divergence.
Budgets usualBudgets(bool hasClassScores);

/// The largest loss of any figure over what its budget allows, so 1 or less meets all budgets.
double excessOf(const Quality& quality, const Budgets& budgets, bool leavesMargin);

/// If the figures rest on too few samples to show a budget: how many they would need. Else "".
std::string shortageOf(const Quality& heldOut, const Budgets& budgets);

/// "a cosine of at least 0.99 and a KL divergence of at most 0.01".
std::string budgetsText(const Budgets& budgets);

} // namespace fuselens
