#pragma once

#include "ui/window/files.h"

#include <QMainWindow>

namespace fuselens::ui {

class Commands;

/// Arranges the panels around one document.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    MainWindow();
    ~MainWindow() override;

    Document& document() { return document_; }

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    QWidget* historyPanel();
    void connectMessages();

    Document document_;
    Files files_{document_, this};
    std::unique_ptr<Commands> commands_;
    bool mayClose_ = false;
};

} // namespace fuselens::ui
