// Matches one fusion at one value, or explains how close it comes.
#pragma once

#include "core/fuse/match/fusion.h"

namespace fuselens {

/// The site at which the pattern gives `result` and all conditions hold. Every alternative and operand order is tried.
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
    /// The number of nodes that fit, and then how mild the failure is. Greater is closer.
    std::array<std::size_t, 2> closeness{};

    /// "8 of 9 nodes match; the exponent of Pow_12 is 4, and must be 2".
    Sentence sentence() const;
};

/// Which attempts get an `objection`. Wording one takes longer than finding it.
enum class Explained { Always, WithHallmarks };

/// Nothing if the fusion matches here, if not even the pattern's last node fits, or if the fusion is minor.
std::optional<Attempt> nearestAttempt(const Model& model, const Fusion& fusion, ValueId result,
                                      Explained explained = Explained::Always);

} // namespace fuselens
