#pragma once

#include <QIcon>

namespace fuselens::ui {

/// One of resources/icons. It is drawn at the size and in the theme in which it is shown.
QIcon iconNamed(const QString& name);

} // namespace fuselens::ui
