// Two ways to find out what a window's menus offer.
#pragma once

#include <QMainWindow>

namespace fuselens::ui {

/// Opens a list of the commands that can be used now. Typing narrows it, and Return runs one.
void openPalette(QMainWindow& window);
/// Opens a list of all keys and gestures.
void listKeys(QMainWindow& window);

} // namespace fuselens::ui
