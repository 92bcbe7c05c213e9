// Turns the declarations of the commands into a parser, and runs the command that was typed, or else the window.
#include "app/fusion_options.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "ui/window/entry.h"

#include <CLI/CLI.hpp>

#include <iostream>

namespace fuselens::app {
namespace {

/// Makes the parser add the option's values to `arguments`.
void addOption(CLI::App& parser, const Option& option, Arguments& arguments) {
    using enum OptionType::Arity;
    const auto note = [&arguments, name = option.name](const std::string& text) {
        arguments.given.emplace_back(name, text);
    };
    const auto noteAll = [note](const std::vector<std::string>& texts) { std::ranges::for_each(texts, note); };
    const OptionType::Arity arity = option.type.arity;
    CLI::Option* added = nullptr;
    if (option.type.name == takes::nothing.name)
        added = parser.add_flag_callback(option.name, [note] { note(""); }, option.help);
    else if (arity == One || arity == InOrder)
        added = parser.add_option_function<std::string>(option.name, note, option.help);
    else
        added = parser.add_option_function<std::vector<std::string>>(option.name, noteAll, option.help)
                    ->allow_extra_args(false)
                    ->delimiter(arity == CommaList ? ',' : '\0');
    added->required(option.isRequired)->trigger_on_parse(arity == InOrder)->default_str(option.byDefault);
    if (!option.form.empty())
        added->type_name(option.form);
    if (!option.choices.empty())
        added->check(CLI::IsMember(option.choices));
    if (option.type.name == takes::count.name)
        added->check(CLI::Range(static_cast<int>(option.range[0]), static_cast<int>(option.range[1])).description(""));
    if (option.type.name == takes::number.name)
        added->check(CLI::Range(option.range[0], option.range[1]).description(""));
}

void addCommand(CLI::App& program, const Command& command, Arguments& arguments) {
    CLI::App& parser = *program.add_subcommand(command.name, command.help);
    for (const Option& option : command.options)
        addOption(parser, option, arguments);
    addOption(parser, option::json, arguments);
    for (const Option& option : command.options)
        for (const std::string& name : option.excludes)
            if (CLI::Option* other = parser.get_option_no_throw(name))
                parser.get_option(option.name)->excludes(other);
}

Json declarationsOf(const std::vector<Command>& commands) {
    Json all;
    for (const Command& command : commands) {
        Json& own = all[command.name] = {{"help", command.help}, {"options", Json::array()}};
        for (const Option& option : command.options)
            own["options"].push_back({{"name", option.name.substr(option.name.find(',') + 1)},
                                      {"type", option.type.name},
                                      {"help", option.help},
                                      {"keyword", option.keyword},
                                      {"required", option.isRequired},
                                      {"default", option.byDefault},
                                      {"choices", option.choices}});
    }
    return all;
}

/// Starts the runtime that the options name, so that a wrong one is reported before any work.
void chooseRuntime(const Arguments& arguments) {
    ProgressBar bar;
    const RuntimeChoice choice{arguments.text(option::runtime), arguments.text(option::provider),
                               static_cast<int>(arguments.number(option::threads).value_or(0))};
    if (arguments.has(option::runtime) && choice.python.empty())
        throw UsageError("--runtime takes a Python, and its value is empty.");
    RuntimeChoice::choose(choice.started(bar.progress()));
}

Report runCommand(const Command& command, const Arguments& arguments) {
    const bool runs = command.runsModels && !arguments.has(option::noVerify) &&
                      (!command.runsOnlyWith || arguments.has(*command.runsOnlyWith));
    if (runs || arguments.has(option::runtime) || arguments.has(option::provider))
        chooseRuntime(arguments);
    Report report = command.run(arguments);
    const bool hasRun = runs && !report.json.contains("runtime"); // a command that needed none has set it to null
    if (command.runsModels)
        report.json["runtime"] = nullptr;
    if (const RuntimeChoice::Ptr choice = RuntimeChoice::current(); hasRun) {
        const auto& [name, version, provider] = choice->about;
        report.json["runtime"] = {{"name", name}, {"version", version}, {"provider", provider}};
        report.text += formatted("Runtime: {}\n", choice->text());
    }
    return report;
}

int runProgram(int argc, char** argv) {
    std::vector<Command> commands = BuiltIn<Command>::all();
    std::ranges::sort(commands, {}, &Command::name);
    for (Command& command : commands)
        if (command.runsModels)
            command.options.append_range(std::array{option::runtime, option::provider, option::threads});
    Arguments arguments{.typed = {argv + 1, argv + argc}};
    std::vector<std::string> models;

    CLI::App program{"Inspect and optimize ONNX graphs. Without a subcommand, this opens the window.", "fuselens"};
    program.set_version_flag("--version", "fuselens " FUSELENS_VERSION);
    const CLI::Option* describes = program.add_flag("--commands", "List the subcommands and their options as JSON");
    program.add_option("MODEL", models, "Models to open, each in a window: .onnx, or .onnxtxt for ONNX text");
    addOption(program, option::rules, arguments);
    program.require_subcommand(0, 1);
    program.footer("Exit codes: 0 done, 1 failed, 2 wrong usage, 3 results differ, a node cannot run, or no model "
                   "meets the budgets.");
    for (const Command& command : commands)
        addCommand(program, command, arguments);
    try {
        program.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return static_cast<int>(program.exit(error) == 0 ? ExitCode::Done : ExitCode::WrongUsage);
    }

    if (*describes) {
        Report{declarationsOf(commands).dump(2) + "\n"}.print(false);
        return static_cast<int>(ExitCode::Done);
    }
    for (const Command& command : commands)
        if (program.got_subcommand(command.name)) {
            const Report report = runCommand(command, arguments);
            report.print(arguments.has(option::json));
            return static_cast<int>(report.exitCode);
        }
    return ui::showWindows(models, arguments.list(option::rules));
}

} // namespace
} // namespace fuselens::app

int main(int argc, char** argv) try {
    fuselens::keepFreedMemory();
    fuselens::explainLackOfMemory();
    fuselens::surviveFileSizeLimit();
    return fuselens::app::runProgram(argc, argv);
} catch (const fuselens::Cancelled&) {
    std::cerr << "fuselens: cancelled\n";
    return static_cast<int>(fuselens::app::ExitCode::Cancelled);
} catch (const std::exception& failure) {
    using namespace fuselens::app;
    std::cerr << "fuselens: " << fuselens::safeText(failure.what()) << '\n';
    return static_cast<int>(dynamic_cast<const UsageError*>(&failure) ? ExitCode::WrongUsage : ExitCode::Failed);
}
