#pragma once

#include "ui/document/document.h"
#include "ui/document/file_watch.h"

namespace fuselens::ui {

/// The files of rules that the user has loaded. Each is loaded again when it is saved.
class RuleFiles : public QObject {
    Q_OBJECT

public:
    explicit RuleFiles(Document& document);

    void load(const std::filesystem::path& path);

signals:
    /// A file has been saved with a mistake in it. The rules stay as they were.
    void mistaken(const QString& text);
    void reloaded();

private:
    void read(const std::string& source, bool isAskedFor);

    Document& document_;
    /// By path, the text that was last read.
    std::map<std::string, std::optional<std::string>> files_;
    FileWatch watch_{std::chrono::milliseconds(150)};
};

} // namespace fuselens::ui
