// `fuselens diff` lists what differs between two models.
#include "app/options.h"
#include "core/base/text.h"
#include "core/compare/diff/difference.h"
#include "core/files/read.h"

namespace fuselens::app {
namespace {

Report diff(const Arguments& arguments) {
    const Model first = readModel(arguments.text(option::original));
    const Model second = readModel(arguments.text(option::changed));
    ProgressBar bar;
    const Difference difference(first, second, bar.progress());
    Report report{difference.entries.empty() ? "No changes.\n" : "", {{"changes", Json::array()}}};
    for (const Difference::Entry& entry : difference.entries) {
        report.text += formatted("{:10}{}: {}\n", nameOf(entry.kind), entry.place, entry.text);
        report.json["changes"].push_back({{"kind", nameOf(entry.kind)},
                                          {"place", entry.place},
                                          {"text", entry.text},
                                          {"first", labelsOf(first, entry.first)},
                                          {"second", labelsOf(second, entry.second)}});
    }
    return report;
}

const BuiltIn<Command> diffCommand([] {
    return Command{"diff", "List what differs between two models", {option::original, option::changed}, diff};
});

} // namespace
} // namespace fuselens::app
