#include "ui/panels/welcome.h"

#include "ui/text.h"

#include <QAction>
#include <QCommandLinkButton>
#include <QDir>
#include <QLabel>
#include <QStandardPaths>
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
    auto* column = new QVBoxLayout;
    const auto addChoice = [&](const QString& title, const QString& description, const auto& action) {
        auto* button = new QCommandLinkButton(title, description);
        button->setIcon({});
        connect(button, &QCommandLinkButton::clicked, this, action);
        column->addWidget(button);
    };
    column->addStretch(2);
    column->addWidget(new QLabel("<h1>Fuselens</h1><p>See, check and apply the fusions in an ONNX model.</p>"));
    addChoice("Open a model…", "or drop an .onnx or .onnxtxt file here", [open] { open->trigger(); });
    if (!recentFiles.empty())
        column->addWidget(new QLabel("<h3>Recent</h3>"));
    for (const QString& path : recentFiles.mid(0, 3))
        addChoice(literal(QFileInfo(path).fileName().toStdString()), QFileInfo(path).path(),
                  [this, path] { emit fileChosen(path); });
    column->addWidget(new QLabel("<h3>Samples</h3>"));
    for (const Sample& sample : samples)
        addChoice(sample.title, sample.shows, [this, &sample] { emit fileChosen(sample.unpack()); });
    column->addStretch(3);

    auto* row = new QHBoxLayout(this);
    row->addStretch(1);
    row->addLayout(column, 1);
    row->addStretch(1);
}

} // namespace fuselens::ui
