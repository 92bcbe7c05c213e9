// Puts an Optimization into words, for the terminal, the window and the reviewer's page alike.
#pragma once

#include "core/optimize/optimization.h"

namespace fuselens {

/// "1.4×" or "1.02×".
std::string speedText(double speed);

/// "2.1× as fast, 14 MB, 97.4% first choices kept".
std::string headlineOf(const Optimization& found, const Candidate& candidate);
/// The headline of the chosen candidate, or else that nothing pays or meets the budgets.
std::string conclusionOf(const Optimization& found);
/// "chosen", "misses the budget" and so on, or "".
std::string verdictOn(const Optimization& found, std::size_t candidate);
/// The titles of the columns, and then a row for each candidate.
std::vector<std::vector<std::string>> tableOf(const Optimization& found);
/// What each group of the candidate's steps does and gains, one sentence for each.
std::vector<std::string> gainsOf(const Optimization& found, const Candidate& candidate);
/// The fusions that were tried and offered, and how all was timed.
std::vector<std::string> methodOf(const Optimization& found);

/// All of the above, with the loss and the worst samples of the chosen candidate.
std::string summaryOf(const Optimization& found);

} // namespace fuselens
