#pragma once

#include "core/fuse/match/fusion.h"

namespace fuselens {

/// By distance, the operators that occur no further than that upstream of the value, to hold against a pattern's
/// `needs`.
OperatorDigest operatorsBefore(const Model& model, ValueId value);

/// The results of one revision by their operator, each with a digest of the operators before it. So a fusion is tried
/// only where it may well match, and one that matches nowhere costs next to nothing.
class SiteIndex {
public:
    explicit SiteIndex(const Model& model);

    /// By id.
    std::vector<ValueId> candidatesFor(const Fusion& fusion) const;

private:
    struct Entry {
        ValueId value;
        /// To hold against the last of a pattern's `needs`.
        std::uint64_t operators = 0;
    };

    struct List {
        /// Has just the operator.
        Node sample;
        std::vector<Entry> entries;
    };

    std::shared_ptr<const Operators> operators_;
    std::unordered_map<std::string, List> byOperator_;
};

} // namespace fuselens
