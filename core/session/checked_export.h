// An export that has been run against its source, and the search for the match that is to blame if the two differ.
#pragma once

#include "core/files/write.h"
#include "core/model/targets/releases.h"
#include "core/run/runtime/runtime.h"
#include "core/session/steps/step.h"

namespace fuselens {

/// How a revision came about, so that it can be made again in part, or without some match.
struct Derivation {
    /// The model as it was opened.
    Model original;
    Revision start;
    /// Takes the steps that lead from `start` to the revision.
    std::function<Outcome(Revision&, const Progress&)> redo;
};

struct CheckedExportOptions {
    ExportOptions file;
    /// Whether to run the written file against the source.
    bool runsModel = true;
    /// What a set lacks is generated.
    std::vector<Feed> inputs;
    /// Whether a user's own operators are written with their functions. If not, the check is of a copy that has them.
    bool hasBodies = true;
    /// Whether a shrunk model is also run against what it was. Whoever has just shrunk it knows the outcome.
    bool measuresShrinking = true;
};

struct CheckedExport {
    ExportReport report;
    /// Never "differs", unless the model is shrunk: then it is against the model before that.
    CheckResult wholeModel;
    /// If the model is shrunk: the file against it.
    std::optional<CheckResult> asShrunk;
    RuntimeNeeds needs;
    /// That in a sentence.
    std::string needsText;

    /// A few lines for people.
    std::string summary() const;
};

/// The first match after which the export is wrong.
struct Culprit {
    MatchPlace place;
    ValueId result;
    /// Its result in the finished model, or the nearest value after it if a later match took that away.
    ValueId trace;
    Outcome::MatchCheck doubt;
};

/// Nothing was written.
class WrongExport : public Error {
public:
    explicit WrongExport(Culprit culprit);

    const Culprit& culprit() const { return *culprit_; }

private:
    std::shared_ptr<const Culprit> culprit_;
};

/// Writes `revision` unless the file is shown to be wrong. Throws WrongExport if a match is to blame, and else Error.
CheckedExport exportChecked(const Revision& revision, const Derivation& derivation, const std::filesystem::path& path,
                            const CheckedExportOptions& options);

struct Delivery {
    Revision revision;
    /// The culprits are among those that were left out.
    Outcome outcome;
    CheckedExport exported;
};

/// Takes the steps and exports their result, without the matches that would make it wrong.
Delivery deliver(Derivation derivation, const std::filesystem::path& path, const CheckedExportOptions& options);

} // namespace fuselens
