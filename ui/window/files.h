// The commands that ask the user for a file to read or write, and the list of recent files.
#pragma once

#include "ui/document/preview.h"
#include "ui/document/watchers.h"

#include <QWidget>

namespace fuselens::ui {

class Files {
public:
    Files(Document& document, QWidget* window);

    /// The paths of the models that were opened recently, newest first.
    static QStringList recent();

    void open(const QString& path);
    void chooseAndOpen();
    void exportModel(const std::function<void()>& then = {});

    void exportSelection();
    /// Exports a picture of the shown graph with its `marks`, or of just the selected nodes.
    void exportPicture(const Marks& marks, bool isOfSelection);
    void exportPicture(const std::shared_ptr<const Preview>& preview);
    /// Shows the model as it was opened beside the model as it is now.
    void compareWithOriginal();
    void compareWithFile();
    void saveRecipe(const std::function<void(const std::filesystem::path&)>& then = {});
    void replayRecipe();
    void chooseRules();
    void chooseTarget();
    void saveReport();
    /// Copies the `fuselens fuse` command that repeats the history to the clipboard. If flags cannot express the
    /// history, as when single matches were applied, the user is first asked to save a recipe.
    void copyCommand();
    /// Calls `proceed` at once if there are no unexported changes, and otherwise after the user exports or discards
    /// them.
    void confirmDiscard(const std::function<void()>& proceed);

    RuleFiles rules;

private:
    /// The open model's path with another ending.
    QString besideModel(const QString& ending) const;
    QString folder() const;
    /// The arguments of `fuselens fuse` for the open model and the export choices, with these flags added.
    std::vector<std::string> fuseArguments(const std::vector<std::string>& flags) const;
    void compare(const std::function<std::array<Model, 2>()>& models, const std::array<QString, 2>& names);

    Document& document_;
    QWidget* window_;
};

} // namespace fuselens::ui
