// The command palette and the list of keys. Both are built from the window's menus.
#pragma once

#include <QMainWindow>

namespace fuselens::ui {

/// Opens a list of the commands that can be used now. Typing narrows it, and Return runs one.
void openPalette(QMainWindow& window);
/// Opens a list of all keys and gestures.
void listKeys(QMainWindow& window);

} // namespace fuselens::ui
