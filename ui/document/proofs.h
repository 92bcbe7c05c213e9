#pragma once

#include "core/verify/prover.h"
#include "ui/document/snapshot.h"
#include "ui/document/worker.h"

namespace fuselens::ui {

/// Runs every match of the current snapshot against its replacement, in the background.
class Proofs : public QObject {
    Q_OBJECT

public:
    explicit Proofs(Prover& prover);

    /// Null until it is known.
    const Proof* of(const Finding& finding) const;
    /// Keeps the proofs of matches that are as they were.
    void follow(SnapshotPtr snapshot);
    /// This match is next.
    void hurry(MatchKey key) { urgent_ = key; }
    /// While paused, the prover is free for an edit.
    void setPaused(bool isPaused);

signals:
    void changed();

private:
    void proveSome();

    Prover& prover_;
    SnapshotPtr snapshot_;
    /// A survey keeps the very match where nothing changed, so its address tells whether a proof still holds.
    std::map<MatchKey, std::pair<MatchPtr, Proof>> known_;
    MatchKey urgent_;
    /// The findings before this one have their proofs.
    std::size_t next_ = 0;
    bool isPaused_ = false;
    Worker worker_;
};

} // namespace fuselens::ui
