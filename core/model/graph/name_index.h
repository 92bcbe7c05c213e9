// A hash table from names to values. It is built on an Arena, so copies are cheap.
#pragma once

#include "core/model/graph/arena.h"
#include "core/model/graph/ids.h"

#include <string_view>

namespace fuselens {

class NameIndex {
public:
    void add(std::string_view name, ValueId value) {
        if (++count_ > 8 * bucketCount_)
            grow();
        insert({hashOf(name), value});
    }

    /// Every value that was added under this name, and perhaps others.
    std::vector<ValueId> candidates(std::string_view name) const {
        const std::uint32_t hash = hashOf(name);
        std::vector<ValueId> values;
        for (const Entry& entry : buckets_.get({hash % bucketCount_}))
            if (entry.hash == hash)
                values.push_back(entry.value);
        return values;
    }

private:
    struct Entry {
        std::uint32_t hash = 0;
        ValueId value;
    };

    static std::uint32_t hashOf(std::string_view name) { return std::hash<std::string_view>()(name); }

    void insert(Entry entry) { buckets_.edit({entry.hash % bucketCount_}).push_back(entry); }

    void grow() {
        const auto old = buckets_;
        buckets_ = {};
        bucketCount_ *= 8;
        for (const auto bucket : old.ids())
            for (const Entry& entry : old.get(bucket))
                insert(entry);
    }

    Arena<Id<Entry>, std::vector<Entry>> buckets_;
    std::uint32_t bucketCount_ = 1;
    std::uint32_t count_ = 0;
};

} // namespace fuselens
