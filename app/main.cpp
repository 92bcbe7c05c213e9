#include "app/commands.h"
#include "core/base/text.h"
#include "core/io/read.h"
#include "ui/entry.h"

#include <CLI/CLI.hpp>

#include <iostream>

namespace fuselens::app {
namespace {

class CommandLine {
public:
    CommandLine() {
        program_.set_version_flag("--version", "fuselens " FUSELENS_VERSION);
        program_.add_option("MODEL", arguments_.model,
                            "A model to open in the window: .onnx, or .onnxtxt for ONNX text");
        program_.require_subcommand(0, 1);
        program_.footer("Exit codes: 0 done, 1 failed, 2 wrong usage, 3 results differ.");

        addModel(*addReporting("info", "Describe a model", info));
        addReporting("fusions", "List the fusions", listFusions);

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
        fusing.add_flag("--no-verify", arguments_.noVerify, "Skip the ONNX checker and the run of each match");

        CLI::App& verifying = *addReporting("verify", "Run two models on the same inputs and compare", verify);
        verifying.add_option("MODEL_A", arguments_.model, "The original")->required();
        verifying.add_option("MODEL_B", arguments_.secondModel, "The changed model")->required();
        addList(verifying, "--dim", arguments_.dims, "NAME=SIZE", "Run with this size for a named dimension");
        addList(verifying, "--input", arguments_.inputs, "NAME=FILE.npy",
                "Feed this tensor instead of a generated one");

        CLI::App& rendering = *addReporting("render", "Draw a model with its matches highlighted", render);
        addModel(rendering);
        rendering.add_option("-o,--output", arguments_.output, "The .svg, .png or .pdf file to write")->required();
        rendering.add_option("--graph", arguments_.graph, "Draw this body or function instead of the main graph");
        addSearchOptions(rendering);
    }

    int run(int argc, char** argv) {
        try {
            program_.parse(argc, argv);
        } catch (const CLI::ParseError& error) {
            return static_cast<int>(program_.exit(error) == 0 ? ExitCode::Done : ExitCode::WrongUsage);
        }
        if (!command_)
            return ui::showWindow(arguments_.model);
        const Report report = command_(arguments_);
        report.print(arguments_.json);
        return static_cast<int>(report.exitCode);
    }

private:
    using Command = Report (*)(const Arguments&);

    static Report render(const Arguments& arguments) {
        const auto fusions = arguments.fusions();
        ui::renderPicture(arguments.prepare(readModel(arguments.model)), fusions, arguments.graph, arguments.output);
        return {std::format("Wrote {}\n", printable(arguments.output, 1000)), {{"output", arguments.output}}};
    }

    CLI::App* addReporting(const std::string& name, const std::string& description, Command command) {
        CLI::App* subcommand = program_.add_subcommand(name, description);
        subcommand->add_flag("--json", arguments_.json, "Report as JSON");
        return subcommand->callback([this, command] { command_ = command; });
    }

    void addModel(CLI::App& command) {
        command.add_option("MODEL", arguments_.model, "An .onnx file, or .onnxtxt for ONNX text")->required();
    }

    static CLI::Option* addList(CLI::App& command, const std::string& name, std::vector<std::string>& values,
                                const std::string& form, const std::string& description) {
        return command.add_option(name, values, description)->type_name(form)->allow_extra_args(false);
    }

    std::vector<CLI::Option*> addSearchOptions(CLI::App& command) {
        std::vector<std::string> targets;
        for (const Target target : allTargets)
            targets.emplace_back(nameOf(target));
        return {command.add_option("--target", arguments_.target, "The runtime to fuse for")
                    ->check(CLI::IsMember(targets))
                    ->capture_default_str(),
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
    return fuselens::app::CommandLine().run(argc, argv);
} catch (const std::exception& failure) {
    using namespace fuselens::app;
    std::cerr << "fuselens: " << failure.what() << '\n';
    return static_cast<int>(dynamic_cast<const UsageError*>(&failure) ? ExitCode::WrongUsage : ExitCode::Failed);
}
