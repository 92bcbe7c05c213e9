#pragma once

#include "core/match/search.h"
#include "core/verify/proof.h"
#include "core/verify/sizing.h"

#include <mutex>
#include <unordered_map>

namespace fuselens {

/// Runs matches against their replacements, with the model's real constants. Threads may share one.
class Prover {
public:
    explicit Prover(Runtime::Options options = {}) : runtime_(std::move(options)) {}

    /// Whatever goes wrong makes the answer "not checked". `whileWaiting` may throw Cancelled.
    Proof prove(const Model& model, const Match& match, const std::function<void()>& whileWaiting = {});

private:
    std::mutex mutex_;
    Runtime runtime_;
    /// They hold for all revisions that share their facts with this one.
    std::optional<Model> sized_;
    std::vector<Sizing> sizings_;
    /// By a hash of both graphs, their constants and their sizes.
    std::unordered_map<std::size_t, Proof> known_;
};

} // namespace fuselens
