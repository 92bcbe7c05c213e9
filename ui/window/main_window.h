// The main window, which arranges the panels around one document.
#pragma once

#include "ui/document/recovery.h"
#include "ui/window/files.h"

#include <QMainWindow>

namespace fuselens::ui {

class Banner;
class Commands;

class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    MainWindow();
    ~MainWindow() override;

    /// Shows a new window, which deletes itself on closing.
    static MainWindow* openNew();

    Document& document() { return document_; }
    RuleFiles& ruleFiles() { return files_.rules; }
    /// Offers to restore what a crash has left behind, if anything.
    void offerRecovery();

protected:
    bool event(QEvent* event) override;
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    QWidget* modelPage();
    QWidget* historyPanel();
    void connectMessages();
    void offerReload();
    void applyStyle();

    Document document_;
    Files files_{document_, this};
    SourceWatcher watcher_{document_};
    Recovery recovery_{document_};
    Banner* banner_;
    std::unique_ptr<Commands> commands_;
    bool mayClose_ = false;
};

} // namespace fuselens::ui
