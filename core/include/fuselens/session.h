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

/// A fusion of one's own. It is matched, explained and checked like those of the catalogue.
struct Rule {
    /// What is known of the values where the pattern fits.
    class Values {
    public:
        explicit Values(const Site& site) : site_(site) {}

        /// False for an omitted input, and for a handle in an alternative that was not taken.
        bool has(const Pattern& handle) const;
        /// "float32", or "unknown".
        std::string type(const Pattern& handle) const;
        /// With -1 for an open size. Nothing if the rank is not known.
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
        /// The standard opset that it needs. An older model is raised to it on export.
        int opset = 0;
        std::string domain;
    };

    std::string name;
    Pattern pattern;
    /// Says why the replacement would be wrong here, or gives "". It may be absent.
    std::function<std::string(const Values&)> objection;
    /// The last node gives the pattern's value.
    std::function<std::vector<NewNode>(const Values&)> replacement;
};

/// One model and what has been done to it. A copy is cheap and independent, so keeping one is how to undo.
class Session {
public:
    struct Match {
        std::string fusion;
        /// The name of the value that it gives.
        std::string result;
        /// The names of the nodes that it covers.
        std::vector<std::string> nodes;
        /// Why it cannot be applied, or "".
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

    /// The target is "onnx", "ort-cpu", "ort-cuda", "ort-directml" or "tensorrt".
    explicit Session(const std::filesystem::path& model, const std::string& target = "ort-cpu");

    /// Rules are tried before the catalogue, in the order in which they were added. One that has the name of a
    /// fusion of the catalogue takes its place.
    void add(const Rule& rule);

    /// With the blocked matches and the near misses, which have a reason.
    std::vector<Match> matches() const;
    /// Each match is first run against its replacement, and left out if it differs.
    Report apply(const Match& match);
    /// The same for every match of the named fusions, or else of the rules and the default fusions, until none is left.
    Report applyAll(const std::vector<std::string>& fusions = {});

    /// Runs the model as it was opened and as it is on the same inputs.
    Report verify() const;
    /// Runs the ONNX checker, runs the file against the source, writes it whole or not at all, and sums up what
    /// changed. A match that makes the whole model wrong is left out of the file, and named.
    std::string save(const std::filesystem::path& path) const;

private:
    struct State;
    std::shared_ptr<const State> state_;
};

} // namespace fuselens
