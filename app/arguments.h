#pragma once

#include "core/base/error.h"
#include "core/session/edit_session.h"

namespace fuselens::app {

/// The command line is wrong, rather than a file.
class UsageError : public Error {
public:
    using Error::Error;
};

/// The process ends with the command, and freeing a large model piece by piece takes a tenth of its time.
void keepUntilExit(const Model& model);

/// What was typed. Each subcommand takes some of it.
struct Arguments {
    std::string model;
    std::string secondModel;
    std::string output;
    std::string recipe;
    std::string graph;
    std::string fold;
    /// FUSION@VALUE.
    std::string match;
    std::string report;
    std::string emitted;
    std::string precision;
    std::string weights = "auto";
    std::string check = "model";
    std::vector<std::string> models;
    std::vector<std::string> nodes;
    std::vector<std::string> shown;
    std::vector<std::string> hidden;
    std::vector<std::string> rules;
    std::vector<std::string> asInputs;
    std::vector<std::string> asAttributes;
    /// All of it, for a report.
    std::vector<std::string> typed;
    std::string target = Target::cpu;
    std::vector<std::string> only;
    std::vector<std::string> skip;
    std::vector<std::string> with;
    /// Each is FUSION@VALUE.
    std::vector<std::string> exceptions;
    /// Each is NAME=VALUE.
    std::vector<std::string> dims;
    std::vector<std::string> inputs;
    /// Each flag of `edit` with what follows it, in order.
    std::vector<std::pair<std::string, std::string>> edits;
    /// Each is NODE=MEANING.
    std::vector<std::string> baked;
    std::optional<double> tolerance;
    std::optional<double> minCosine;
    /// Each is VALUE=FILE.npy.
    std::vector<std::string> saved;
    bool keepOpset = false;
    bool freezeInitializers = false;
    bool nearMisses = false;
    bool noVerify = false;
    bool noBodies = false;
    bool json = false;

    /// With the rules and the target that were named.
    const RegistryPtr& registry() const;
    /// Reads FUSION@VALUE, which was given to `option`.
    MatchPlace placeNamed(const std::string& text, std::string_view option) const;
    /// In the order of their turns.
    std::vector<const Fusion*> fusions() const;
    std::map<std::string, std::int64_t> sizes() const;
    std::vector<Feed> inputSets(const Model& model) const;
    /// Throws Error if the file cannot be written, or is one that the models or the inputs are read from.
    void refuseToReplace(const std::filesystem::path& file, const std::vector<const Model*>& read) const;
    /// The sizes and the tensors to run `model` with.
    RunSettings runOptions(const Model& model, const Progress& progress) const;
    /// The model with the target, the assumptions and the exceptions that were asked for.
    EditSession open(std::shared_ptr<MatchChecker> checker = nullptr) const;
    /// Of an export to `output`, without inputs.
    CheckedExportOptions exportOptions(const Progress& progress) const;
    /// The recipe, or else Apply all of the chosen fusions.
    EditSession::Work work(const Revision& start) const;

private:
    mutable RegistryPtr registry_;
    /// That of the file, if `target` names one.
    mutable std::string targetName_;
};

} // namespace fuselens::app
