// Helpers that make labels and arrange widgets.
#pragma once

#include <QLabel>
#include <QSplitter>

namespace fuselens::ui {

/// A label that wraps its lines. `name` is its object name.
QLabel* wrappingLabel(const char* name, Qt::TextFormat format);

QWidget* stacked(const QList<QWidget*>& parts);
QWidget* sideBySide(const QList<QWidget*>& parts);
QWidget* titled(const QString& title, QList<QWidget*> parts);
/// When the splitter is resized, only its largest parts grow.
QSplitter* split(Qt::Orientation orientation, const QList<QWidget*>& parts, const QList<int>& sizes);

} // namespace fuselens::ui
