#include "ui/document/proofs.h"

#include <QDeadlineTimer>

namespace fuselens::ui {

Proofs::Proofs(Prover& prover) : prover_(prover) {}

const Proof* Proofs::of(MatchKey key) const {
    const auto found = known_.find(key);
    return found == known_.end() ? nullptr : &found->second;
}

void Proofs::follow(SnapshotPtr snapshot) {
    std::erase_if(known_, [&](const auto& entry) {
        const Finding* now = snapshot->find(entry.first);
        return !now || now->nodes != snapshot_->find(entry.first)->nodes ||
               snapshot->work.target != snapshot_->work.target ||
               &snapshot->work.model.source() != &snapshot_->work.model.source();
    });
    snapshot_ = std::move(snapshot);
    next_ = 0;
    worker_.cancel();
    proveSome();
}

void Proofs::setPaused(bool isPaused) {
    if (std::exchange(isPaused_, isPaused) == isPaused)
        return;
    worker_.cancel();
    proveSome();
}

void Proofs::proveSome() {
    if (isPaused_ || !snapshot_)
        return;
    const std::vector<Finding>& findings = snapshot_->findings;
    const auto isOpen = [&](const Finding& finding) { return finding.match && !known_.contains(finding.key); };
    while (next_ < findings.size() && !isOpen(findings[next_]))
        ++next_;
    std::vector<const Match*> batch;
    if (const Finding* urgent = snapshot_->find(urgent_); urgent && isOpen(*urgent))
        batch.push_back(&*urgent->match);
    for (const Finding& finding :
         findings | std::views::drop(next_) | std::views::take(200) | std::views::filter(isOpen))
        batch.push_back(&*finding.match);
    if (batch.empty())
        return;
    // Short batches let an urgent match cut in, without a repaint for every proof.
    worker_.start([this, snapshot = snapshot_, batch](const Progress& progress) {
        std::map<MatchKey, Proof> proofs;
        const QDeadlineTimer deadline(50);
        for (const Match* match : batch)
            if (proofs.empty() || !deadline.hasExpired())
                proofs[match->key] = prover_.prove(snapshot->work.model, *match, [&] { progress({}, 0, 0); });
        return [this, proofs] {
            known_.insert_range(proofs);
            emit changed();
            proveSome();
        };
    });
}

} // namespace fuselens::ui
