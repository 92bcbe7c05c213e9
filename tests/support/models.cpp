#include "tests/support/models.h"

#include "core/compare/compare_models.h"
#include "core/files/write.h"
#include "core/fuse/match/site_index.h"

#include <algorithm>

namespace fuselens::tests {

Path projectFile(const std::string& path) {
    return Path(projectFolder) / path;
}

Path caseFile(const std::string& name) {
    return projectFile("tests/models/cases/" + name + ".onnxtxt");
}

Path scratchFile(const std::string& name) {
    static const TemporaryFolder scratch;
    static int count = 0;
    const Path folder = scratch.path() / std::to_string(++count);
    std::filesystem::create_directory(folder);
    return folder / name;
}

Path writeFile(const Path& path, std::string_view bytes) {
    OutputFile file(path);
    file.write(bytes);
    file.commit();
    return path;
}

std::string bytesOf(const Path& path) {
    const InputFile file(path);
    return file.read(0, file.size());
}

std::string modelText(const std::string& graph, int opset) {
    return std::format("<ir_version: {}, opset_import: [\"\" : {}, \"com.microsoft\" : 1]>\n{}", opset < 19 ? 8 : 11,
                       opset, graph);
}

Model modelOf(const std::string& graph, int opset) {
    return readModel(writeFile(scratchFile("model.onnxtxt"), graph.starts_with('<') ? graph : modelText(graph, opset)));
}

std::string replaced(const std::string& text, const std::string& from, const std::string& to) {
    if (!text.contains(from))
        throw std::logic_error("the text has no " + from);
    return qt(text).replace(qt(from), qt(to)).toStdString();
}

std::vector<const Fusion*> fusionsNamed(const std::string& names) {
    const auto isNamed = [&](const Fusion* fusion) {
        return names == "-" ? fusion->assumes.empty() : qt(names).split(',').contains(qt(fusion->name));
    };
    return Registry::builtIn()->fusions() | std::views::filter(isNamed) | std::ranges::to<std::vector>();
}

const Fusion* fusionNamed(const std::string& name) {
    return &Registry::builtIn()->fusion(name);
}

steps::ApplyAll applyAll(const std::string& fusions) {
    steps::ApplyAll step;
    for (const Fusion* fusion : fusionsNamed(fusions))
        step.fusions.push_back(fusion->name);
    if (fusions == "-")
        step.evenIfSlower.emplace();
    return step;
}

RegistryPtr registryWith(Fusion fusion) {
    const auto registry = std::make_shared<Registry>(*Registry::builtIn());
    registry->add(std::move(fusion));
    return registry;
}

std::vector<MatchPtr> matchesOf(const Revision& revision, const Fusion& fusion) {
    return Finder(revision.searchOptions())
        .all(revision.model, &fusion, SiteIndex(revision.model).candidatesFor(fusion));
}

Model fused(const Model& model, const std::string& fusions, const std::string& target) {
    Revision revision{model, target};
    perform(revision, applyAll(fusions), nullptr);
    return revision.model;
}

Model exported(const Model& model, const Model& original, const std::string& name) {
    return readModel(exportModel(model, original, scratchFile(name)).path);
}

QString differences(const Model& original, const Model& changed, const Sizes& sizes) {
    const Comparison comparison = compareModels(original, changed, {{.dims = sizes}});
    return comparison.check.answer == CheckResult::Answer::Same ? "" : qt(comparison.summary(changed));
}

QString differencesUnlessDead(const Model& original, const Model& changed, const Sizes& sizes) {
    const Comparison comparison = compareModels(original, changed, {{.dims = sizes}});
    const auto isFine = [](const Comparison::Output& output) {
        const CheckResult& check = output.check;
        return check.answer == CheckResult::Answer::Same ||
               (check.answer == CheckResult::Answer::NotChecked && check.note.contains(" tried"));
    };
    return std::ranges::all_of(comparison.outputs, isFine) ? "" : qt(comparison.summary(changed));
}

ValueId valueNamed(const Model& model, const std::string& name) {
    for (const ValueId id : model.values())
        if (model[id].name == name)
            return id;
    throw std::logic_error("the model has no value " + name);
}

int countOf(const Model& model, const std::string& op) {
    return static_cast<int>(std::ranges::count_if(model.nodes(), [&](NodeId id) { return model[id].op == op; }));
}

std::vector<QStringList> tableRows(const Path& path) {
    std::vector<QStringList> rows;
    for (const QString& line : qt(bytesOf(path)).split('\n', Qt::SkipEmptyParts).mid(1))
        rows.push_back(line.split('\t'));
    return rows;
}

NodeId producerOf(const Model& model, const std::string& value) {
    return model[valueNamed(model, value)].producer;
}

} // namespace fuselens::tests
