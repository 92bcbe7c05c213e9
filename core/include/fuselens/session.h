// Open an ONNX model, list and apply its fusions, verify the result and export it.
// Every failure is a std::runtime_error whose message is written for users.
#pragma once

#include "fuselens/pattern.h"

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <variant>

namespace fuselens {

struct Site;

/// A user's own fusion. It is matched, explained and checked like the built-in ones.
struct Rule {
    /// What is known of the values where the pattern fits.
    class Values {
    public:
        explicit Values(const Site& site) : site_(site) {}

        /// False for an omitted input, and for a handle in an alternative that was not taken.
        bool has(const Pattern& handle) const;
        /// The element type, such as "float32", or "unknown".
        std::string type(const Pattern& handle) const;
        /// The sizes, with -1 for a dynamic axis. Nothing if the rank is not known.
        std::optional<std::vector<std::int64_t>> shape(const Pattern& handle) const;
        /// The element of a constant that has just one.
        std::optional<double> number(const Pattern& handle) const;

    private:
        const Site& site_;
    };

    struct NewNode {
        std::string op;
        /// Each is a matched value, or the index of an earlier new node.
        std::vector<std::variant<Pattern, int>> inputs;
        std::map<std::string, std::variant<std::int64_t, float, std::string, std::vector<std::int64_t>>> attributes;
        /// The standard opset that the node needs. An older model is raised to that on export.
        int opset = 0;
        std::string domain;
    };

    std::string name;
    Pattern pattern;
    /// Optional. Returns why the replacement would be wrong at this match, or "" if it is right.
    std::function<std::string(const Values&)> objection;
    /// Returns the new nodes. The output of the last one replaces the pattern's value.
    std::function<std::vector<NewNode>(const Values&)> replacement;
};

/// One model and what has been done to it. A copy is cheap and independent, so keeping one is how to undo.
class Session {
public:
    struct Match {
        std::string fusion;
        /// The name of the value that the match replaces.
        std::string result;
        /// The names of the nodes that the match covers.
        std::vector<std::string> nodes;
        /// Why the match cannot be applied, or "".
        std::string reason;
        /// For the library itself.
        std::uint32_t id = 0;
    };

    struct Report {
        /// False if a check found that results differ, or could not be made.
        bool isSame = false;
        /// A few lines for people.
        std::string text;
    };

    /// The target is one that docs/targets.md lists, such as "onnx", "ort-cuda" or "ort-cpu@1.22".
    explicit Session(const std::filesystem::path& model, const std::string& target = "ort-cpu");

    /// Rules are tried before the built-in fusions, in the order in which they were added. A rule that has the name of
    /// a built-in fusion replaces that.
    void add(const Rule& rule);

    /// All matches, including the blocked ones and the near misses, which have a `reason`.
    std::vector<Match> matches() const;
    /// Runs the matched nodes against their replacement, and applies the match unless the results differ.
    Report apply(const Match& match);
    /// Checks and applies every match of the named fusions until none is left. Without names, it takes the added rules
    /// and the default fusions.
    Report applyAll(const std::vector<std::string>& fusions = {});

    /// Runs the original and the current model on the same inputs, and compares their outputs.
    Report verify() const;
    /// Exports the model atomically, after running the ONNX checker and comparing the file with the original. Returns a
    /// summary of what changed. A match that makes the whole model wrong is left out of the file, and named.
    std::string save(const std::filesystem::path& path) const;

private:
    struct State;
    std::shared_ptr<const State> state_;
};

} // namespace fuselens
