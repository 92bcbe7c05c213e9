// `fuselens fusions` lists the catalogue.
#include "app/fusion_options.h"

namespace fuselens::app {
namespace {

Report listFusions(const Arguments& arguments) {
    Report report{"", {{"fusions", Json::array()}}};
    for (const FusionOptions chosen(arguments); const Fusion* fusion : chosen.fusions()) {
        report.text += formatted("{:20}{}\n{:20}→ {}\n", fusion->name, fusion->formula, "", fusion->becomes);
        if (!fusion->assumes.empty())
            report.text += formatted("{:20}{}\n", "", fusion->caveat());
        report.json["fusions"].push_back({{"name", fusion->name},
                                          {"formula", fusion->formula},
                                          {"becomes", fusion->becomes},
                                          {"source", fusion->source.empty() ? Json() : Json(fusion->source)},
                                          {"assumes", fusion->assumes.empty() ? Json() : Json(fusion->assumes)}});
    }
    return report;
}

const BuiltIn<Command> fusionsCommand([] {
    return Command{"fusions", "List the fusions", {option::rules}, listFusions};
});

} // namespace
} // namespace fuselens::app
