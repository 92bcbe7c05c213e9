#include "ui/panels/welcome.h"

#include "ui/canvas/icons.h"
#include "ui/canvas/text.h"

#include <QAction>
#include <QDir>
#include <QLabel>
#include <QPushButton>
#include <QStandardPaths>
#include <QToolButton>
#include <QVBoxLayout>

namespace fuselens::ui {

QString Sample::unpack() const {
    const QDir folder(QStandardPaths::writableLocation(QStandardPaths::GenericCacheLocation) + "/fuselens/samples");
    const QString path = folder.filePath(file);
    folder.mkpath(".");
    QFile::remove(path);
    QFile::copy(QString(":/samples/") + file, path);
    return path;
}

Welcome::Welcome(QAction* open, const QStringList& recentFiles) {
    auto* zone = new QToolButton;
    zone->setObjectName("dropZone");
    zone->setText("Drop a model here, or click to open one\n.onnx, .onnxtxt or .onnxtext");
    zone->setIcon(iconNamed("open"));
    zone->setIconSize({40, 40});
    zone->setToolButtonStyle(Qt::ToolButtonTextUnderIcon);
    zone->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    connect(zone, &QToolButton::clicked, open, &QAction::trigger);
    auto* top = new QHBoxLayout;
    top->addWidget(zone, 1);
    if (!recentFiles.empty())
        top->addLayout(listOf(recentFiles), 1);

    auto* gallery = new QHBoxLayout;
    for (const Sample& sample : samples)
        gallery->addLayout(cardOf(sample), 1);

    auto* page = new QWidget;
    page->setMaximumWidth(920);
    auto* column = new QVBoxLayout(page);
    column->addStretch(1);
    column->addWidget(
        new QLabel("<h1>Fuselens</h1><p>Open an ONNX model and click <b>Optimize</b>. You get the fastest model "
                   "that is still right, and see every step on the graph.</p>"));
    column->addSpacing(10);
    column->addLayout(top);
    column->addSpacing(10);
    column->addWidget(new QLabel("<h3>Samples</h3>"));
    column->addLayout(gallery);
    column->addStretch(2);
    (new QHBoxLayout(this))->addWidget(page);
}

QLayout* Welcome::listOf(const QStringList& recentFiles) {
    auto* list = new QVBoxLayout;
    list->setSpacing(0);
    list->setContentsMargins(16, 0, 0, 0);
    list->addWidget(new QLabel("<h3>Recent</h3>"));
    for (const QString& path : recentFiles.mid(0, 5)) {
        auto* button = new QPushButton(iconNamed("file"), literal(QFileInfo(path).fileName().toStdString()));
        button->setObjectName("recent");
        auto* folder =
            new QLabel(fontMetrics().elidedText(plain(QFileInfo(path).path().toStdString()), Qt::ElideLeft, 200));
        folder->setTextFormat(Qt::PlainText);
        folder->setForegroundRole(QPalette::PlaceholderText);
        button->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        connect(button, &QPushButton::clicked, this, [this, path] { emit fileChosen(path); });
        auto* row = new QHBoxLayout;
        row->addWidget(button, 1);
        row->addWidget(folder);
        list->addLayout(row);
    }
    list->addStretch();
    return list;
}

QLayout* Welcome::cardOf(const Sample& sample) {
    auto* button = new QToolButton;
    button->setObjectName("sample");
    button->setText(sample.title);
    button->setIcon(QIcon(":/" + sample.picture()));
    button->setIconSize({200, 150});
    button->setToolButtonStyle(Qt::ToolButtonTextUnderIcon);
    button->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    connect(button, &QToolButton::clicked, this, [this, &sample] { emit fileChosen(sample.unpack()); });
    auto* caption = new QLabel(sample.shows);
    caption->setWordWrap(true);
    caption->setAlignment(Qt::AlignHCenter | Qt::AlignTop);
    caption->setForegroundRole(QPalette::PlaceholderText);
    auto* card = new QVBoxLayout;
    card->addWidget(button);
    card->addWidget(caption);
    return card;
}

} // namespace fuselens::ui
