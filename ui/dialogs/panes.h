#pragma once
#include <QSplitter>
#include <QWidget>

namespace fuselens::ui {

// Small arrangements of widgets.

QWidget* stacked(const QList<QWidget*>& parts);
QWidget* sideBySide(const QList<QWidget*>& parts);
QWidget* titled(const QString& title, QList<QWidget*> parts);
/// The largest parts take what a resize adds.
QSplitter* split(Qt::Orientation orientation, const QList<QWidget*>& parts, const QList<int>& sizes);

} // namespace fuselens::ui
