#include "ui/dialogs/command_lists.h"

#include "ui/dialogs/dialogs.h"

#include <QDialog>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>
#include <QMenuBar>
#include <QTreeWidget>
#include <QVBoxLayout>

#include <algorithm>

namespace fuselens::ui {
namespace {

constexpr auto keywordsProperty = "keywords";

struct Command {
    /// The way through the menus, as in "View › Show › Names".
    QString path;
    QAction* action = nullptr;

    QString keys() const {
        QStringList all;
        for (const QKeySequence& sequence : action->shortcuts())
            all.append(sequence.toString(QKeySequence::NativeText));
        return all.join(", ");
    }
};

void collect(const QWidget& menu, const QString& path, std::vector<Command>& commands) {
    for (QAction* action : menu.actions())
        if (const QString name = path + action->text().remove('&'); action->menu())
            collect(*action->menu(), name + " › ", commands);
        else if (!action->isSeparator())
            commands.push_back({name, action});
}

std::vector<Command> commandsOf(const QMainWindow& window) {
    std::vector<Command> commands;
    collect(*window.menuBar(), "", commands);
    return commands;
}

/// A list of two columns under a line that narrows it.
class FilteredList : public QDialog {
public:
    FilteredList(const QString& title, QWidget* parent) : QDialog(parent) {
        setAttribute(Qt::WA_DeleteOnClose);
        setWindowTitle(title);
        auto* filter = new QLineEdit;
        filter->setAccessibleName("Filter");
        filter->setPlaceholderText("Type to narrow the list");
        list->setAccessibleName(title);
        list->setColumnCount(2);
        list->setHeaderHidden(true);
        list->setRootIsDecorated(false);
        list->setFocusPolicy(Qt::NoFocus);
        list->header()->setStretchLastSection(false);
        list->header()->setSectionResizeMode(0, QHeaderView::Stretch);
        list->header()->setSectionResizeMode(1, QHeaderView::ResizeToContents);
        auto* column = new QVBoxLayout(this);
        column->addWidget(filter);
        column->addWidget(list);
        resizeWithinScreen(*this, {620, 520});
        connect(filter, &QLineEdit::textChanged, this, &FilteredList::applyFilter);
    }

    QTreeWidget* list = new QTreeWidget;

    /// The `keywords` are not shown, but the filter finds each by its first letters.
    QTreeWidgetItem* add(const QString& name, const QString& keys, const QString& keywords = {}) const {
        auto* item = new QTreeWidgetItem(list, {name, keys});
        item->setData(0, Qt::UserRole, " " + keywords);
        return item;
    }

    void applyFilter(const QString& text) const {
        const QStringList words = text.split(' ', Qt::SkipEmptyParts);
        list->setCurrentItem(nullptr);
        for (int row = 0; row < list->topLevelItemCount(); ++row) {
            QTreeWidgetItem* item = list->topLevelItem(row);
            const QString line = item->text(0) + " " + item->text(1);
            const QString keywords = item->data(0, Qt::UserRole).toString();
            item->setHidden(!std::ranges::all_of(words, [&](const QString& word) {
                return line.contains(word, Qt::CaseInsensitive) || keywords.contains(" " + word, Qt::CaseInsensitive);
            }));
            if (!item->isHidden() && !item->isDisabled() && !list->currentItem())
                list->setCurrentItem(item);
        }
    }

protected:
    void keyPressEvent(QKeyEvent* event) override {
        const int key = event->key();
        if ((key == Qt::Key_Return || key == Qt::Key_Enter) && list->currentItem())
            emit list->itemClicked(list->currentItem(), 0);
        else if (key == Qt::Key_Up || key == Qt::Key_Down)
            list->setCurrentItem(neighbour(key == Qt::Key_Down));
        else
            QDialog::keyPressEvent(event);
    }

private:
    QTreeWidgetItem* neighbour(bool isBelow) const {
        QTreeWidgetItem* next = isBelow ? list->itemBelow(list->currentItem()) : list->itemAbove(list->currentItem());
        return next && !next->isDisabled() ? next : list->currentItem();
    }
};

} // namespace

QAction* withKeywords(const QString& keywords, QAction* action) {
    action->setProperty(keywordsProperty, keywords);
    return action;
}

void openPalette(QMainWindow& window) {
    std::vector<Command> commands = commandsOf(window);
    std::ranges::stable_partition(commands, &QAction::isEnabled, &Command::action);
    auto* palette = new FilteredList("Commands", &window);
    for (const Command& command : commands)
        palette->add(command.path, command.keys(), command.action->property(keywordsProperty).toString())
            ->setDisabled(!command.action->isEnabled());
    palette->applyFilter("");
    QObject::connect(palette->list, &QTreeWidget::itemClicked, palette, [=](QTreeWidgetItem* item) {
        palette->accept();
        commands.at(palette->list->indexOfTopLevelItem(item)).action->trigger();
    });
    palette->open();
}

void listKeys(QMainWindow& window) {
    auto* keys = new FilteredList("Keys", &window);
    for (const auto& [what, how] : {std::pair{"Pan", "Wheel, drag"},
                                    {"Zoom", "Ctrl+wheel, pinch"},
                                    {"Select more", "Ctrl+click, Shift+drag"},
                                    {"Unfold, or step into a body or function", "Double click, Return"},
                                    {"Walk to a producer or a reader", "Up, Down"},
                                    {"Walk among the alternatives", "Left, Right"}})
        keys->add(QString("On the graph › ") + what, how);
    for (const Command& command : commandsOf(window))
        if (!command.keys().isEmpty())
            keys->add(command.path, command.keys());
    keys->open();
}

} // namespace fuselens::ui
