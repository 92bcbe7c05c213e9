#pragma once

#include "ui/document/preview.h"
#include "ui/document/watchers.h"

#include <QWidget>

namespace fuselens::ui {

/// The commands that ask for a file, and the list of recent ones.
class Files {
public:
    Files(Document& document, QWidget* window);

    /// Newest first.
    static QStringList recent();

    void open(const QString& path);
    void chooseAndOpen();
    void exportModel(const std::function<void()>& then = {});

    void exportSelection();
    /// Of the shown graph with its `marks`, or of just the selected nodes.
    void exportPicture(const Marks& marks, bool isOfSelection);
    void exportPicture(const std::shared_ptr<const Preview>& preview);
    /// The model as it was opened beside what it is now.
    void compareWithOriginal();
    void compareWithFile();
    void saveRecipe(const std::function<void(const std::filesystem::path&)>& then = {});
    void replayRecipe();
    void chooseRules();
    void chooseTarget();
    void saveReport();
    /// Puts the `fuselens fuse` command that repeats the history on the clipboard. Clicks on single matches need a
    /// recipe.
    void copyCommand();
    /// Calls `proceed` at once if nothing would be lost, and else if the user exports or agrees.
    void confirmDiscard(const std::function<void()>& proceed);

    RuleFiles rules;

private:
    /// The open model's path with another ending.
    QString besideModel(const QString& ending) const;
    QString folder() const;
    /// The arguments of `fuselens fuse` with these flags, for this model and these choices.
    std::vector<std::string> fuseArguments(const std::vector<std::string>& flags) const;
    void compare(const std::function<std::array<Model, 2>()>& models, const std::array<QString, 2>& names);

    Document& document_;
    QWidget* window_;
};

} // namespace fuselens::ui
