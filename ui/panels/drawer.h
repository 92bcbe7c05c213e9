// The one place below the graph for all that there is to read: the chosen match, a run, a summary and so on. Each page
// has a tab for as long as it is shown, so a page opens with `show` and closes with `hide`.
#pragma once

#include <QWidget>

#include <functional>

class QTabBar;

namespace fuselens::ui {

class Drawer : public QWidget {
    Q_OBJECT

public:
    struct Tab {
        QString title;
        QWidget* page = nullptr;
        /// What the tab's ✕ does. Without this, the tab has none.
        std::function<void()> close;
        /// An aside is only as high as its text, and does not come to the front by itself while another page is open.
        bool isAside = false;
    };

    explicit Drawer(std::vector<Tab> tabs);

    /// Does nothing if the page is hidden.
    void bringToFront(const QWidget* page);
    /// Makes the drawer this high, unless an aside is in front.
    void setRoom(int height);
    bool eventFilter(QObject* watched, QEvent* event) override;

signals:
    /// The page that had the focus is about to go.
    void focusReleased();

private:
    int indexOf(const QObject* page) const;
    void showFront();

    std::vector<Tab> tabs_;
    /// The indexes of the open tabs, with the one in front last. Closing that one shows the one before it.
    std::vector<int> open_;
    QTabBar* bar_;
};

} // namespace fuselens::ui
