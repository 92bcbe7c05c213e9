#pragma once

#include "core/model/graph/model.h"

#include <mutex>
#include <set>

namespace fuselens {

/// Finds twins: values of one graph that come from the same operator on the same inputs, or that hold the same tensor
/// sizes. It indexes the first revision that it is asked about.
class CommonSubexpressions {
public:
    /// The earliest twin, or none if that is `value` itself. If the model has changed since it was indexed, the answer
    /// is still a twin, but one may be missed until it has been asked about itself. Several threads may ask.
    ValueId of(const Model& model, ValueId value);

    /// Makes the index right for another revision, at a cost that follows the difference.
    void moveTo(const Model& model);
    /// The values for which `of` may answer otherwise after these changes, which led to the indexed revision.
    std::vector<ValueId> affectedBy(const Changes& changes) const;

private:
    struct Entry {
        /// Of what the value holds, or how it is computed.
        std::size_t hash = 0;
        std::uint32_t position = 0;
        NodeId node;
        ValueId value;

        auto operator<=>(const Entry&) const = default;
    };

    void indexAll(const Model& model);
    /// Leaves the value's description in `description_`. Nothing if it can have no twin.
    std::optional<Entry> entryOf(const Model& model, ValueId value);
    /// The same, and brings the index up to date for it.
    bool index(const Model& model, ValueId value);

    /// CommonSubexpressions are neighbours here, the earliest first.
    std::set<Entry> entries_;
    /// By value. Empty until a revision is indexed.
    std::vector<std::optional<std::set<Entry>::iterator>> entryByValue_;
    /// The revision that `moveTo` was last given.
    std::optional<Model> model_;
    std::string description_;
    std::unique_ptr<std::mutex> mutex_ = std::make_unique<std::mutex>();
};

} // namespace fuselens
