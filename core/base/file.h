// Files that are read on demand, files that are written atomically, and temporary folders.
#pragma once

#include "core/base/error.h"

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace fuselens {

/// Bytes that are not in memory until they are read.
class Storage {
public:
    Storage() = default;
    virtual ~Storage() = default;
    Storage(const Storage&) = delete;
    Storage& operator=(const Storage&) = delete;

    virtual std::uint64_t size() const = 0;
    virtual std::string read(std::uint64_t offset, std::uint64_t length) const = 0;
    /// Why the bytes cannot be read, or "".
    virtual std::string problem() const { return ""; }
    /// How much to read at a time when copying it.
    virtual std::uint64_t chunkSize() const { return 1 << 18; }
};

using Storages = std::vector<std::shared_ptr<const Storage>>;

/// A file that is held open for reading, so that it stays readable when another file is saved over its name.
class InputFile final : public Storage {
public:
    /// Throws Error with the cause alone; callers know best what to call the file.
    explicit InputFile(std::filesystem::path path);
    /// Stands for a file that could not be opened. Reading it throws `problem`.
    InputFile(std::filesystem::path path, std::string problem);
    ~InputFile() override;

    const std::filesystem::path& path() const { return path_; }
    std::string problem() const override { return problem_; }
    std::uint64_t size() const override { return size_; }
    int descriptor() const { return descriptor_; }

    /// Throws if another program has written to the file since it was opened.
    std::string read(std::uint64_t offset, std::uint64_t length) const override;

private:
    std::filesystem::path path_;
    std::string problem_;
    int descriptor_ = -1;
    std::uint64_t size_ = 0;
    std::int64_t modified_ = 0;
};

struct FileSpan {
    std::shared_ptr<const Storage> file;
    std::uint64_t offset = 0;
    std::uint64_t length = 0;

    std::string read() const { return file->read(offset, length); }
};

/// A file that appears whole or not at all: it is written under a temporary name until `commit`.
class OutputFile {
public:
    /// `ending` is the suffix of the temporary name. A file that replaces another keeps the other's permissions. A new
    /// file is readable only by those who may read all of its `sources`.
    explicit OutputFile(const std::filesystem::path& path, std::string_view ending = ".tmp",
                        const std::vector<std::filesystem::path>& sources = {});
    ~OutputFile();
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;

    std::uint64_t size() const { return size_; }
    /// Where what has been written can be read until `commit`.
    const std::filesystem::path& stagedPath() const { return staged_; }
    /// For a file that is soon deleted: it need not reach the disk, so nothing waits for that.
    void makeScratch() { isScratch_ = true; }
    void write(std::string_view bytes);
    /// Moves the file to its name, which must be free, early. Unless `commit` follows, the destructor still deletes it.
    void claimName();
    void commit();

private:
    std::filesystem::path path_;
    std::filesystem::path staged_;
    int descriptor_ = -1;
    std::uint64_t size_ = 0;
    std::uint64_t flushed_ = 0;
    bool isScratch_ = false;
};

/// Writes an OutputFile in one piece. Throws Error naming the file and the cause.
void writeWhole(const std::filesystem::path& path, std::string_view bytes);

/// A private folder that is deleted with all it holds.
class TemporaryFolder {
public:
    TemporaryFolder();
    ~TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;

    const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

Error fileError(std::string_view verb, const std::filesystem::path& path, std::string_view cause);

/// Runs `action`, and turns its failure into "Cannot VERB PATH: cause".
template <typename Action>
auto withFileInErrors(std::string_view verb, const std::filesystem::path& path, Action action) {
    try {
        return action();
    } catch (const Error& error) {
        throw fileError(verb, path, error.what());
    } catch (const std::bad_alloc&) {
        throw fileError(verb, path, "there is not enough memory");
    }
}

} // namespace fuselens
