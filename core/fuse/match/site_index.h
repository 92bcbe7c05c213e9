// An index of a revision's values by their operator, each with a digest of the operators upstream. A fusion is tried
// only where both fit its pattern, so one that matches nowhere costs almost nothing.
#pragma once

#include "core/fuse/match/fusion.h"

namespace fuselens {

/// The digest of the operators upstream of the value, for `PatternData::mayFit`.
OperatorDigest operatorsBefore(const Model& model, ValueId value);

class SiteIndex {
public:
    SiteIndex() = default;
    explicit SiteIndex(const Model& model) { update(model); }

    /// Indexes a later state of the same model, without looking again at the nodes that had gone before.
    void update(const Model& model);

    /// The values at which the fusion may match, sorted by id.
    std::vector<ValueId> candidatesFor(const Fusion& fusion) const;

private:
    struct Entry {
        ValueId value;
        /// The last, widest entry of the value's OperatorDigest.
        std::uint64_t operators = 0;
    };

    struct List {
        /// A node that has only the operator and its domain.
        Node sample;
        /// The operator's part in a digest.
        std::uint64_t bits = 0;
        std::vector<Entry> entries;
    };

    std::shared_ptr<const Operators> operators_;
    std::unordered_map<std::string, List> byOperator_;
    std::vector<NodeId> nodes_;
    std::uint32_t nodeIdLimit_ = 0;
};

} // namespace fuselens
