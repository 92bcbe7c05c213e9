#include "core/fuse/fusions/parts/interleaved_rows.h"

#include <algorithm>

namespace fuselens::patterns {
namespace {

class InterleavedStorage final : public Storage {
public:
    explicit InterleavedStorage(TensorPtr stack)
        : stack_(std::move(stack)), half_(stack_->dims[1] / 2), rowBytes_(stack_->dims[2] * bitsOf(stack_->type) / 8) {}

    std::uint64_t size() const override { return stack_->byteCount(); }

    /// Makes whole pairs of rows, with one read of each half for all the pairs of one matrix.
    std::string read(std::uint64_t offset, std::uint64_t length) const override {
        const std::uint64_t pairBytes = 2 * rowBytes_;
        const std::uint64_t end = (offset + length + pairBytes - 1) / pairBytes;
        std::string bytes;
        bytes.reserve(length + 2 * pairBytes);
        for (std::uint64_t pair = offset / pairBytes; pair < end;) {
            const std::uint64_t count = std::min(end - pair, half_ - pair % half_);
            const std::uint64_t row = 2 * pair - pair % half_;
            const std::string first = stack_->bytes(row * rowBytes_, count * rowBytes_);
            const std::string second = stack_->bytes((row + half_) * rowBytes_, count * rowBytes_);
            for (std::uint64_t start = 0; start < first.size(); start += rowBytes_)
                bytes.append(first, start, rowBytes_).append(second, start, rowBytes_);
            pair += count;
        }
        bytes.erase(0, offset % pairBytes).resize(length);
        return bytes;
    }

private:
    TensorPtr stack_;
    std::uint64_t half_;
    std::uint64_t rowBytes_;
};

} // namespace

TensorPtr withInterleavedRows(const TensorPtr& stack) {
    const auto storage = std::make_shared<InterleavedStorage>(stack);
    return std::make_shared<Tensor>(stack->type, stack->dims, FileSpan{storage, 0, storage->size()},
                                    stack->generation + 1);
}

} // namespace fuselens::patterns
