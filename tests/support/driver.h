#pragma once

#include "tests/support/models.h"
#include "ui/canvas/canvas.h"
#include "ui/window/main_window.h"

#include <QKeySequence>

namespace fuselens::tests {

/// Works a window with clicks and keys. Each action returns when the window has settled, and throws if it cannot be
/// done.
class Driver {
public:
    explicit Driver(QSize size = {1440, 900});

    ui::MainWindow window;

    ui::Document& document() { return window.document(); }
    ui::Canvas& canvas(const QString& name = "Graph") { return widget<ui::Canvas>(name); }

    /// The visible widget with this object name or accessible name.
    template <typename Widget>
    Widget& widget(const QString& name) {
        Widget* found = nullptr;
        waitUntil(name, [&] {
            for (Widget* candidate : window.findChildren<Widget*>())
                if (candidate->isVisible() && (candidate->objectName() == name || candidate->accessibleName() == name))
                    found = candidate;
            return found != nullptr;
        });
        return *found;
    }

    /// What a label or a text panel shows, without markup.
    QString text(const QString& name);
    /// The titles of a canvas's cards of one colour, sorted.
    QStringList cards(const QString& canvasName, const QColor& colour);
    const Finding& finding(const std::string& fusion, std::size_t index = 0);

    /// Opens a model, and unfolds it if it starts in the overview.
    void open(const Path& path);
    void openToFirstScreen(const Path& path);
    void press(const QKeySequence& keys);
    void clickButton(const QString& text, const QWidget* within = nullptr);
    /// Clicks the list's row whose text starts so, in this column.
    void clickRow(const QString& text, int column = 0, Qt::KeyboardModifiers modifiers = {});
    /// Clicks Apply in that row.
    void applyRow(const QString& text);
    void toggleFusion(const QString& name);
    /// Scrolls the graph to the node with the wheel, and clicks it.
    void clickNode(NodeId node, Qt::KeyboardModifiers modifiers = {});
    /// Where the node's card is in the graph's view, after scrolling there with the wheel.
    QPoint scrollTo(NodeId node);
    /// The titles of a canvas's cards.
    QStringList titles(const QString& canvasName = "Graph");
    /// Clicks the first card with this in its title, or the first chip or frame title with this in it.
    void clickOn(const QString& text, const QString& canvasName = "Graph");
    /// Where that is in the view, after scrolling there.
    QPoint find(const QString& text, const QString& canvasName = "Graph");
    /// The texts of the rows of the first card with this title.
    QStringList rowsOf(const QString& title, const QString& canvasName = "Graph");
    /// All that the summary says.
    QString summary();
    /// Draws a frame around the nodes, with Shift held.
    void frame(const std::vector<NodeId>& nodes);
    /// Types into the widget that has the focus.
    void type(const QString& text);
    /// Picks an entry of a menu by keys: Alt and the first letter, then the others.
    void pick(const QString& letters);
    /// Clicks the link with this text in a panel.
    void clickLink(const QString& text, const QString& panel = "Properties");
    /// Picks an entry of the Edit menu of Properties.
    void pickEdit(const QString& text);
    /// Clicks a tab of the drawer.
    void clickTab(const QString& title);
    /// The title of the drawer's page in front, or "" if the drawer is closed.
    QString frontTab();
    /// Types a path into the file dialog that is open.
    void chooseFile(const Path& path, bool replaces = false);
    /// Clicks a button of the message box that is open, and gives the box's text.
    QString answer(const QString& button = "OK");

    void settle();
    static void waitUntil(const QString& what, const std::function<bool()>& holds);
};

} // namespace fuselens::tests
