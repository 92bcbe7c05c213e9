// A growing copy-on-write array. Copies share every chunk that neither has written to, which makes copying a model
// cheap. `edit` and `add` may move a chunk, so they invalidate references to items.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <ranges>
#include <vector>

namespace fuselens {

/// Returns the object for writing. It is copied first if others share it, and created if the pointer is null.
template <typename Part>
Part& unshared(std::shared_ptr<Part>& part) {
    // Unlike use_count alone, taking a reference synchronises with a thread that has just let go of its own.
    if (!part)
        part = std::make_shared<Part>();
    else if (std::shared_ptr(part).use_count() > 2)
        part = std::make_shared<Part>(*part);
    return *part;
}

template <typename IdType, typename Item>
class Arena {
public:
    std::uint32_t size() const { return size_; }

    auto ids() const {
        return std::views::iota(0U, size_) | std::views::transform([](std::uint32_t index) { return IdType{index}; });
    }

    /// The item must have been written.
    const Item& operator[](IdType id) const {
        return (*(*pages_[id.index / pageSize])[id.index % pageSize / chunkSize])[id.index % chunkSize];
    }

    /// Takes any id, and returns a default item for one that has not been written.
    const Item& get(IdType id) const {
        static const Item blank{};
        const Chunk* chunk = chunkOf(id.index);
        return chunk ? (*chunk)[id.index % chunkSize] : blank;
    }

    Item& edit(IdType id) {
        if (id.index >= size_) {
            size_ = id.index + 1;
            pages_.resize(id.index / pageSize + 1);
        }
        Page& page = unshared(pages_[id.index / pageSize]);
        return unshared(page[id.index % pageSize / chunkSize])[id.index % chunkSize];
    }

    IdType add(Item item) {
        const IdType id{size_};
        edit(id) = std::move(item);
        return id;
    }

    /// The ids, of either arena, whose items may differ between the two.
    std::vector<IdType> unsharedWith(const Arena& other) const {
        std::vector<IdType> found;
        const std::uint32_t end = std::max(size_, other.size_);
        for (std::uint32_t first = 0; first < end; first += chunkSize)
            if (first % pageSize == 0 && pageOf(first) == other.pageOf(first))
                first += pageSize - chunkSize;
            else if (chunkOf(first) != other.chunkOf(first))
                for (std::uint32_t index = first; index < std::min(end, first + chunkSize); ++index)
                    found.push_back({index});
        return found;
    }

private:
    // With two levels, a copy of 100,000 items is about 100 pointers.
    static constexpr std::uint32_t chunkSize = 8;
    static constexpr std::uint32_t pageSize = 128 * chunkSize;
    using Chunk = std::array<Item, chunkSize>;
    using Page = std::array<std::shared_ptr<Chunk>, pageSize / chunkSize>;

    const Page* pageOf(std::uint32_t index) const { return index < size_ ? pages_[index / pageSize].get() : nullptr; }
    const Chunk* chunkOf(std::uint32_t index) const {
        const Page* page = pageOf(index);
        return page ? (*page)[index % pageSize / chunkSize].get() : nullptr;
    }

    std::vector<std::shared_ptr<Page>> pages_;
    std::uint32_t size_ = 0;
};

} // namespace fuselens
