#pragma once

#include "core/fuse/match/fusion.h"

namespace fuselens {

/// Where the fusion's pattern gives `result` and all its conditions hold. Every alternative and operand order is tried.
std::optional<Site> matchAt(const Model& model, const Fusion& fusion, ValueId result,
                            CommonSubexpressions* subexpressions = nullptr);

/// The closest that a fusion comes to matching at one value.
struct Attempt {
    const Fusion* fusion = nullptr;
    ValueId result;
    /// The nodes that fit, and how many the pattern has here.
    std::vector<NodeId> nodes;
    std::size_t wanted = 0;
    /// The node that does not fit, or that reads or gives the value at fault.
    NodeId blocker;
    Objection objection;
    /// The nodes of the fusion's hallmarks, if the attempt is close enough to be a near miss.
    std::vector<NodeId> hallmarks;
    /// Greater is closer.
    std::array<std::size_t, 2> closeness{};

    /// "8 of 9 nodes match; the exponent of Pow_12 is 4, and must be 2".
    Sentence sentence() const;
};

/// Wording an objection takes longer than finding it.
enum class Explained { Always, WithHallmarks };

/// Nothing if the fusion matches here, or if not even the last node fits. A minor fusion makes no attempts.
std::optional<Attempt> nearestAttempt(const Model& model, const Fusion& fusion, ValueId result,
                                      Explained explained = Explained::Always);

} // namespace fuselens
