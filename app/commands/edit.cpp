// `fuselens edit` makes the edits that its flags name, in their order, and writes the model.
#include "app/fusion_options.h"
#include "app/names.h"
#include "core/edits/conversions.h"
#include "core/edits/cuts.h"
#include "core/edits/edit_json.h"
#include "core/edits/last_token.h"
#include "core/edits/names.h"
#include "core/edits/nodes.h"
#include "core/edits/shapes.h"
#include "core/edits/traces.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>

namespace fuselens::app {
namespace {

using namespace edits;

/// The text that follows the flag of an edit.
struct FlagText {
    const std::string& flag;
    const std::string& text;
    const Names& names;

    std::pair<std::string, std::string> sidesOf(std::size_t equals) const {
        if (equals == std::string::npos)
            throw UsageError("{} takes a name, {} and what that is to be, and not {}.", flag, quote("="), quote(text));
        return {text.substr(0, equals), text.substr(equals + 1)};
    }
    /// The two sides of NAME=VALUE.
    std::pair<std::string, std::string> sides() const { return sidesOf(names.equalsIn(text)); }
    /// The names in A,B.
    std::vector<Place> places() const {
        return {std::from_range, names.listIn(text) | std::views::transform([](auto& name) { return Place{name}; })};
    }
};

Edit stepIn(const FlagText& given) try {
    return editFromJson(parseShallow(given.text, "an edit"));
} catch (const std::exception& failure) {
    throw UsageError("--step takes an edit as in a recipe, and not {}: {}", quote(given.text),
                     causeOfJsonFailure(failure));
}

Edit attributeIn(const FlagText& given) {
    const auto [name, value] = given.sidesOf(given.names.equalsIn(given.text, true));
    const std::size_t dot = name.rfind('.');
    if (dot == std::string::npos)
        throw UsageError("--set takes a node and an attribute, as in pool.ceil_mode=1, and not {}.", quote(given.text));
    return SetAttributes{{name.substr(0, dot)}, {{name.substr(dot + 1), value}}};
}

Edit constantIn(const FlagText& given) {
    const auto [name, value] = given.sides();
    return absl::EndsWithIgnoreCase(value, ".npy") ? ReplaceConstant{{name}, value}
                                                   : ReplaceConstant{{name}, "", value};
}

Edit opsetIn(const FlagText& given) {
    SetOpset edit;
    if (!absl::SimpleAtoi(given.text, &edit.opset))
        throw UsageError("--opset takes a whole number, and not {}.", quote(given.text));
    return edit;
}

/// For an edit that is a name and a text, given as NAME=TEXT.
template <typename Kind>
Edit namedTextIn(const FlagText& given) {
    const auto [name, text] = given.sides();
    return Kind{{name}, text};
}

struct EditFlag {
    Option option;
    std::function<Edit(const FlagText&)> read;
};

/// Python makes the edits in this order. An edit needs no flag of its own, since --step can make any.
const std::vector<EditFlag> editFlags{
    {{"--step", takes::edit, "JSON", "Make any edit, written as in a recipe", "steps"}, stepIn},
    {{"--unfuse", takes::bareEdit, "", "Write every operator outside the standard as its definition"},
     [](const FlagText&) { return Unfuse(); }},
    {{"--inputs", takes::edit, "A,B", "Start the model at these values", "cut_inputs"},
     [](const FlagText& given) { return CutAtInputs{given.places()}; }},
    {{"--outputs", takes::edit, "A,B", "End the model at these values", "cut_outputs"},
     [](const FlagText& given) { return CutAtOutputs{given.places()}; }},
    {{"--add-output", takes::edit, "VALUE", "Make this an output too", "add_outputs"},
     [](const FlagText& given) { return AddOutput{{given.text}}; }},
    {{"--drop-output", takes::edit, "VALUE", "Drop this output, and what only it needs", "drop_outputs"},
     [](const FlagText& given) { return DropOutput{{given.text}}; }},
    {{"--last-token", takes::bareEdit, "", "Make a decoder compute only its last token's logits"},
     [](const FlagText&) { return KeepLastToken(); }},
    {{"--drop-traces", takes::bareEdit, "", "Drop the exporter's stack traces"},
     [](const FlagText&) { return DropTraces(); }},
    {{"--remove", takes::edit, "NODE", "Remove a node and join its neighbours"},
     [](const FlagText& given) { return RemoveNode{{given.text}}; }},
    {{"--set", takes::edit, "NODE.ATTRIBUTE=VALUE", "Set an attribute, or remove it with no value", "attributes"},
     attributeIn},
    {{"--constant", takes::edit, "NAME=FILE.npy", "Replace a constant by a file, or by numbers", "constants"},
     constantIn},
    {{"--shape", takes::edit, "NAME=batch,3,224,224", "Fix an input's sizes, or make them dynamic", "shapes"},
     [](const FlagText& given) { return SetShapes{{given.sides()}}; }},
    {{"--type", takes::edit, "NAME=int32", "Give an input or output this type, with a Cast", "types"},
     namedTextIn<SetType>},
    {{"--opset", takes::edit, "N", "Convert the model up or down"}, opsetIn},
    {{"--metadata", takes::edit, "KEY=TEXT", "Set an entry of the metadata, or remove it with no text"},
     [](const FlagText& given) { return SetMetadata{{given.sidesOf(given.text.find('='))}}; }},
    {{"--rename", takes::edit, "OLD=NEW", "Rename a value, a node or a dimension"}, namedTextIn<Rename>},
};

const Option baked{"--baked", takes::texts, "NODE=keep|follow|scale",
                   "Say what a constant does that may be the old size; * stands for all other nodes"};

std::vector<Option> editOptions() {
    std::vector<Option> options{option::model, option::output,
                                option::recipe.withHelp("Replay the steps in this file first")};
    options.append_range(editFlags | std::views::transform(&EditFlag::option));
    options.append_range(std::vector{
        baked, option::inputs, option::preprocess,
        option::noVerify.withHelp("Skip every run, and the ONNX checker on the whole model"), option::weights});
    return options;
}

/// Merges `next` into `last` if both set shapes, or attributes of one node, since those may make sense only together.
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
        Plan plan{arguments.has(option::recipe) ? Recipe::read(arguments.text(option::recipe), start) : Recipe()};
        Names names(start.model);
        for (const auto& [flag, text] : arguments.given) {
            const auto found = std::ranges::find(editFlags, flag, [](const EditFlag& one) { return one.option.name; });
            if (found == editFlags.end())
                continue;
            const Edit edit = found->read({flag, text, names});
            if (const auto* rename = edit.as<Rename>())
                names.add(rename->to);
            if (plan.edits.empty() || flag == "--step" || !absorbs(plan.edits.back(), edit))
                plan.edits.push_back(edit);
        }
        for (const std::string& text : arguments.list(baked)) {
            const auto [node, meaning] = FlagText{baked.name, text, names}.sidesOf(text.rfind('='));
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
    throw Error("{}: {}", printable(arguments.text(option::model), 1000), refusalOf(edit, refusal));
}

void performAll(EditSession& session, const Arguments& arguments, const Plan& plan, const Progress& progress) {
    if (arguments.has(option::recipe))
        session.perform(plan.recipe, progress);
    for (const Edit& edit : plan.edits)
        namingTheEdit(arguments, edit, [&] { session.perform(edit, progress); });
}

/// The user's inputs may fit the model as it was opened, or else the edited one.
std::shared_ptr<const Inputs> inputsFor(const EditSession& session, const Arguments& arguments, const Plan& plan,
                                        const Progress& progress) try {
    return inputsIn(arguments, session.original(), progress);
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
    return inputsIn(arguments, trial.model, progress);
}

Report edit(const Arguments& arguments) {
    if (!arguments.has(option::recipe) &&
        std::ranges::none_of(editFlags, [&](const EditFlag& flag) { return arguments.has(flag.option); }))
        throw UsageError("Name an edit, such as --shape or --rename. “fuselens edit --help” lists them.");
    EditSession session = FusionOptions(arguments).open(/*checks=*/true);
    const Plan plan = Plan::of(arguments, session.revision());
    ProgressBar bar;
    CheckedExportOptions options = exportOptionsIn(arguments, bar.progress());
    const auto inputs = inputsFor(session, arguments, plan, bar.progress());
    options.inputs = inputs->sets;
    session.checkOn(options.inputs);
    performAll(session, arguments, plan, bar.progress());
    CheckedExport exported = session.exportTo(arguments.text(option::output), options);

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
                  {{"edits", list},
                   {"nodes", jsonOf(written.nodes)},
                   {"opset", jsonOf(written.opset)},
                   {"passed_checker", written.passedChecker},
                   {"whole_model", jsonOf(wholeModel)}},
                  session.record().leftOut.empty() ? ExitCode::Done : ExitCode::ResultsDiffer};
    addInputs(report, *inputs);
    addWritten(report.json, exported, session.revision());
    report.json["warnings"] = warnings;
    return report;
}

const BuiltIn<Command> editCommand([] {
    return Command{"edit", "Change a model by hand, in the order given, and write the result", editOptions(), edit,
                   /*runsModels=*/true};
});

} // namespace
} // namespace fuselens::app
