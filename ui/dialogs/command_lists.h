// The command palette and the list of keys. Both are built from the window's menus.
#pragma once

#include <QMainWindow>

namespace fuselens::ui {

/// Gives a command further words by which the palette finds it, with spaces between them. Returns `action`.
QAction* withKeywords(const QString& keywords, QAction* action);

/// Opens a list of all commands, in which those that cannot be used now are grey and come last. Typing narrows it, and
/// Return runs one.
void openPalette(QMainWindow& window);
/// Opens a list of all keys and gestures.
void listKeys(QMainWindow& window);

} // namespace fuselens::ui
