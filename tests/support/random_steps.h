#pragma once

#include "core/session/survey/survey.h"

#include <random>

namespace fuselens::tests {

/// A fusion or any edit by hand at a random place. It may well be refused.
Step randomStep(const Survey& survey, std::mt19937& random);

} // namespace fuselens::tests
