// The Registry holds the operators, targets and fusions that a revision of a model knows. A registry in use never
// changes, so add to a copy, which shares all other entries. A new entry replaces one of the same name.
#pragma once

#include "core/fuse/match/fusion.h"
#include "core/model/targets/target.h"
#include "core/run/runtime/choice.h"

namespace fuselens {

class Registry;
using RegistryPtr = std::shared_ptr<const Registry>;

/// An error in a text of rules, with its position.
class FaultyRules : public Error {
public:
    FaultyRules(const std::string& source, const std::string& message, int line, int column)
        : Error("{}:{}", printable(source, 1000), message), line(line), column(column) {}

    int line;
    int column;
};

class Registry {
public:
    /// The entries that come with the program.
    static const RegistryPtr& builtIn();

    void add(Operator entry);
    void add(Fusion fusion);
    /// Replaces the earlier rules from `source`, usually a file's path, by those in `text`. A rule also replaces a
    /// built-in fusion of its name, so that a new built-in fusion breaks no user's file. Throws FaultyRules.
    void addRules(const std::string& source, const std::string& text);
    /// Adds a target from the text of its file. Throws Error.
    void addTarget(std::string_view json);
    /// Adds a user's target, whose text is kept for recipes, and returns its name. Throws Error.
    std::string addOwnTarget(const std::string& json);

    const std::shared_ptr<const Operators>& operators() const { return operators_; }
    /// In the order in which they are applied.
    std::vector<const Fusion*> fusions() const;
    /// The names of the fusions that run without being chosen by name or click.
    std::vector<std::string> defaultFusions() const { return withoutAssumptions(fusions()); }
    /// What `addRules` has been given, by source.
    const std::map<std::string, std::string>& ruleTexts() const { return ruleTexts_; }
    /// Sorted by name.
    const std::vector<TargetPtr>& targets() const { return targets_; }

    /// Null if there is none.
    const Fusion* findFusion(std::string_view name) const;
    // These throw Error if there is none.
    const Fusion& fusion(std::string_view name) const;
    const TargetPtr& target(std::string_view name) const;
    /// The target that the name stands for, apart from its release: ort-cpu for "ort-cpu@1.22". Null if there is none.
    const Target* baseTarget(std::string_view name) const;
    /// The name of the target to fuse for when models run in `runtime`: `wanted`, or if that is empty the runtime's own
    /// target. A target of ONNX Runtime gets the release of an older runtime, as in "ort-cpu@1.20". Throws Error.
    std::string targetFor(const RuntimeChoice& runtime, std::string wanted = {}) const;

private:
    void add(Target target);
    void insert(const std::shared_ptr<const Fusion>& fusion);

    std::shared_ptr<const Operators> operators_ = std::make_shared<Operators>();
    std::vector<std::shared_ptr<const Fusion>> fusions_;
    std::vector<TargetPtr> targets_;
    std::map<std::string, std::string> ruleTexts_;
};

// These throw Error naming the file and the cause.
/// The text of a target's file, after checking that it is valid.
std::string readTarget(const std::filesystem::path& path);
std::string readRules(const std::filesystem::path& path);
void writeRules(std::string_view text, const std::filesystem::path& path);

} // namespace fuselens
