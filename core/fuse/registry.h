#pragma once

#include "core/fuse/match/fusion.h"
#include "core/model/targets/target.h"

namespace fuselens {

class Registry;
using RegistryPtr = std::shared_ptr<const Registry>;

/// A mistake in a text of rules.
class FaultyRules : public Error {
public:
    FaultyRules(const std::string& source, const std::string& message, int line, int column)
        : Error("{}:{}", printable(source, 1000), message), line(line), column(column) {}

    int line;
    int column;
};

/// The operators, targets and fusions that a revision knows. One that a revision holds never changes: to add
/// something, add it to a copy, which shares all other entries. An entry takes the place of one of the same name.
class Registry {
public:
    /// What comes with the program, which enters through `add` like anything else.
    static const RegistryPtr& builtIn();

    void add(Operator entry);
    void add(Fusion fusion);
    /// The rules in `text` take the place of all that came from the same `source`, which mostly is a file's path. A
    /// rule also takes the place of a built-in fusion of its name, so that a new one breaks no user's file.
    /// Throws FaultyRules.
    void addRules(const std::string& source, const std::string& text);
    /// From the text of a target's file. Throws Error.
    void addTarget(std::string_view json);
    /// The same for a user's file, which recipes then hold. Gives the target's name.
    std::string addOwnTarget(const std::string& json);

    const std::shared_ptr<const Operators>& operators() const { return operators_; }
    /// In the order in which they are applied.
    std::vector<const Fusion*> fusions() const;
    /// The names of those that run without being chosen by name or click.
    std::vector<std::string> defaultFusions() const { return withoutAssumptions(fusions()); }
    /// What `addRules` has been given, by source.
    const std::map<std::string, std::string>& ruleTexts() const { return ruleTexts_; }
    /// By name.
    const std::vector<TargetPtr>& targets() const { return targets_; }

    /// Null if there is none.
    const Fusion* findFusion(std::string_view name) const;
    // These throw Error if there is none.
    const Fusion& fusion(std::string_view name) const;
    const TargetPtr& target(std::string_view name) const;

private:
    void add(Target target);
    void insert(const std::shared_ptr<const Fusion>& fusion);

    std::shared_ptr<const Operators> operators_ = std::make_shared<Operators>();
    std::vector<std::shared_ptr<const Fusion>> fusions_;
    std::vector<TargetPtr> targets_;
    std::map<std::string, std::string> ruleTexts_;
};

// These throw Error naming the file and the cause.
/// The text of a target's file, which has been found to be one.
std::string readTarget(const std::filesystem::path& path);
std::string readRules(const std::filesystem::path& path);
void writeRules(std::string_view text, const std::filesystem::path& path);

} // namespace fuselens
