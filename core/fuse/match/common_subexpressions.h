// Finds duplicates: values of one graph that come from the same operator on the same inputs, or that are known to hold
// the same tensor sizes. Of two equal chains of nodes, only the first nodes are duplicates, which keeps each match
// small; the others follow as the matches are applied. The first query builds the index.
#pragma once

#include "core/model/graph/model.h"

#include <mutex>
#include <set>

namespace fuselens {

class CommonSubexpressions {
public:
    /// The earliest duplicate, or none if that is `value` itself. After a change to the model, an answer is still
    /// right, but a changed value is found only once it has been queried itself. This is thread-safe.
    ValueId of(const Model& model, ValueId value);

    /// Updates the index for another revision, in time proportional to the difference.
    void moveTo(const Model& model);
    /// The values for which `of` may have a new answer after these changes, which led to the indexed revision.
    std::vector<ValueId> affectedBy(const Changes& changes) const;

    /// While the caller promises this, `of` trusts the index for a value that has no duplicate, which is far quicker.
    bool isModelUnchanged = false;

private:
    struct Entry {
        /// The hash of the value's description.
        std::size_t hash = 0;
        std::uint32_t position = 0;
        NodeId node;
        ValueId value;

        auto operator<=>(const Entry&) const = default;
    };

    void indexAll(const Model& model);
    bool followsEqualHash(std::set<Entry>::iterator entry) const {
        return entry != entries_.begin() && std::prev(entry)->hash == entry->hash;
    }
    /// Also leaves the value's description in `description_`. Nothing if the value cannot have a duplicate.
    std::optional<Entry> entryOf(const Model& model, ValueId value);
    /// Updates the value's entry and `description_`. Returns whether the value has an entry.
    bool index(const Model& model, ValueId value);

    /// Duplicates are neighbours in this set, the earliest first.
    std::set<Entry> entries_;
    /// Empty until a revision is indexed.
    std::vector<std::optional<std::set<Entry>::iterator>> entryByValue_;
    /// The revision that `moveTo` was last given.
    std::optional<Model> model_;
    std::string description_;
    std::unique_ptr<std::mutex> mutex_ = std::make_unique<std::mutex>();
};

} // namespace fuselens
