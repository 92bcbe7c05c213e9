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

    const Item& operator[](IdType id) const { return (*chunks_[id.index / chunkSize])[id.index % chunkSize]; }

    Item& edit(IdType id) {
        auto& chunk = chunks_[id.index / chunkSize];
        if (chunk.use_count() > 1)
            chunk = std::make_shared<Chunk>(*chunk);
        return (*chunk)[id.index % chunkSize];
    }

    /// The ids, among this arena's, whose items may differ from those in `other`.
    std::vector<IdType> unsharedWith(const Arena& other) const {
        std::vector<IdType> found;
        for (std::uint32_t chunk = 0; chunk < chunks_.size(); ++chunk)
            if (chunk >= other.chunks_.size() || chunks_[chunk] != other.chunks_[chunk])
                for (std::uint32_t index = chunk * chunkSize; index < std::min(size_, (chunk + 1) * chunkSize); ++index)
                    found.push_back({index});
        return found;
    }

    IdType add(Item item) {
        if (size_ % chunkSize == 0)
            chunks_.push_back(std::make_shared<Chunk>());
        const IdType id{size_++};
        edit(id) = std::move(item);
        return id;
    }

private:
    static constexpr std::uint32_t chunkSize = 64;
    using Chunk = std::array<Item, chunkSize>;

    std::vector<std::shared_ptr<Chunk>> chunks_;
    std::uint32_t size_ = 0;
};

} // namespace fuselens
