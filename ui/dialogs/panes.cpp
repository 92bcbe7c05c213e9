#include "ui/dialogs/panes.h"

#include <QBoxLayout>

#include <algorithm>

namespace fuselens::ui {

namespace {

QWidget* box(QBoxLayout::Direction direction, const QList<QWidget*>& parts) {
    auto* panel = new QWidget;
    auto* layout = new QBoxLayout(direction, panel);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    for (QWidget* part : parts)
        layout->addWidget(part);
    return panel;
}

} // namespace

QLabel* wrappingLabel(const char* name, Qt::TextFormat format) {
    auto* label = new QLabel;
    label->setObjectName(name);
    label->setTextFormat(format);
    label->setWordWrap(true);
    return label;
}

QWidget* stacked(const QList<QWidget*>& parts) {
    return box(QBoxLayout::TopToBottom, parts);
}

QWidget* sideBySide(const QList<QWidget*>& parts) {
    return box(QBoxLayout::LeftToRight, parts);
}

QWidget* titled(const QString& title, QList<QWidget*> parts) {
    auto* heading = new QLabel(title);
    heading->setObjectName("heading");
    heading->setTextFormat(Qt::PlainText);
    heading->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    parts.prepend(heading);
    return stacked(parts);
}

QSplitter* split(Qt::Orientation orientation, const QList<QWidget*>& parts, const QList<int>& sizes) {
    auto* splitter = new QSplitter(orientation);
    for (QWidget* part : parts)
        splitter->addWidget(part);
    for (int index = 0; index < sizes.size(); ++index)
        splitter->setStretchFactor(index, sizes[index] == std::ranges::max(sizes) ? 1 : 0);
    splitter->setSizes(sizes);
    return splitter;
}

} // namespace fuselens::ui
