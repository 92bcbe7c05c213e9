#pragma once

#include <array>

namespace fuselens {

/// How much a picture says.
struct Details {
    bool names = false;
    bool shapes = true;
    bool weights = true;
    bool attributes = true;
    /// Whether these have cards of their own. Otherwise they are chips.
    bool shapeArithmetic = false;
    bool quantisers = true;

    bool operator==(const Details&) const = default;
};

/// One of the details, with its name in `render --show` and in the settings.
struct Detail {
    const char* name;
    bool Details::* member;
};

inline constexpr std::array allDetails{
    Detail{"names", &Details::names},
    Detail{"shapes", &Details::shapes},
    Detail{"weights", &Details::weights},
    Detail{"attributes", &Details::attributes},
    Detail{"shape-arithmetic", &Details::shapeArithmetic},
    Detail{"quantisers", &Details::quantisers},
};

} // namespace fuselens
