#include "app/options.h"

#include "core/base/text.h"
#include "core/model/graph/source.h"
#include "core/run/inputs/input_files.h"

#include <algorithm>
#include <charconv>

namespace fuselens::app {

void keepUntilExit(const Model& model) {
    static auto* const neverFreed = new std::vector<Model>;
    neverFreed->push_back(model);
}

Sizes sizesIn(const Arguments& arguments) {
    Sizes sizes;
    for (const std::string& text : arguments.list(option::dims)) {
        const std::size_t equals = text.rfind('=');
        const char* end = std::to_address(text.end());
        std::int64_t size = 0;
        if (equals == std::string::npos || std::from_chars(&text[equals + 1], end, size).ptr != end || size < 1)
            throw UsageError("--dim takes a name and a size of 1 or more, as in batch=2, and not {}.", quote(text));
        sizes[text.substr(0, equals)] = size;
    }
    return sizes;
}

std::vector<Option> option::budgets() {
    std::vector<Option> options;
    for (const MeasureTraits& traits : allMeasures())
        options.push_back({.name = traits.option(),
                           .type = takes::number,
                           .form = traits.form,
                           .help = traits.help,
                           .range = traits.range});
    return options;
}

Budgets budgetsIn(const Arguments& arguments) {
    Budgets budgets;
    for (const auto [traits, own] : std::views::zip(allMeasures(), option::budgets()))
        if (const auto limit = arguments.number(own))
            budgets[traits.measure] = *limit;
    return budgets;
}

ShrinkOptions limitsIn(const Arguments& arguments) {
    const std::string size = arguments.text(option::maxSize);
    if (arguments.has(option::maxSize) && !parseByteSize(size))
        throw UsageError("--max-size takes a size such as 105MB or 1.5GB, and not {}.", quote(size));
    return {.budgets = budgetsIn(arguments),
            .maxBytes = parseByteSize(size),
            .fileName = arguments.text(option::output),
            .weights = exportOptionsIn(arguments, {}).file.weights};
}

std::shared_ptr<const Inputs> inputsIn(const Arguments& arguments, const Model& model, const Progress& progress) {
    const std::vector<std::string> inputs = arguments.list(option::inputs);
    for (const std::string& text : inputs)
        if (!isInputSpec(text))
            throw UsageError(
                "--input takes a name and a file, as in input_ids=ids.npy, or a picture, a sound, a .txt or "
                ".npz file or a folder, and not {}.",
                quote(text));
    return Inputs::read({.specs = inputs,
                         .preprocess = arguments.text(option::preprocess),
                         .dims = sizesIn(arguments),
                         .otherModel = arguments.text(option::changed),
                         .progress = progress},
                        model);
}

void refuseToReplace(const Arguments& arguments, const std::filesystem::path& file,
                     const std::vector<const Model*>& read) {
    std::vector<std::filesystem::path> taken = inputFiles(arguments.list(option::inputs), *read.front());
    for (const Model* one : read)
        taken.append_range(one->source().paths());
    withFileInErrors("write", file, [&] {
        for (const std::filesystem::path& other : taken)
            if (std::error_code ignored; std::filesystem::equivalent(file, other, ignored))
                throw Error("it is one of the files that this command reads");
        const OutputFile trial(file);
    });
}

void requireFurtherFile(const Arguments& arguments, const Option& option, std::string_view kind, const Model& model) {
    const std::filesystem::path file = arguments.text(option);
    const std::string ending = std::filesystem::path(option.form).extension();
    if (file.empty())
        return;
    if (file.extension() != ending && (ending != ".html" || file.extension() != ".htm"))
        throw UsageError("The name of a {} ends in {}, and {} does not.", kind, ending, quote(file.string()));
    refuseToReplace(arguments, file, {&model});
    if (weakly_canonical(absolute(file)) == weakly_canonical(std::filesystem::absolute(arguments.text(option::output))))
        throw UsageError("The model and the {} need a name each.", kind);
}

RunSettings runSettingsIn(const Arguments& arguments, const Model& model, const Progress& progress) {
    const auto inputs = inputsIn(arguments, model, progress);
    return {.dims = sizesIn(arguments), .inputs = inputs->sets, .progress = progress, .origins = inputs};
}

CheckedExportOptions exportOptionsIn(const Arguments& arguments, const Progress& progress) {
    const std::map<std::string, Weights> places{
        {"auto", Weights::Automatic}, {"inside", Weights::Inside}, {"beside", Weights::Beside}};
    const bool checks = !arguments.has(option::noVerify);
    return {.file = {checks, progress, places.at(arguments.text(option::weights))}, .runsModel = checks};
}

} // namespace fuselens::app
