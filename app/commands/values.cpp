// `fuselens values` runs a model, and gives the range of every value in it.
#include "core/probe/values.h"

#include "app/names.h"
#include "app/options.h"
#include "core/files/npy.h"
#include "core/files/read.h"

#include <set>

namespace fuselens::app {
namespace {

const Option save{"--save", takes::namedFiles, "VALUE=FILE.npy", "Write the elements of this value"};

Json recordJson(const Model& model, const Values::Record& record) {
    const Statistics& numbers = record.statistics;
    const auto ifAny = [&](double number) { return numbers.finite > 0 ? Json(number) : Json(); };
    Json json{{"name", model[record.value].name}, {"type", nameOf(record.type)},   {"shape", record.dims},
              {"min", ifAny(numbers.lowest)},     {"max", ifAny(numbers.highest)}, {"mean", ifAny(numbers.mean)},
              {"nan", numbers.notANumber},        {"inf", numbers.infinite},       {"histogram", numbers.histogram}};
    if (record.closeness) {
        json["cosine"] = record.closeness->cosine;
        json["relative_error"] = record.closeness->relativeError;
    }
    return json;
}

std::string recordText(const Model& model, const Values::Record& record) {
    const Statistics& numbers = record.statistics;
    std::string text = formatted("{}: {} {}", printable(model[record.value].name), nameOf(record.type),
                                 shapeText(Shape(std::from_range, record.dims)));
    if (numbers.finite > 0)
        text += formatted(", {:.5g} to {:.5g}, mean {:.5g}", numbers.lowest, numbers.highest, numbers.mean);
    if (!record.isFinite())
        text += formatted(", {} NaN, {} infinite", numbers.notANumber, numbers.infinite);
    return text + (record.closeness ? formatted(", cosine {}\n", cosineText(record.closeness->cosine)) : "\n");
}

Report values(const Arguments& arguments) {
    const Model model = readModel(arguments.text(option::model));
    const std::optional<Model> other =
        arguments.has(option::otherModel) ? std::optional(readModel(arguments.text(option::otherModel))) : std::nullopt;
    std::vector<std::pair<ValueId, std::string>> saved;
    std::set<std::filesystem::path> files;
    for (const Names names = arguments.has(save) ? Names(model) : Names();
         const std::string& text : arguments.list(save)) {
        const std::size_t equals = names.equalsIn(text);
        if (equals == std::string::npos)
            throw UsageError("--save takes a value and a file, as in logits=logits.npy, and not {}.", quote(text));
        const auto& [id, file] =
            saved.emplace_back(Place{text.substr(0, equals)}.valueIn(model), text.substr(equals + 1));
        refuseToReplace(arguments, file, other ? std::vector{&model, &*other} : std::vector{&model});
        checkNpyDestination(file);
        if (!files.insert(std::filesystem::weakly_canonical(std::filesystem::absolute(file))).second)
            throw UsageError("--save names {} twice.", quote(file));
    }
    ProgressBar bar;
    const RunSettings options = runSettingsIn(arguments, model, bar.progress());
    const Values found = withFileInErrors("run", arguments.text(option::model),
                                          [&] { return Values::of(model, other ? &*other : nullptr, options); });
    for (const auto& [id, file] : saved)
        writeNpy(model[id].stored ? *model[id].stored : *found.elementsOf(model, id, options.progress), file,
                 options.progress);

    Report report{"", {{"values", Json::array()}}};
    for (const Values::Record& record : found.records) {
        report.text += recordText(model, record);
        report.json["values"].push_back(recordJson(model, record));
        if (other && !record.closeness)
            report.json["values"].back()["cosine"] = nullptr;
    }
    const auto addFirst = [&](const char* key, const char* title, const Values::Record* record) {
        report.json[key] = record ? Json(model[record->value].name) : Json();
        const NodeId producer = record ? model[record->value].producer : NodeId();
        report.text += formatted(
            "{}: {}{}\n", title, record ? quote(model[record->value].name) : "none",
            producer ? formatted(", from the {} node {}", printable(model[producer].op), quote(model.label(producer)))
                     : "");
    };
    addFirst("first_not_finite", "First that is not finite", found.firstNotFinite());
    addFirst("first_nan", "First NaN", found.firstNaN());
    addFirst("first_overflow", "First that would overflow float16", found.firstOverflow());
    if (other)
        addFirst("first_parting", "First where the models part", found.firstParting());
    if (!arguments.has(option::inputs))
        report.text += "The inputs were generated. --input takes your own.\n";
    addInputs(report, *options.origins);
    return report;
}

const BuiltIn<Command> valuesCommand([] {
    return Command{"values",
                   "Run a model, and give the range of each value or its error against another",
                   {option::model, option::otherModel.withHelp("A model to compare each value with"), option::inputs,
                    option::preprocess, option::dims, save},
                   values,
                   /*runsModels=*/true};
});

} // namespace
} // namespace fuselens::app
