// Explains why a fusion that was asked for by name was applied nowhere.
#pragma once

#include "app/fusion_options.h"

#include <map>

namespace fuselens::app {

/// For each fusion in --only or --with that `outcome` never applied, the reason. The steps led from `before` to
/// `after`.
std::map<std::string, std::string> reasonsForUnapplied(const Arguments& arguments, const FusionOptions& chosen,
                                                       const Revision& before, const Revision& after,
                                                       const Outcome& outcome);

} // namespace fuselens::app
