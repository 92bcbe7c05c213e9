#include "tests/support/editing.h"

#include "core/compare/match_checker.h"
#include "core/model/graph/source.h"
#include "core/model/proto/protos.h"

namespace fuselens::tests {

EditSession sessionAfter(const Model& model, const std::string& steps, const std::string& target) {
    static const auto checker = std::make_shared<MatchChecker>();
    EditSession session({model, target}, checker);
    session.perform(
        Recipe::read(writeFile(scratchFile("recipe.json"), R"({"fuselens_recipe": 1, "steps": [)" + steps + "]}")));
    return session;
}

Model provenExportOf(const EditSession& session) {
    const CheckedExport result = session.exportTo(scratchFile("edited.onnx"), {});
    CheckResult all = result.asShrunk.value_or(result.wholeModel);
    for (const Outcome::Edited& edit : session.record().edits)
        all.merge(edit.check.value_or(all));
    if (all.answer != CheckResult::Answer::Same)
        throw Error("{}", all.text());
    return readModel(result.report.path);
}

QString declaredInterface(const Path& file) {
    const Model model = readModel(file);
    const auto text = [](const onnx::ValueInfoProto& info) {
        return info.name() + ": " + factsOf(info.type(), [](const std::string& name) {
                                        return name.empty() ? Dim::unknownSize() : Dim::named(name);
                                    }).text();
    };
    const onnx::GraphProto& graph = model.source().shell->graph();
    return qt(joined(graph.input(), ", ", text) + " → " + joined(graph.output(), ", ", text));
}

} // namespace fuselens::tests
