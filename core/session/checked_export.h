// A checked export runs the written file against its source. If they differ, a bisection finds the match to blame.
#pragma once

#include "core/files/write.h"
#include "core/model/targets/releases.h"
#include "core/run/runtime/runtime.h"
#include "core/session/steps/step.h"

namespace fuselens {

/// How a revision was made, so that it can be replayed in part, or without some match.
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
    /// The user's sets of inputs. An input that a set lacks is generated.
    std::vector<Feed> inputs;
    /// Whether user-defined operators are written with their functions. If not, a copy that has them is checked.
    bool hasBodies = true;
    /// Whether a shrunk model is also compared with the unshrunk one. A caller that has just shrunk it knows the
    /// result.
    bool measuresShrinking = true;
};

struct CheckedExport {
    ExportReport report;
    /// Never "differs", unless the model is shrunk: then this compares it with the unshrunk model.
    CheckResult wholeModel;
    /// If the model is shrunk: the check of the file against the shrunk model.
    std::optional<CheckResult> asShrunk;
    RuntimeNeeds needs;
    /// `needs` as a sentence.
    std::string needsText;
    /// The runtime that ran the file, or "".
    std::string runtime;

    std::string summary() const;
};

/// The first match after which the export is wrong.
struct Culprit {
    MatchPlace place;
    ValueId result;
    /// The match's result in the finished model, or the nearest value downstream if a later match removed it.
    ValueId trace;
    Outcome::MatchCheck doubt;
};

/// A match makes the export wrong, so nothing was written.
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
    /// The culprits are listed in `outcome.leftOut`.
    Outcome outcome;
    CheckedExport exported;
};

/// Takes the steps and exports their result, without the matches that would make it wrong.
Delivery deliver(Derivation derivation, const std::filesystem::path& path, const CheckedExportOptions& options);

} // namespace fuselens
