#include "app/commands.h"
#include "core/by_hand/typed.h"
#include "core/verify/match_checker.h"

namespace fuselens::app {
namespace {

using namespace edits;

/// A name may have a "=" of its own, and what follows it may not, unless it is `isText`.
std::pair<std::string, std::string> sidesOf(const std::string& flag, const std::string& text, bool isText = false) {
    const std::size_t equals = isText ? text.find('=') : text.rfind('=');
    if (equals == std::string::npos)
        throw UsageError("{} takes a name, {} and what that is to be, and not {}.", flag, quote("="), quote(text));
    return {text.substr(0, equals), text.substr(equals + 1)};
}

std::vector<Place> placesIn(const std::string& text) {
    std::vector<Place> places;
    for (const std::string& name : itemsIn("," + text + ","))
        places.emplace_back(name);
    return places;
}

Edit editOf(const std::string& flag, const std::string& text) {
    if (flag == "--inputs")
        return CutAtInputs{placesIn(text)};
    if (flag == "--outputs")
        return CutAtOutputs{placesIn(text)};
    if (flag == "--add-output")
        return AddOutput{{text}};
    if (flag == "--drop-output")
        return DropOutput{{text}};
    if (flag == "--remove")
        return RemoveNode{{text}};
    if (flag == "--unfuse")
        return Unfuse();
    if (flag == "--opset")
        return SetOpset{std::stoi(text)};
    const auto [name, value] = sidesOf(flag, text, flag != "--shape" && flag != "--type");
    if (flag == "--shape")
        return SetShapes{{{name, value}}};
    if (flag == "--rename")
        return Rename{{name}, value};
    if (flag == "--type")
        return SetType{{name}, value};
    if (flag == "--constant")
        return value.ends_with(".npy") ? ReplaceConstant{{name}, value} : ReplaceConstant{{name}, "", value};
    if (flag == "--metadata")
        return SetMetadata{{{name, value}}};
    const std::size_t dot = name.rfind('.');
    if (dot == std::string::npos)
        throw UsageError("--set takes a node and an attribute, as in pool.ceil_mode=1, and not {}.", quote(text));
    return SetAttributes{{name.substr(0, dot)}, {{name.substr(dot + 1), value}}};
}

/// Shapes in a row are one edit, and so are the attributes of a node: they may make sense only together.
bool absorbs(Edit& last, const Edit& next) {
    if (auto* shapes = std::get_if<SetShapes>(&last); shapes && std::holds_alternative<SetShapes>(next))
        return shapes->shapes.insert(*std::get<SetShapes>(next).shapes.begin()).second;
    auto* set = std::get_if<SetAttributes>(&last);
    const auto* more = std::get_if<SetAttributes>(&next);
    return set && more && set->node.name == more->node.name && set->attributes.insert(*more->attributes.begin()).second;
}

std::vector<Edit> editsOf(const Arguments& arguments) {
    std::vector<Edit> all;
    for (const auto& [flag, text] : arguments.edits)
        if (const Edit edit = editOf(flag, text); all.empty() || !absorbs(all.back(), edit))
            all.push_back(edit);
    if (all.empty() && arguments.recipe.empty())
        throw UsageError("Name an edit, such as --shape or --rename. “fuselens edit --help” lists them.");
    return all;
}

void performAll(EditSession& session, const Arguments& arguments, const std::vector<Edit>& edits,
                const Progress& progress) {
    if (!arguments.recipe.empty())
        session.perform(arguments.work(), progress);
    for (const Edit& edit : edits)
        try {
            session.perform(edit, progress);
        } catch (const Error& refusal) {
            throw Error("{}: {}", printable(arguments.model, 1000), refusalOf(edit, refusal));
        }
}

/// They are for the model as it was opened, or else for the edited one.
std::vector<Feed> inputsFor(const EditSession& session, const Arguments& arguments,
                            const std::vector<Edit>& edits) try {
    return arguments.inputSets(session.original());
} catch (const Error&) {
    EditSession trial(session.revision());
    performAll(trial, arguments, edits, {});
    return arguments.inputSets(trial.model());
}

} // namespace

Report edit(const Arguments& arguments) {
    const std::vector<Edit> edits = editsOf(arguments);
    EditSession session = arguments.open(arguments.noVerify ? nullptr : std::make_shared<MatchChecker>());
    ProgressBar bar;
    CheckedExportOptions options = arguments.exportOptions(bar.progress());
    options.inputs = inputsFor(session, arguments, edits);
    session.checkOn(options.inputs);
    performAll(session, arguments, edits, bar.progress());
    const CheckedExport exported = session.exportTo(arguments.output, options);

    const ExportReport& written = exported.report;
    CheckResult wholeModel = exported.wholeModel;
    std::vector<std::string> warnings;
    Json list = Json::array();
    for (const Outcome::Edited& done : session.record().edits) {
        list.push_back(
            {{"edit", done.description}, {"claim", done.claim}, {"proof", done.check ? jsonOf(*done.check) : Json()}});
        wholeModel.merge(done.check.value_or(wholeModel));
        warnings.append_range(done.warnings);
    }
    warnings.append_range(written.warnings);
    return {session.record().summary() + CheckedExport{written, wholeModel}.summary(),
            {{"output", written.path.string()},
             {"data", written.dataPath.empty() ? Json() : Json(written.dataPath.string())},
             {"edits", list},
             {"nodes", jsonOf(written.nodes)},
             {"opset", jsonOf(written.opset)},
             {"passed_checker", written.passedChecker},
             {"whole_model", jsonOf(wholeModel)},
             {"warnings", warnings}},
            session.record().leftOut.empty() ? ExitCode::Done : ExitCode::ResultsDiffer};
}

} // namespace fuselens::app
