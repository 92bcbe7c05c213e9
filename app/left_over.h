// The end of the report of `fuse`, which says what was not applied, and why.
#pragma once

#include "app/fusion_options.h"

namespace fuselens::app {

/// Adds the matches that wait to be chosen, the named fusions that were applied nowhere, and the costly blocks that are
/// still written out. `outcome` is that of the steps which led from `before` to `after`.
void addLeftOver(Report& report, const Arguments& arguments, const FusionOptions& chosen, const Revision& before,
                 const Revision& after, const Outcome& outcome);

} // namespace fuselens::app
