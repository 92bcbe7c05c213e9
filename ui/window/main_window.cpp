#include "ui/window/main_window.h"

#include "core/io/source.h"
#include "ui/panels/change_panel.h"
#include "ui/panels/fusion_list.h"
#include "ui/panels/graph_view.h"
#include "ui/panels/properties.h"
#include "ui/panels/welcome.h"
#include "ui/text.h"
#include "ui/window/commands.h"
#include "ui/window/dialogs.h"
#include "ui/window/status_bar.h"

#include <QCloseEvent>
#include <QFile>
#include <QLabel>
#include <QMimeData>
#include <QScreen>
#include <QSplitter>
#include <QStackedWidget>
#include <QToolBar>
#include <QUndoView>
#include <QVBoxLayout>

namespace fuselens::ui {
namespace {

QWidget* titled(const QString& title, const QList<QWidget*>& parts) {
    auto* panel = new QWidget;
    auto* column = new QVBoxLayout(panel);
    column->setContentsMargins({});
    column->setSpacing(0);
    auto* heading = new QLabel(title);
    heading->setObjectName("heading");
    column->addWidget(heading);
    for (QWidget* part : parts)
        column->addWidget(part);
    return panel;
}

/// The largest part takes what a resize adds.
QSplitter* split(Qt::Orientation orientation, const QList<QWidget*>& parts, const QList<int>& sizes) {
    auto* splitter = new QSplitter(orientation);
    for (QWidget* part : parts)
        splitter->addWidget(part);
    splitter->setStretchFactor(static_cast<int>(sizes.indexOf(std::ranges::max(sizes))), 1);
    splitter->setSizes(sizes);
    return splitter;
}

QString droppedFile(const QMimeData& data) {
    return data.urls().value(0).toLocalFile();
}

} // namespace

MainWindow::MainWindow() {
    if (QFile style(":/style.qss"); style.open(QIODevice::ReadOnly))
        setStyleSheet(style.readAll());
    setWindowIcon(QIcon(":/icon.svg"));
    setWindowTitle("Fuselens[*]");
    setAcceptDrops(true);
    resize(QSize(1440, 900).boundedTo(screen()->availableSize() - QSize(4, 32)));

    auto* graph = new GraphView(document_);
    auto* properties = new Properties(document_);
    commands_ = std::make_unique<Commands>(*this, document_, files_, *graph, *properties);
    QWidget* left = split(Qt::Vertical, {titled("Fusions", {new FusionList(document_)}), historyPanel()}, {640, 180});
    QWidget* right = split(Qt::Vertical, {new ChangePanel(document_), titled("Properties", {properties})}, {560, 260});
    auto* welcome = new Welcome(commands_->openAction(), Files::recent());
    auto* pages = new QStackedWidget;
    pages->addWidget(welcome);
    pages->addWidget(split(Qt::Horizontal, {left, graph, right}, {310, 720, 400}));
    setCentralWidget(pages);
    setStatusBar(new StatusBar(document_));

    connect(welcome, &Welcome::fileChosen, this, [this](const QString& path) { files_.open(path); });
    connect(&document_, &Document::modifiedChanged, this, [this] { setWindowModified(document_.isModified()); });
    connect(&document_, &Document::opened, this, [=, this] {
        const QString name = plain(document_.model().source().path.filename().string());
        setWindowTitle(QString(name).replace("[*]", "[*][*]") + "[*] — Fuselens");
        pages->setCurrentIndex(1);
        graph->setFocus();
    });
    connectMessages();
}

MainWindow::~MainWindow() {
    // The panels refer to the document, and would otherwise outlive it.
    commands_.reset();
    delete takeCentralWidget();
}

QWidget* MainWindow::historyPanel() {
    auto* steps = new QUndoView(&document_.history());
    steps->setAccessibleName("History");
    steps->setEmptyLabel("As opened");
    connect(&document_, &Document::busyChanged, steps, [=, this] { steps->setDisabled(document_.isEditing()); });
    auto* tools = new QToolBar;
    tools->addActions(commands_->recipeActions());
    return titled("History", {steps, tools});
}

void MainWindow::connectMessages() {
    connect(&document_, &Document::failed, this,
            [this](const QString& text) { showMessage(this, QMessageBox::Critical, text); });
    connect(&document_, &Document::reported, this, [this](const QString& title, const QString& text) {
        showMessage(this, QMessageBox::Information, title + "\n\n" + text);
    });
    connect(&document_, &Document::askedToConfirm, this,
            [this](const QString& question, const std::function<void()>& proceed) {
                showMessage(this, QMessageBox::Question, question, {{"Apply", proceed}});
            });
}

void MainWindow::closeEvent(QCloseEvent* event) {
    event->setAccepted(mayClose_ || !document_.isModified());
    if (!event->isAccepted())
        files_.whenChangesAreSafe([this] {
            mayClose_ = true;
            close();
        });
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (!droppedFile(*event->mimeData()).isEmpty())
        event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
    files_.open(droppedFile(*event->mimeData()));
}

} // namespace fuselens::ui
