#include "core/base/file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <random>
#include <set>
#include <system_error>
#include <utility>

namespace fuselens {
namespace {

[[noreturn]] void throwSystemError() {
    throw Error("{}", std::generic_category().message(errno));
}

/// A model may have a file for each of thousands of tensors.
void allowManyFiles() {
    if (rlimit limit{}; ::getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < limit.rlim_max) {
        limit.rlim_cur = limit.rlim_max;
        ::setrlimit(RLIMIT_NOFILE, &limit);
    }
}

std::int64_t modificationTime(const struct stat& status) {
    return status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
}

} // namespace

InputFile::InputFile(std::filesystem::path path) : path_(std::move(path)) {
    struct stat status{};
    if (::stat(path_.c_str(), &status) != 0)
        throwSystemError();
    if (!S_ISREG(status.st_mode))
        throw Error("it is {}", S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    allowManyFiles();
    descriptor_ = ::open(path_.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor_ < 0)
        throwSystemError();
    ::fstat(descriptor_, &status);
    size_ = status.st_size;
    modified_ = modificationTime(status);
}

InputFile::InputFile(std::filesystem::path path, std::string problem)
    : path_(std::move(path)), problem_(std::move(problem)) {}

InputFile::~InputFile() {
    if (descriptor_ >= 0)
        ::close(descriptor_);
}

std::string InputFile::read(std::uint64_t offset, std::uint64_t length) const {
    if (!problem_.empty())
        throw Error("{}", problem_);
    std::string bytes(length, '\0');
    std::uint64_t done = 0;
    while (done < length) {
        const auto count = ::pread(descriptor_, bytes.data() + done, length - done, static_cast<off_t>(offset + done));
        if (count < 0 && errno == EINTR)
            continue;
        if (count < 0)
            throw Error("{}: {}", printable(path_.string()), std::generic_category().message(errno));
        if (count == 0)
            break;
        done += count;
    }
    // Checked afterwards, so that a write during the read is noticed too.
    struct stat status{};
    ::fstat(descriptor_, &status);
    if (done < length || std::cmp_not_equal(status.st_size, size_) || modificationTime(status) != modified_)
        throw Error("{} has changed on disk since it was opened; open it again", printable(path_.string()));
    return bytes;
}

OutputFile::OutputFile(const std::filesystem::path& path, std::string_view ending,
                       const std::vector<std::filesystem::path>& sources)
    : path_(path) {
    struct stat existing{};
    const bool replaces = ::stat(path.c_str(), &existing) == 0;
    if (replaces && !S_ISREG(existing.st_mode))
        throw Error("it is {}", S_ISDIR(existing.st_mode) ? "a folder" : "not a regular file");
    if (replaces && ::access(path.c_str(), W_OK) != 0)
        throwSystemError();
    staged_ = path.parent_path() / formatted(".fuselens-{:08x}{}", std::random_device()(), ending);
    mode_t mode = replaces ? existing.st_mode & 0777 : 0666;
    std::set<gid_t> groups; // the groups to which reading is restricted
    if (replaces)
        groups.insert(existing.st_gid);
    for (const std::filesystem::path& source : sources)
        if (struct stat status{};
            !replaces && ::stat(source.c_str(), &status) == 0 && (status.st_mode & S_IROTH) == 0) {
            mode &= status.st_mode | S_IRUSR | S_IWUSR;
            groups.insert(status.st_gid);
        }
    // Only the owner has access until the file's group is set.
    descriptor_ =
        ::open(staged_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, groups.empty() ? mode : mode & S_IRWXU);
    if (descriptor_ < 0)
        throwSystemError();
    if (groups.empty())
        return;
    const bool hasGroup = groups.size() == 1 && ::fchown(descriptor_, static_cast<uid_t>(-1), *groups.begin()) == 0;
    ::fchmod(descriptor_, hasGroup || (mode & S_IROTH) != 0 ? mode : mode & ~S_IRWXG);
}

OutputFile::~OutputFile() {
    ::close(descriptor_);
    if (!staged_.empty())
        ::unlink(staged_.c_str());
}

void OutputFile::write(std::string_view bytes) {
    while (!bytes.empty()) {
        const auto count = ::write(descriptor_, bytes.data(), bytes.size());
        if (count < 0 && errno == EINTR)
            continue;
        if (count < 0)
            throwSystemError();
        bytes.remove_prefix(count);
        size_ += count;
    }
    // The disk works while we copy, so that little is left for `commit` to wait for.
    if (constexpr std::uint64_t batch = 8 << 20; !isScratch_ && size_ - flushed_ >= batch) {
        ::sync_file_range(descriptor_, static_cast<off_t>(flushed_), 0, SYNC_FILE_RANGE_WRITE);
        flushed_ = size_;
    }
}

void OutputFile::claimName() {
    // An empty file holds the name, so that the rename cannot replace what another program has put there meanwhile.
    const int placeholder = ::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (placeholder < 0)
        throwSystemError();
    ::close(placeholder);
    try {
        commit();
    } catch (const Error&) {
        ::unlink(path_.c_str());
        throw;
    }
    staged_ = path_;
}

void writeWhole(const std::filesystem::path& path, std::string_view bytes) {
    withFileInErrors("write", path, [&] {
        OutputFile file(path);
        file.write(bytes);
        file.commit();
    });
}

void OutputFile::commit() {
    const std::filesystem::path parent = std::filesystem::absolute(path_).parent_path(); // nothing may fail afterwards
    if (staged_ != path_ &&
        ((!isScratch_ && ::fsync(descriptor_) != 0) || ::rename(staged_.c_str(), path_.c_str()) != 0))
        throwSystemError();
    staged_.clear();
    if (isScratch_)
        return;
    // A model must not reach the disk before the name of its data file has.
    const int folder = ::open(parent.c_str(), O_RDONLY | O_CLOEXEC);
    ::fsync(folder);
    ::close(folder);
}

TemporaryFolder::TemporaryFolder() {
    std::error_code error;
    std::string name = std::filesystem::temp_directory_path(error) / "fuselens-XXXXXX";
    if (error || !::mkdtemp(name.data()))
        throw Error("no temporary folder can be made: {}",
                    std::generic_category().message(error ? error.value() : errno));
    path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

Error fileError(std::string_view verb, const std::filesystem::path& path, std::string_view cause) {
    return Error("Cannot {} {}: {}", verb, printable(path.string(), 1000), cause);
}

} // namespace fuselens
