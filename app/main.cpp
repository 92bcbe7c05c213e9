#include "app/commands.h"
#include "core/base/process.h"
#include "core/base/safe_text.h"
#include "core/picture/outline/details.h"
#include "ui/window/entry.h"

#include <CLI/CLI.hpp>

#include <iostream>

namespace fuselens::app {
namespace {

class CommandLine {
public:
    CommandLine() {
        program_.set_version_flag("--version", "fuselens " FUSELENS_VERSION);
        program_.add_option("MODEL", arguments_.models,
                            "Models to open, each in a window: .onnx, or .onnxtxt for ONNX text");
        addRules(program_);
        program_.require_subcommand(0, 1);
        program_.footer(
            "Exit codes: 0 done, 1 failed, 2 wrong usage, 3 results differ, a node cannot run, or nothing can shrink.");

        CLI::App& describing =
            *addReporting("info", "Describe a model, with its FLOPs and the memory of its activations", info);
        addModel(describing);
        addList(describing, "--dim", arguments_.dims, "NAME=SIZE", "Count with this size for a named dimension");
        addRules(*addReporting("fusions", "List the fusions", listFusions));

        CLI::App& matches = *addReporting("matches", "List where fusions match", listMatches);
        addModel(matches);
        addSearchOptions(matches);
        matches.add_flag("--near-misses", arguments_.nearMisses, "Also list where they nearly match, and why not");

        CLI::App& fusing = *addReporting("fuse", "Apply fusions, check each, and write the result", fuse);
        addModel(fusing);
        fusing.add_option("-o,--output", arguments_.output, "The .onnx or .onnxtxt file to write")->required();
        CLI::Option* recipe = fusing.add_option("--recipe", arguments_.recipe, "Replay the steps in this file");
        for (CLI::Option* option : addSearchOptions(fusing))
            recipe->excludes(option);
        addList(fusing, "--with", arguments_.with, "A,B", "Also apply these, which run only when chosen")
            ->delimiter(',')
            ->excludes(recipe);
        addList(fusing, "--except", arguments_.exceptions, "FUSION@VALUE",
                "Leave alone the match that gives this value");
        addWeights(fusing);
        CLI::Option* check =
            fusing.add_option("--check", arguments_.check, "Run just each match, or the written model as well")
                ->check(CLI::IsMember({"matches", "model"}))
                ->capture_default_str();
        addInputs(fusing);
        fusing.add_flag("--no-verify", arguments_.noVerify, "Skip the ONNX checker and every run")->excludes(check);
        fusing.add_flag("--no-bodies", arguments_.noBodies,
                        "Write your own operators without their functions, for a plugin");
        fusing.add_option("--report", arguments_.report, "Also write a page for a reviewer")->type_name("FILE.html");

        addEdit();
        addValuesAndShrink();
        CLI::App& supporting =
            *addReporting("support", "List the nodes that a runtime cannot run, or hands to the CPU", support);
        addModel(supporting);
        addTarget(supporting, "The runtime");

        CLI::App& ruling = *addReporting("rule", "Write the rule that makes some nodes one operator", makeRule);
        addModel(ruling);
        addList(ruling, "--nodes", arguments_.nodes, "A,B", "The nodes, by their names or those of their results")
            ->required();
        ruling.add_option("--emit", arguments_.emitted, "The operator that they become")
            ->type_name("DOMAIN.Op")
            ->required();
        ruling.add_option("-o,--output", arguments_.output, "The .rule file to write")->required();
        addList(ruling, "--as-input", arguments_.asInputs, "A,B", "Make these constants inputs");
        addList(ruling, "--as-attribute", arguments_.asAttributes, "A,B", "Make these constants attributes");

        CLI::App& verifying = *addReporting("verify", "Run two models on the same inputs and compare", verify);
        addTwoModels(verifying);
        addRunOptions(verifying);
        verifying.add_option("--tolerance", arguments_.tolerance, "Let an element be off by T times (1 + its size)")
            ->type_name("T")
            ->check(CLI::NonNegativeNumber.description(""));

        CLI::App& comparing = *addReporting("diff", "List what differs between two models", diff);
        addTwoModels(comparing);

        CLI::App& profiling =
            *addReporting("profile", "Time a model and its nodes, or one model against another", profile);
        addModel(profiling);
        profiling.add_option("MODEL_B", arguments_.secondModel, "A changed model");
        addRunOptions(profiling);

        CLI::App& rendering = *addReporting("render", "Draw a model with its matches highlighted", render);
        addModel(rendering);
        CLI::Option* second =
            rendering.add_option("MODEL_B", arguments_.secondModel, "Draw this beside it, with the differences marked");
        rendering.add_option("-o,--output", arguments_.output, "The .svg, .png or .pdf file to write")->required();
        rendering.add_option("--graph", arguments_.graph, "Draw this body or function instead of the main graph")
            ->excludes(second);
        rendering
            .add_option("--fold", arguments_.fold,
                        "Draw each module as one card; with repeats, the first repeated block is open")
            ->check(CLI::IsMember({"repeats", "modules"}))
            ->excludes(second);
        addList(rendering, "--nodes", arguments_.nodes, "A,B", "Draw just the nodes whose names start so")
            ->excludes(second);
        rendering.add_option("--match", arguments_.match, "Draw this match before and after")
            ->type_name("FUSION@VALUE")
            ->excludes(second, "--graph", "--fold", "--nodes");
        const std::vector<std::string> details(std::from_range, allDetails | std::views::transform(&Detail::name));
        for (CLI::Option* option : {addList(rendering, "--show", arguments_.shown, "A,B", "Draw these too"),
                                    addList(rendering, "--hide", arguments_.hidden, "A,B", "Leave these out")})
            option->delimiter(',')->check(CLI::IsMember(details))->excludes(second);
        addSearchOptions(rendering);
    }

    int run(int argc, char** argv) {
        arguments_.typed.assign(argv + 1, argv + argc);
        try {
            program_.parse(argc, argv);
        } catch (const CLI::ParseError& error) {
            return static_cast<int>(program_.exit(error) == 0 ? ExitCode::Done : ExitCode::WrongUsage);
        }
        if (!command_)
            return ui::showWindows(arguments_.models, arguments_.rules);
        const Report report = command_(arguments_);
        report.print(arguments_.json);
        return static_cast<int>(report.exitCode);
    }

private:
    using Command = Report (*)(const Arguments&);

    CLI::App* addReporting(const std::string& name, const std::string& description, Command command) {
        CLI::App* subcommand = program_.add_subcommand(name, description);
        subcommand->add_flag("--json", arguments_.json, "Report as JSON");
        return subcommand->callback([this, command] { command_ = command; });
    }

    void addEdit() {
        CLI::App& editing =
            *addReporting("edit", "Change a model by hand, in the order given, and write the result", edit);
        addModel(editing);
        editing.add_option("-o,--output", arguments_.output, "The .onnx or .onnxtxt file to write")->required();
        const auto add = [&](const std::string& flag, const std::string& form, const std::string& description) {
            const auto note = [this, flag](const std::string& text) { arguments_.edits.emplace_back(flag, text); };
            return editing.add_option_function<std::string>(flag, note, description)
                ->type_name(form)
                ->trigger_on_parse();
        };
        add("--shape", "NAME=batch,3,224,224", "Fix an input's sizes, or make them dynamic");
        addList(editing, "--baked", arguments_.baked, "NODE=keep|follow|scale",
                "Say what a constant does that may be the old size; * stands for all other nodes");
        add("--rename", "OLD=NEW", "Rename a value, a node or a dimension");
        add("--inputs", "A,B", "Start the model at these values");
        add("--outputs", "A,B", "End the model at these values");
        add("--add-output", "VALUE", "Make this an output too");
        add("--drop-output", "VALUE", "Drop this output, and what only it needs");
        add("--type", "NAME=int32", "Give an input or output this type, with a Cast");
        add("--set", "NODE.ATTRIBUTE=VALUE", "Set an attribute, or remove it with no value");
        add("--remove", "NODE", "Remove a node and join its neighbours");
        add("--constant", "NAME=FILE.npy", "Replace a constant by a file, or by numbers");
        add("--metadata", "KEY=TEXT", "Set an entry of the metadata, or remove it with no text");
        add("--opset", "N", "Convert the model up or down")->check(CLI::TypeValidator<int>(""));
        add("--step", "JSON", "Make any edit, written as in a recipe");
        editing
            .add_flag_callback(
                "--unfuse", [this] { arguments_.edits.emplace_back("--unfuse", ""); },
                "Write every operator outside the standard as its definition")
            ->trigger_on_parse();
        editing.add_option("--recipe", arguments_.recipe, "Replay the steps in this file first");
        addWeights(editing);
        addInputs(editing);
        editing.add_flag("--no-verify", arguments_.noVerify, "Skip every run, and the ONNX checker on the whole model");
    }

    void addValuesAndShrink() {
        CLI::App& running = *addReporting(
            "values", "Run a model, and give the range of each value or its error against another", values);
        addModel(running);
        running.add_option("MODEL_B", arguments_.secondModel, "A model to compare each value with");
        addRunOptions(running);
        addList(running, "--save", arguments_.saved, "VALUE=FILE.npy", "Write the elements of this value");

        CLI::App& shrinking = *addReporting("shrink", "Lower the precision as far as a budget of error allows", shrink);
        addModel(shrinking);
        shrinking.add_option("-o,--output", arguments_.output, "The .onnx or .onnxtxt file to write")->required();
        shrinking.add_option("--to", arguments_.precision, "The precision")
            ->check(CLI::IsMember({"float16", "int8", "int4"}))
            ->required();
        CLI::Option* budget =
            shrinking.add_option("--min-cosine", arguments_.minCosine, "What every output must keep; 0.99 by default")
                ->type_name("C")
                ->check(CLI::Range(0.0, 1.0).description(""));
        addList(shrinking, "--nodes", arguments_.nodes, "A,B", "Shrink just these nodes");
        addRunOptions(shrinking);
        addWeights(shrinking);
        shrinking.add_flag("--no-verify", arguments_.noVerify, "Shrink all, without measuring or checking")
            ->excludes(budget);
    }

    void addWeights(CLI::App& command) {
        command.add_option("--weights", arguments_.weights, "Keep the weights inside the model or in a file beside it")
            ->check(CLI::IsMember({"auto", "inside", "beside"}))
            ->capture_default_str();
    }

    CLI::Option* addTarget(CLI::App& command, const std::string& description) {
        const std::string names = joined(Registry::builtIn()->targets(), ", ", &Target::name);
        return command.add_option("--target", arguments_.target, formatted("{}: {}, or a file", description, names))
            ->type_name("NAME|FILE")
            ->capture_default_str();
    }

    void addModel(CLI::App& command) {
        command.add_option("MODEL", arguments_.model, "An .onnx file, or .onnxtxt for ONNX text")->required();
    }

    void addTwoModels(CLI::App& command) {
        command.add_option("MODEL_A", arguments_.model, "The original")->required();
        command.add_option("MODEL_B", arguments_.secondModel, "The changed model")->required();
    }

    void addRunOptions(CLI::App& command) {
        addList(command, "--dim", arguments_.dims, "NAME=SIZE", "Run with this size for a named dimension");
        addInputs(command);
    }

    void addInputs(CLI::App& command) {
        addList(command, "--input", arguments_.inputs, "INPUTS",
                "Run on NAME=FILE.npy, NAME=FILE.pb, FILE.npz, or a folder of .npz files or test-data sets");
    }

    static CLI::Option* addList(CLI::App& command, const std::string& name, std::vector<std::string>& values,
                                const std::string& form, const std::string& description) {
        return command.add_option(name, values, description)->type_name(form)->allow_extra_args(false);
    }

    void addRules(CLI::App& command) {
        addList(command, "--rules", arguments_.rules, "FILE", "Add the rules in this file to the fusions");
    }

    std::vector<CLI::Option*> addSearchOptions(CLI::App& command) {
        addRules(command);
        return {addTarget(command, "The runtime to fuse for"),
                addList(command, "--only", arguments_.only, "A,B", "Use just these fusions")->delimiter(','),
                addList(command, "--skip", arguments_.skip, "A,B", "Leave out these fusions")->delimiter(','),
                command.add_flag("--keep-opset", arguments_.keepOpset, "Leave out matches that need a newer opset"),
                command.add_flag("--freeze-initializers", arguments_.freezeInitializers,
                                 "Make constants of the inputs that have a default"),
                addList(command, "--dim", arguments_.dims, "NAME=SIZE", "Fix a named dimension of the inputs")};
    }

    CLI::App program_{"Inspect and fuse ONNX graphs. Without a subcommand, this opens the window.", "fuselens"};
    Arguments arguments_;
    Command command_ = nullptr;
};

} // namespace
} // namespace fuselens::app

int main(int argc, char** argv) try {
    fuselens::keepFreedMemory();
    fuselens::explainLackOfMemory();
    fuselens::surviveFileSizeLimit();
    return fuselens::app::CommandLine().run(argc, argv);
} catch (const fuselens::Cancelled&) {
    std::cerr << "fuselens: cancelled\n";
    return static_cast<int>(fuselens::app::ExitCode::Cancelled);
} catch (const std::exception& failure) {
    using namespace fuselens::app;
    std::cerr << "fuselens: " << fuselens::safeText(failure.what()) << '\n';
    return static_cast<int>(dynamic_cast<const UsageError*>(&failure) ? ExitCode::WrongUsage : ExitCode::Failed);
}
