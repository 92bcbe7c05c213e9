#include "app/commands.h"
#include "app/names.h"
#include "core/compare/match_checker.h"
#include "core/edits/cuts.h"
#include "core/edits/edit_json.h"
#include "core/edits/names.h"
#include "core/edits/nodes.h"
#include "core/edits/shapes.h"
#include "core/edits/types.h"
#include "core/edits/unfuse.h"

#include <absl/strings/match.h>

namespace fuselens::app {
namespace {

using namespace edits;

std::pair<std::string, std::string> sidesOf(const std::string& flag, const std::string& text, std::size_t equals) {
    if (equals == std::string::npos)
        throw UsageError("{} takes a name, {} and what that is to be, and not {}.", flag, quote("="), quote(text));
    return {text.substr(0, equals), text.substr(equals + 1)};
}

std::vector<Place> placesIn(const std::string& text, const Names& names) {
    std::vector<Place> places;
    for (const std::string& name : names.listIn(text))
        places.emplace_back(name);
    return places;
}

Edit stepIn(const std::string& text) try {
    return editIn(parseShallow(text, "an edit"));
} catch (const std::exception& failure) {
    throw UsageError("--step takes an edit as in a recipe, and not {}: {}", quote(text), causeOfJsonFailure(failure));
}

Edit editOf(const std::string& flag, const std::string& text, const Names& names) {
    if (flag == "--step")
        return stepIn(text);
    if (flag == "--inputs")
        return CutAtInputs{placesIn(text, names)};
    if (flag == "--outputs")
        return CutAtOutputs{placesIn(text, names)};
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
    const auto [name, value] =
        sidesOf(flag, text, flag == "--metadata" ? text.find('=') : names.equalsIn(text, flag == "--set"));
    if (flag == "--shape")
        return SetShapes{{{name, value}}};
    if (flag == "--rename")
        return Rename{{name}, value};
    if (flag == "--type")
        return SetType{{name}, value};
    if (flag == "--constant")
        return absl::EndsWithIgnoreCase(value, ".npy") ? ReplaceConstant{{name}, value}
                                                       : ReplaceConstant{{name}, "", value};
    if (flag == "--metadata")
        return SetMetadata{{{name, value}}};
    const std::size_t dot = name.rfind('.');
    if (dot == std::string::npos)
        throw UsageError("--set takes a node and an attribute, as in pool.ceil_mode=1, and not {}.", quote(text));
    return SetAttributes{{name.substr(0, dot)}, {{name.substr(dot + 1), value}}};
}

/// Shapes in a row are one edit, and so are the attributes of a node: they may make sense only together.
bool absorbs(Edit& last, const Edit& next) {
    if (auto* shapes = last.as<SetShapes>(); shapes && next.as<SetShapes>())
        return shapes->shapes.insert(*next.as<SetShapes>()->shapes.begin()).second;
    auto* set = last.as<SetAttributes>();
    const auto* more = next.as<SetAttributes>();
    return set && more && set->node.name == more->node.name && set->attributes.insert(*more->attributes.begin()).second;
}

/// The recipe's steps, and then the edits of the flags.
struct Plan {
    Recipe recipe;
    std::vector<Edit> edits;

    static Plan of(const Arguments& arguments, const Revision& start) {
        Plan plan{arguments.recipe.empty() ? Recipe() : std::get<Recipe>(arguments.work(start))};
        Names names(start.model);
        for (const auto& [flag, text] : arguments.edits) {
            const Edit edit = editOf(flag, text, names);
            if (const auto* rename = edit.as<Rename>())
                names.add(rename->to);
            if (plan.edits.empty() || flag == "--step" || !absorbs(plan.edits.back(), edit))
                plan.edits.push_back(edit);
        }
        for (const std::string& text : arguments.baked) {
            const auto [node, meaning] = sidesOf("--baked", text, text.rfind('='));
            if (!std::ranges::contains(meaningNames, meaning))
                throw UsageError("--baked takes a node and one of {}, and not {}.", joined(meaningNames, ", "),
                                 quote(text));
            plan.answer(node, meaning);
        }
        return plan;
    }

    void answer(const std::string& node, const std::string& meaning) {
        std::vector<SetShapes*> all;
        for (Step& step : recipe.steps)
            all.push_back(editAs<SetShapes>(step));
        for (Edit& edit : edits)
            all.push_back(edit.as<SetShapes>());
        if (std::erase(all, nullptr); all.empty())
            throw UsageError("--baked goes with --shape.");
        for (SetShapes* shapes : all)
            shapes->baked[node] = meaning;
    }
};

/// Runs `make`, and turns its failure into a refusal that names the file and the edit.
void namingTheEdit(const Arguments& arguments, const Edit& edit, const std::function<void()>& make) try {
    make();
} catch (const Error& refusal) {
    throw Error("{}: {}", printable(arguments.model, 1000), refusalOf(edit, refusal));
}

void performAll(EditSession& session, const Arguments& arguments, const Plan& plan, const Progress& progress) {
    if (!arguments.recipe.empty())
        session.perform(plan.recipe, progress);
    for (const Edit& edit : plan.edits)
        namingTheEdit(arguments, edit, [&] { session.perform(edit, progress); });
}

/// They are for the model as it was opened, or else for the edited one.
std::vector<Feed> inputsFor(const EditSession& session, const Arguments& arguments, const Plan& plan) try {
    return arguments.inputSets(session.original());
} catch (const Error&) {
    // Unchecked, since the checks are what the inputs are for.
    Revision trial = session.revision();
    const auto make = [&](const Edit& edit) { namingTheEdit(arguments, edit, [&] { edit.applyTo(trial.model); }); };
    for (const Step& step : plan.recipe.steps)
        if (const auto* edit = std::get_if<Edit>(&step))
            make(*edit);
        else
            perform(trial, step, nullptr);
    std::ranges::for_each(plan.edits, make);
    return arguments.inputSets(trial.model);
}

} // namespace

Report edit(const Arguments& arguments) {
    if (arguments.edits.empty() && arguments.recipe.empty())
        throw UsageError("Name an edit, such as --shape or --rename. “fuselens edit --help” lists them.");
    EditSession session = arguments.open(arguments.noVerify ? nullptr : std::make_shared<MatchChecker>());
    const Plan plan = Plan::of(arguments, session.revision());
    ProgressBar bar;
    CheckedExportOptions options = arguments.exportOptions(bar.progress());
    options.inputs = inputsFor(session, arguments, plan);
    session.checkOn(options.inputs);
    performAll(session, arguments, plan, bar.progress());
    CheckedExport exported = session.exportTo(arguments.output, options);

    const ExportReport& written = exported.report;
    CheckResult& wholeModel = exported.wholeModel;
    std::vector<std::string> warnings;
    Json list = Json::array();
    for (const Outcome::Edited& done : session.record().edits) {
        list.push_back(
            {{"edit", done.description}, {"claim", done.claim}, {"proof", done.check ? jsonOf(*done.check) : Json()}});
        wholeModel.merge(done.check.value_or(wholeModel));
        warnings.append_range(done.warnings);
    }
    warnings.append_range(written.warnings);
    Report report{session.record().summary() + exported.summary(),
                  {{"output", written.path.string()},
                   {"data", written.dataPath.empty() ? Json() : Json(written.dataPath.string())},
                   {"edits", list},
                   {"nodes", jsonOf(written.nodes)},
                   {"opset", jsonOf(written.opset)},
                   {"passed_checker", written.passedChecker},
                   {"whole_model", jsonOf(wholeModel)},
                   {"warnings", warnings}},
                  session.record().leftOut.empty() ? ExitCode::Done : ExitCode::ResultsDiffer};
    addNeeds(report.json, exported, session.revision());
    return report;
}

} // namespace fuselens::app
