// A subcommand is one file in app/commands, with a `BuiltIn<Command>` constant that lists its options.
//
// An option is declared once, as an `Option` constant, and read from the `Arguments` through that constant. Its
// parsing, its help and its entry in `fuselens --commands` follow from the declaration. `./run python` then writes its
// keyword into the Python package.
#pragma once

#include "app/report.h"
#include "core/base/built_in.h"

namespace fuselens::app {

/// The command line is wrong, rather than a file.
class UsageError : public Error {
public:
    using Error::Error;
};

/// What an option takes.
struct OptionType {
    /// `CommaList` may be repeated too. `InOrder` keeps its place among the other options of that arity.
    enum class Arity { One, Repeated, CommaList, InOrder };

    /// The method of `Call` in the Python package that turns a Python value into the option's text.
    std::string_view name;
    Arity arity = Arity::One;
};

namespace takes {
using enum OptionType::Arity;
inline constexpr OptionType nothing{"flag"};
inline constexpr OptionType text{"text"};
inline constexpr OptionType number{"number"};
inline constexpr OptionType count{"count"};
inline constexpr OptionType python{"python"};
inline constexpr OptionType file{"file"};
inline constexpr OptionType model{"model"};
inline constexpr OptionType outputModel{"output_model"};
inline constexpr OptionType nameOrFile{"name_or_file"};
inline constexpr OptionType files{"files", Repeated};
inline constexpr OptionType texts{"texts", Repeated};
inline constexpr OptionType words{"texts", CommaList};
inline constexpr OptionType sizes{"sizes", Repeated};
inline constexpr OptionType inputs{"inputs", Repeated};
inline constexpr OptionType namedFiles{"named_files", Repeated};
inline constexpr OptionType edit{"texts", InOrder};
inline constexpr OptionType bareEdit{"flag", InOrder};
} // namespace takes

struct Option {
    /// "--tolerance", "-o,--output", or "MODEL" for a positional one.
    std::string name;
    OptionType type;
    /// How the help shows the value, such as "NAME=SIZE".
    std::string form;
    std::string help;
    /// Its name in Python, if that is not its own: --keep-opset becomes `keep_opset`, and --no-verify `verify`.
    std::string keyword;
    bool isRequired = false;
    std::string byDefault;
    std::vector<std::string> choices;
    /// The least and the greatest value of a number.
    std::array<double, 2> range{0, std::numeric_limits<double>::max()};
    /// The names of the options that cannot go with it.
    std::vector<std::string> excludes;

    /// The same option, described for one command.
    Option withHelp(std::string text) const {
        Option own = *this;
        own.help = std::move(text);
        return own;
    }
};

/// What was typed.
struct Arguments {
    /// The name of each option that was given, with its value. A repeated option has one entry for each value.
    std::vector<std::pair<std::string, std::string>> given;
    /// The whole command line, without the program's name.
    std::vector<std::string> typed;

    bool has(const Option& option) const { return !list(option).empty(); }
    /// The option's default if it was not given.
    std::string text(const Option& option) const { return has(option) ? list(option).back() : option.byDefault; }
    std::optional<double> number(const Option& option) const {
        return has(option) ? std::optional(std::stod(text(option))) : std::nullopt;
    }
    std::vector<std::string> list(const Option& option) const {
        const auto isOwn = [&](const auto& entry) { return entry.first == option.name; };
        return {std::from_range, given | std::views::filter(isOwn) | std::views::values};
    }
};

struct Command {
    std::string name;
    std::string help;
    std::vector<Option> options;
    /// docs/command-line.md describes the JSON of each report.
    Report (*run)(const Arguments&) = nullptr;
    /// Such a command also gets --runtime, --provider and --threads, and its report names the runtime.
    bool runsModels = false;
    /// If it is set, models are run only when this option is given.
    const Option* runsOnlyWith = nullptr;
};

} // namespace fuselens::app
