#include "core/base/spool.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <system_error>

namespace fuselens {

class Spool::File final : public Storage {
public:
    File() {
        const TemporaryFolder folder;
        descriptor_ = ::open((folder.path() / "spool").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
        require(descriptor_ >= 0);
    }
    ~File() override { ::close(descriptor_); }

    std::uint64_t size() const override { return size_; }

    std::string read(std::uint64_t offset, std::uint64_t length) const override {
        std::string bytes(length, '\0');
        for (std::uint64_t done = 0; done < length;) {
            const ssize_t count = ::pread(descriptor_, &bytes[done], length - done, static_cast<off_t>(offset + done));
            require(count > 0);
            done += count;
        }
        return bytes;
    }

    void append(std::string_view bytes) {
        while (!bytes.empty()) {
            const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
            require(count > 0);
            bytes.remove_prefix(count);
            size_ += count;
        }
    }

private:
    static void require(bool hasWorked) {
        if (!hasWorked)
            throw Error("a temporary file failed: {}. TMPDIR names the folder for such files",
                        std::generic_category().message(errno));
    }

    int descriptor_ = -1;
    std::atomic<std::uint64_t> size_ = 0;
};

FileSpan Spool::append(std::string_view bytes) {
    if (!file_)
        file_ = std::make_shared<File>();
    const std::uint64_t offset = file_->size();
    file_->append(bytes);
    return {file_, offset, bytes.size()};
}

} // namespace fuselens
