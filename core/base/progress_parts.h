// Lets the steps of a long job share one progress bar.
#pragma once

#include "core/base/progress.h"

#include <algorithm>
#include <memory>

namespace fuselens {

/// A Progress for a step that fills the bar of `whole` between two shares, such as 0.2 and 0.5. It never moves back,
/// and stands still while the step cannot tell how far it has come.
inline Progress partOf(const Progress& whole, double from, double to) {
    constexpr std::uint64_t steps = 1'000'000;
    return {[=, share = std::make_shared<double>()](std::string_view stage, std::uint64_t done, std::uint64_t total) {
        if (total > 0)
            *share = std::clamp(static_cast<double>(done) / static_cast<double>(total), *share, 1.0);
        whole(stage, static_cast<std::uint64_t>((from + *share * (to - from)) * steps), steps);
    }};
}

} // namespace fuselens
