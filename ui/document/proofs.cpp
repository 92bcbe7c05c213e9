#include "ui/document/proofs.h"

#include <QDeadlineTimer>

#include <utility>

namespace fuselens::ui {

Proofs::Proofs(Prover& prover) : prover_(prover) {}

const Proof* Proofs::of(const Finding& finding) const {
    const auto found = known_.find(finding.key);
    return found == known_.end() || found->second.first != finding.match ? nullptr : &found->second.second;
}

void Proofs::follow(SnapshotPtr snapshot) {
    if (snapshot_ && &snapshot->work.model.source() != &snapshot_->work.model.source())
        known_.clear();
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
    const auto isOpen = [&](const Finding& finding) { return finding.match && !of(finding); };
    while (next_ < findings.size() && !isOpen(findings[next_]))
        ++next_;
    std::vector<MatchPtr> batch;
    if (const Finding* urgent = snapshot_->find(urgent_); urgent && isOpen(*urgent))
        batch.push_back(urgent->match);
    for (const Finding& finding :
         findings | std::views::drop(next_) | std::views::take(200) | std::views::filter(isOpen))
        batch.push_back(finding.match);
    if (batch.empty())
        return;
    // Short batches let an urgent match cut in, without a repaint for every proof.
    worker_.start([this, snapshot = snapshot_, batch](const Progress& progress) {
        std::vector<std::pair<MatchPtr, Proof>> proofs;
        const QDeadlineTimer deadline(50);
        for (const MatchPtr& match : batch)
            if (proofs.empty() || !deadline.hasExpired())
                proofs.emplace_back(match, prover_.prove(snapshot->work.model, *match, [&] { progress({}, 0, 0); }));
        return [this, proofs] {
            for (const auto& proof : proofs)
                known_[proof.first->key] = proof;
            emit changed();
            proveSome();
        };
    });
}

} // namespace fuselens::ui
