// The subcommands that report. docs/command-line.md describes their JSON.
#pragma once

#include "app/arguments.h"
#include "app/report.h"

namespace fuselens::app {

Report info(const Arguments& arguments);
Report listFusions(const Arguments& arguments);
Report listMatches(const Arguments& arguments);
Report fuse(const Arguments& arguments);
Report edit(const Arguments& arguments);
Report support(const Arguments& arguments);
Report values(const Arguments& arguments);
Report shrink(const Arguments& arguments);
Report makeRule(const Arguments& arguments);
Report verify(const Arguments& arguments);
Report diff(const Arguments& arguments);
Report profile(const Arguments& arguments);
Report render(const Arguments& arguments);

} // namespace fuselens::app
