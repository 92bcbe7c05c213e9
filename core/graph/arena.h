#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <ranges>
#include <vector>

namespace fuselens {

/// A growing array whose copies share every chunk that neither has written to. This is what makes a revision of a
/// model cheap. `edit` and `add` may move a chunk, so references from `operator[]` do not outlive them.
template <typename IdType, typename Item>
class Arena {
public:
    std::uint32_t size() const { return size_; }

    auto ids() const {
        return std::views::iota(0U, size_) | std::views::transform([](std::uint32_t index) { return IdType{index}; });
    }

    const Item& operator[](IdType id) const { return (*chunkOf(id.index))[id.index % chunkSize]; }

    Item& edit(IdType id) {
        Page& page = own(pages_[id.index / pageSize]);
        return own(page[id.index % pageSize / chunkSize])[id.index % chunkSize];
    }

    /// The ids, among this arena's, whose items may differ from those in `other`.
    std::vector<IdType> unsharedWith(const Arena& other) const {
        std::vector<IdType> found;
        for (std::uint32_t first = 0; first < size_; first += chunkSize)
            if (first >= other.size_ || chunkOf(first) != other.chunkOf(first))
                for (std::uint32_t index = first; index < std::min(size_, first + chunkSize); ++index)
                    found.push_back({index});
        return found;
    }

    IdType add(Item item) {
        if (size_ % pageSize == 0)
            pages_.emplace_back();
        const IdType id{size_++};
        edit(id) = std::move(item);
        return id;
    }

private:
    // With two levels, a copy of 100,000 items is 25 pointers.
    static constexpr std::uint32_t chunkSize = 64;
    static constexpr std::uint32_t pageSize = 64 * chunkSize;
    using Chunk = std::array<Item, chunkSize>;
    using Page = std::array<std::shared_ptr<Chunk>, pageSize / chunkSize>;

    const Chunk* chunkOf(std::uint32_t index) const {
        return (*pages_[index / pageSize])[index % pageSize / chunkSize].get();
    }

    template <typename Part>
    static Part& own(std::shared_ptr<Part>& part) {
        // Unlike use_count alone, taking a reference synchronises with a thread that has just let go of its own.
        if (!part)
            part = std::make_shared<Part>();
        else if (std::shared_ptr(part).use_count() > 2)
            part = std::make_shared<Part>(*part);
        return *part;
    }

    std::vector<std::shared_ptr<Page>> pages_;
    std::uint32_t size_ = 0;
};

} // namespace fuselens
