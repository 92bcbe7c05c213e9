#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace fuselens {

/// A file held open for reading, so that its bytes stay ours when its name is given to another file.
class InputFile {
public:
    /// Throws Error with the cause alone; callers know best what to call the file.
    explicit InputFile(std::filesystem::path path);
    /// Stands for a file that could not be opened. Reading it throws `problem`.
    InputFile(std::filesystem::path path, std::string problem);
    ~InputFile();
    InputFile(const InputFile&) = delete;
    InputFile& operator=(const InputFile&) = delete;

    const std::filesystem::path& path() const { return path_; }
    const std::string& problem() const { return problem_; }
    std::uint64_t size() const { return size_; }
    int descriptor() const { return descriptor_; }

    /// Throws if another program has written to the file since it was opened.
    std::string read(std::uint64_t offset, std::uint64_t length) const;

private:
    std::filesystem::path path_;
    std::string problem_;
    int descriptor_ = -1;
    std::uint64_t size_ = 0;
    std::int64_t modified_ = 0;
};

struct FileSpan {
    std::shared_ptr<const InputFile> file;
    std::uint64_t offset = 0;
    std::uint64_t length = 0;

    std::string read() const { return file->read(offset, length); }
};

/// A file that appears whole or not at all: it is written under a temporary name until `commit`.
class OutputFile {
public:
    explicit OutputFile(const std::filesystem::path& path);
    ~OutputFile();
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;

    std::uint64_t size() const { return size_; }
    void write(std::string_view bytes);
    void commit();

private:
    std::filesystem::path path_;
    std::string temporary_;
    int descriptor_ = -1;
    std::uint64_t size_ = 0;
};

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

} // namespace fuselens
