#include "tests/support/driver.h"

#include "ui/dialogs/edit_dialog.h"
#include "ui/panels/drawer.h"
#include "ui/panels/fusion_list.h"
#include "ui/panels/panel.h"
#include "ui/panels/rule_editor.h"
#include "ui/panels/stage.h"

#include <QAbstractButton>
#include <QApplication>
#include <QCoreApplication>
#include <QFileDialog>
#include <QFrame>
#include <QKeySequence>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QMessageBox>
#include <QTextBrowser>
#include <QTextCursor>
#include <QTextDocumentFragment>
#include <QTreeView>

namespace fuselens::tests {
namespace {

template <typename Dialog>
Dialog& openDialog() {
    Driver::waitUntil(Dialog::staticMetaObject.className(),
                      [] { return qobject_cast<Dialog*>(QApplication::activeModalWidget()); });
    return *qobject_cast<Dialog*>(QApplication::activeModalWidget());
}

QRect rowRect(QTreeView& list, const QString& text, int column) {
    // A site's row has its node's whole name only in the tooltip.
    const bool isSite = text.contains('/');
    const auto rows = list.model()->match(list.model()->index(0, 0), isSite ? Qt::ToolTipRole : Qt::DisplayRole, text,
                                          1, (isSite ? Qt::MatchContains : Qt::MatchStartsWith) | Qt::MatchRecursive);
    if (rows.empty())
        throw std::runtime_error("the list has no row " + text.toStdString());
    list.scrollTo(rows.front());
    return list.visualRect(rows.front().siblingAtColumn(column));
}

} // namespace

Driver::Driver(QSize size) {
    window.resize(size);
    window.show();
    waitUntil("the window", [this] { return window.isActiveWindow(); });
}

void Driver::waitUntil(const QString& what, const std::function<bool()>& holds) {
    if (!QTest::qWaitFor(holds, 60'000))
        throw std::runtime_error("gave up waiting for " + what.toStdString());
}

void Driver::settle() {
    QCoreApplication::processEvents();
    waitUntil("the end of the work", [this] {
        return !document().isBusy() && std::ranges::none_of(window.findChildren<ui::Panel*>(), &ui::Panel::isBusy) &&
               !window.findChild<ui::Stage*>()->isBusy() && !window.findChild<ui::RuleEditor*>()->isBusy() &&
               std::ranges::none_of(window.findChildren<ui::EditDialog*>(), &ui::EditDialog::isBusy);
    });
}

QString Driver::text(const QString& name) {
    if (const auto* browser = qobject_cast<QTextBrowser*>(&widget<QFrame>(name)))
        return browser->toPlainText();
    return QTextDocumentFragment::fromHtml(widget<QLabel>(name).text()).toPlainText();
}

QStringList Driver::cards(const QString& canvasName, const QColor& colour) {
    QStringList titles;
    const ui::Canvas& shown = canvas(canvasName);
    for (const ui::Scene::Spot& spot : shown.scene().spotsIn(shown.scene().bounds()))
        if (!spot.card->isTerminal() && shown.marks().colourOf(*spot.card) == colour)
            titles.append(
                spot.card->title
                    .sliced(spot.card->fate == ui::Card::Fate::Removed || spot.card->fate == ui::Card::Fate::Added ? 2
                                                                                                                   : 0)
                    .section(' ', 0, 0));
    titles.sort();
    return titles;
}

const Finding& Driver::finding(const std::string& fusion, std::size_t index) {
    for (const Finding* candidate : document().snapshot()->survey.listed())
        if (candidate->key.fusion->name == fusion && index-- == 0)
            return *candidate;
    throw std::runtime_error("too few findings of " + fusion);
}

void Driver::open(const Path& path) {
    openToFirstScreen(path);
    if (document().snapshot() && document().snapshot()->viewpoint.folding.base != Folding::Base::Nothing) {
        document().navigation().fold({});
        settle();
    }
}

void Driver::openToFirstScreen(const Path& path) {
    press(QKeySequence::Open);
    chooseFile(path);
}

void Driver::press(const QKeySequence& keys) {
    window.activateWindow();
    waitUntil("the focus", [this] { return window.isActiveWindow(); });
    QTest::keySequence(window.windowHandle(), keys);
    settle();
}

void Driver::clickButton(const QString& text, const QWidget* within) {
    QAbstractButton* found = nullptr;
    waitUntil("the button " + text, [&] {
        for (QAbstractButton* button : (within ? within : &window)->findChildren<QAbstractButton*>())
            if (button->isVisible() && button->isEnabled() && button->text().remove('&') == text)
                found = button;
        return found != nullptr;
    });
    QTest::mouseClick(found, Qt::LeftButton);
    settle();
}

void Driver::clickRow(const QString& text, int column, Qt::KeyboardModifiers modifiers) {
    auto& list = widget<QTreeView>("Fusions");
    QTest::mouseClick(list.viewport(), Qt::LeftButton, modifiers, rowRect(list, text, column).center());
    settle();
}

void Driver::applyRow(const QString& text) {
    clickRow(text, ui::FusionModel::Action);
}

void Driver::toggleFusion(const QString& name) {
    auto& list = widget<QTreeView>("Fusions");
    const QRect row = rowRect(list, name, 0);
    QTest::mouseClick(list.viewport(), Qt::LeftButton, {}, {row.left() + 10, row.center().y()});
    settle();
}

QPoint Driver::scrollTo(NodeId node) {
    ui::Canvas& graph = canvas();
    const auto place = [&] { return graph.toView(graph.scene().spotOf(node).rect.center()).toPoint(); };
    const QPoint middle = graph.mapTo(&window, graph.rect().center());
    if (place() != graph.rect().center())
        QTest::wheelEvent(window.windowHandle(), middle, graph.rect().center() - place());
    return place();
}

void Driver::clickNode(NodeId node, Qt::KeyboardModifiers modifiers) {
    QTest::mouseClick(&canvas(), Qt::LeftButton, modifiers, scrollTo(node));
    settle();
}

QStringList Driver::titles(const QString& canvasName) {
    const ui::Scene& scene = canvas(canvasName).scene();
    return scene.spotsIn(scene.bounds()) |
           std::views::transform([](const ui::Scene::Spot& spot) { return spot.card->title; }) |
           std::ranges::to<QStringList>();
}

QPoint Driver::find(const QString& text, const QString& canvasName) {
    ui::Canvas& view = canvas(canvasName);
    std::vector<std::pair<QString, QRectF>> parts;
    for (const ui::Scene::PlacedBand& placed : view.scene().bands()) {
        for (const ui::Frame& frame : placed.band->frames)
            parts.emplace_back(frame.title, frame.label.translated(placed.origin));
        for (const ui::Card& card : placed.band->cards) {
            parts.emplace_back(card.title, card.rowRect(-1).translated(placed.origin - QPointF(0, 4)));
            for (const auto [index, row] : std::views::enumerate(card.rows))
                parts.emplace_back(row.text, card.rowRect(index).translated(placed.origin));
        }
    }
    const auto found = std::ranges::find_if(parts, [&](const auto& part) { return part.first.contains(text); });
    if (found == parts.end())
        throw std::runtime_error("the picture has no " + text.toStdString());
    if (!view.visibleArea().contains(found->second))
        QTest::wheelEvent(window.windowHandle(), view.mapTo(&window, view.rect().center()),
                          view.rect().center() - view.toView(found->second.center()).toPoint());
    return view.toView(found->second.center()).toPoint();
}

void Driver::clickOn(const QString& text, const QString& canvasName) {
    QTest::mouseClick(&canvas(canvasName), Qt::LeftButton, {}, find(text, canvasName));
    settle();
}

QStringList Driver::rowsOf(const QString& title, const QString& canvasName) {
    const ui::Scene& scene = canvas(canvasName).scene();
    for (const ui::Scene::Spot& spot : scene.spotsIn(scene.bounds()))
        if (spot.card->title == title)
            return spot.card->rows | std::views::transform([](const ui::Card::Row& row) {
                       return (row.name + " " + row.text).trimmed();
                   }) |
                   std::ranges::to<QStringList>();
    throw std::runtime_error("the picture has no card " + title.toStdString());
}

QString Driver::summary() {
    return QStringList{widget<QLabel>("headline").text(), text("Operators"), text("Checked"), text("Left")}.join('\n');
}

void Driver::frame(const std::vector<NodeId>& nodes) {
    scrollTo(nodes[nodes.size() / 2]);
    QRectF area;
    for (const NodeId node : nodes)
        area |= ui::grown(canvas().scene().spotOf(node).rect, 5);
    QTest::mousePress(&canvas(), Qt::LeftButton, Qt::ShiftModifier, canvas().toView(area.topLeft()).toPoint());
    const QPointF end = canvas().toView(area.bottomRight());
    QMouseEvent move(QEvent::MouseMove, end, end, Qt::NoButton, Qt::LeftButton, Qt::ShiftModifier);
    QApplication::sendEvent(&canvas(), &move);
    QTest::mouseRelease(&canvas(), Qt::LeftButton, Qt::ShiftModifier, end.toPoint());
    settle();
}

void Driver::type(const QString& text) {
    QTest::keyClicks(window.focusWidget(), text);
    settle();
}

void Driver::pick(const QString& letters) {
    press(QKeySequence("Alt+" + letters.first(1)));
    for (const QChar letter : letters.sliced(1)) {
        waitUntil("a menu", [] { return QApplication::activePopupWidget() != nullptr; });
        QTest::keyClick(QApplication::activePopupWidget(), letter.toLatin1());
    }
    settle();
}

void Driver::clickLink(const QString& text, const QString& panel) {
    auto& page = widget<QTextBrowser>(panel);
    const auto exactly = QTextDocument::FindCaseSensitively | QTextDocument::FindWholeWords;
    QTextCursor found;
    waitUntil("the link " + text, [&] {
        for (found = page.document()->find(text, 0, exactly); !found.isNull() && !found.charFormat().isAnchor();)
            found = page.document()->find(text, found, exactly);
        return !found.isNull();
    });
    found.setPosition(found.selectionStart());
    page.setTextCursor(found);
    QTest::mouseClick(page.viewport(), Qt::LeftButton, {}, page.cursorRect().center() + QPoint(3, 0));
    settle();
}

void Driver::pickEdit(const QString& text) {
    clickLink("Edit");
    waitUntil("a menu", [] { return qobject_cast<QMenu*>(QApplication::activePopupWidget()) != nullptr; });
    auto* menu = qobject_cast<QMenu*>(QApplication::activePopupWidget());
    const QList<QAction*> entries = menu->actions();
    const auto entry =
        std::ranges::find_if(entries, [&](const QAction* one) { return one->text().remove('&').startsWith(text); });
    if (entry == entries.end())
        throw std::runtime_error("the menu has no " + text.toStdString());
    QTest::mouseClick(menu, Qt::LeftButton, {}, menu->actionGeometry(*entry).center());
    settle();
}

void Driver::clickTab(const QString& title) {
    auto& tabs = widget<QTabBar>("Drawer");
    for (int index = 0; index < tabs.count(); ++index)
        if (tabs.isTabVisible(index) && tabs.tabText(index) == title) {
            QTest::mouseClick(&tabs, Qt::LeftButton, {}, tabs.tabRect(index).topLeft() + QPoint(12, 10));
            settle();
            return;
        }
    throw std::runtime_error("the drawer has no tab " + title.toStdString());
}

QString Driver::frontTab() {
    const auto* tabs = window.findChild<ui::Drawer*>()->findChild<QTabBar*>(Qt::FindDirectChildrenOnly);
    return tabs->isVisible() ? tabs->tabText(tabs->currentIndex()) : "";
}

void Driver::chooseFile(const Path& path, bool replaces) {
    // The question whether to replace a file has an event loop of its own.
    if (replaces)
        QTimer::singleShot(0, [] { openDialog<QMessageBox>().button(QMessageBox::Yes)->click(); });
    auto* name = openDialog<QFileDialog>().findChild<QLineEdit*>("fileNameEdit");
    name->setText(qt(path.string()));
    QTest::keyClick(name, Qt::Key_Return);
    settle();
}

QString Driver::answer(const QString& button) {
    auto& box = openDialog<QMessageBox>();
    QString text = box.text();
    clickButton(button, &box);
    return text;
}

} // namespace fuselens::tests
