// A temporary file for data that would not fit in memory all at once.
#pragma once

#include "core/base/file.h"

namespace fuselens {

/// The file has no name, so it disappears with the last span that refers to it, even after a crash.
class Spool {
public:
    /// Throws Error if the temporary folder is full. One thread may append while others read their spans.
    FileSpan append(std::string_view bytes);

private:
    class File;
    std::shared_ptr<File> file_;
};

} // namespace fuselens
