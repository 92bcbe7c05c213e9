// The program's icons, which are SVG line drawings in resources/icons.
#pragma once

#include <QIcon>

namespace fuselens::ui {

/// The icon is rendered when it is shown, at that size and in the current theme.
QIcon iconNamed(const QString& name);

} // namespace fuselens::ui
