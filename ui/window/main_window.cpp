#include "ui/window/main_window.h"

#include "core/model/graph/source.h"
#include "core/run/inputs/input_files.h"
#include "ui/canvas/text.h"
#include "ui/dialogs/inputs_form.h"
#include "ui/dialogs/panes.h"
#include "ui/panels/fusion_list.h"
#include "ui/panels/place_bar.h"
#include "ui/panels/properties.h"
#include "ui/panels/search_bar.h"
#include "ui/panels/support_panel.h"
#include "ui/panels/welcome.h"
#include "ui/panels/workspace.h"
#include "ui/window/bars.h"
#include "ui/window/commands.h"
#include "ui/window/totals_strip.h"

#include <QCloseEvent>
#include <QDragEnterEvent>
#include <QDropEvent>
#include <QFile>
#include <QMimeData>
#include <QRegularExpression>
#include <QScreen>
#include <QSettings>
#include <QStackedWidget>
#include <QTabWidget>
#include <QToolBar>
#include <QUndoView>

namespace fuselens::ui {

namespace {

constexpr auto geometryKey = "window/geometry";

/// Restores the splitter's sizes, and names it so that `closeEvent` saves them.
QSplitter* remembered(const QString& name, QSplitter* splitter) {
    splitter->setObjectName("window/" + name);
    splitter->restoreState(QSettings().value(splitter->objectName()).toByteArray());
    return splitter;
}

/// A .pb file is more often a model than a tensor.
bool isInputFile(const QString& path) {
    return !isModelFile(path) && !path.endsWith(".pb") && !path.endsWith(".rule") && isInputSpec(pathOf(path));
}

QString nameOf(const Model& model) {
    return plain(model.source().path.filename().string());
}

} // namespace

MainWindow::MainWindow() : banner_(new Banner) {
    applyStyle();
    setWindowIcon(QIcon(":/icon.svg"));
    setWindowTitle("Fuselens[*]");
    setAcceptDrops(true);
    if (!restoreGeometry(QSettings().value(geometryKey).toByteArray()))
        resize(QSize(1440, 900).boundedTo(screen()->availableSize() - QSize(4, 32)));

    auto* pages = new QStackedWidget;
    pages->addWidget(modelPage());
    auto* welcome = new Welcome(commands_->openAction(), Files::recent());
    pages->setCurrentIndex(pages->addWidget(welcome));
    setCentralWidget(stacked({banner_, pages}));
    setStatusBar(new StatusBar(document_));

    connect(welcome, &Welcome::fileChosen, this, [this](const QString& path) { files_.open(path); });
    connect(&document_.history(), &History::modifiedChanged, this,
            [this] { setWindowModified(document_.history().isModified()); });
    connect(&document_, &Document::opened, this, [=, this] {
        setWindowTitle(nameOf(document_.model()).replace("[*]", "[*][*]") + "[*] — Fuselens");
        pages->setCurrentIndex(0);
        findChild<GraphView*>()->setFocus();
    });
    connectMessages();
}

MainWindow::~MainWindow() {
    // The panels refer to the document, and would otherwise outlive it.
    commands_.reset();
    delete findChild<SearchBar*>();
    delete takeCentralWidget();
}

MainWindow* MainWindow::openNew() {
    auto* window = new MainWindow;
    window->setAttribute(Qt::WA_DeleteOnClose);
    window->show();
    return window;
}

QWidget* MainWindow::modelPage() {
    auto* workspace = new Workspace(document_, files_.rules);
    Stage& stage = workspace->stage();
    auto* list = new FusionList(document_);
    auto* support = new SupportPanel(document_, stage.graph());
    auto* properties = new Properties(document_, stage.graph(), workspace->run().values());
    auto* hits = new HitList;
    auto* search = new SearchBar(document_, stage.graph(), *hits);
    commands_ = std::make_unique<Commands>(*this, files_,
                                           Commands::Panels{stage, *list, *properties, workspace->run(), *support,
                                                            workspace->optimize(), workspace->shrink(),
                                                            workspace->rules(), *search});
    workspace->addBar(new PlaceBar(document_, commands_->backAndForward()));

    auto* lists = new QTabWidget;
    lists->setDocumentMode(true);
    lists->setAccessibleName("Lists");
    lists->addTab(list, "Fusions");
    lists->addTab(support, "Support");
    lists->addTab(historyPanel(), "History");
    const int hitsTab = lists->addTab(hits, "Hits");
    lists->setTabVisible(hitsTab, false);
    connect(search, &SearchBar::typed, lists, [=](bool hasQuery) {
        if (!hasQuery && lists->currentIndex() == hitsTab)
            lists->setCurrentWidget(list);
        lists->setTabVisible(hitsTab, hasQuery);
        if (hasQuery)
            lists->setCurrentIndex(hitsTab);
    });
    connect(support, &SupportPanel::wanted, lists, [=] { lists->setCurrentWidget(support); });
    QWidget* side = remembered("side", split(Qt::Vertical, {lists, properties}, {400, 400}));
    return stacked({remembered("columns", split(Qt::Horizontal, {side, workspace}, {380, 1060})),
                    new TotalsStrip(document_, commands_->exportAction())});
}

QWidget* MainWindow::historyPanel() {
    auto* steps = new QUndoView(&document_.history());
    steps->setAccessibleName("History");
    steps->setEmptyLabel("As opened");
    connect(&document_, &Document::busyChanged, steps, [=, this] { steps->setDisabled(document_.jobs().isRunning()); });
    auto* tools = new QToolBar;
    tools->addActions(commands_->recipeActions());
    return stacked({steps, tools});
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
    connect(&document_.exporter(), &Exporter::wrongMatchFound, this,
            [this](const QString& text, const std::function<void()>& remedy) {
                const Choices choices{{"Take it back and export", [=, this] {
                                           banner_->hide();
                                           remedy();
                                       }}};
                // The box hides the match, so the offer stays for those who close it to look.
                banner_->offer(text, choices);
                showMessage(this, QMessageBox::Warning, text, choices);
            });
    connect(&document_, &Document::problemsChecked, this, [this] {
        if (const std::vector<Problem>& problems = document_.problems(); !problems.empty())
            banner_->offer(qt(formatted("This model has {}: {}", counted(problems.size(), "problem"),
                                        printable(problems.front().text))),
                           {{"&List the problems", [this] { document_.selection().set({}); }}});
    });
    connect(&files_.rules, &RuleFiles::reloadFailed, this, [this](const QString& text) {
        banner_->offer(text, {});
        connect(&files_.rules, &RuleFiles::reloaded, banner_, &QWidget::hide, Qt::SingleShotConnection);
    });
    connect(&watcher_, &SourceWatcher::changed, this, &MainWindow::offerReload);
}

void MainWindow::offerReload() {
    const std::filesystem::path path = document_.model().source().path;
    Choices choices{{"&Reload", [=, this] { files_.open(qt(path.string())); }}};
    if (document_.history().canUndo())
        choices.emplace_back("Reload and repeat my &steps", [this] { document_.reloadAndReplay(); });
    banner_->offer(nameOf(document_.model()) + " has changed on disk.", choices);
}

void MainWindow::offerRecovery() {
    const auto leftover = Recovery::leftover();
    if (!leftover)
        return;
    const auto restore = [=, this] {
        MainWindow* window = document_.snapshot() || document_.isBusy() ? openNew() : this;
        leftover->restore(window->document());
        window->offerRecovery();
    };
    banner_->offer("Fuselens ended before your changes to " + leftover->model + " were exported.",
                   {{"&Restore them", restore}, {"Dis&card them", [=] { leftover->discard(); }}});
}

/// A style sheet reads the palette only once, so this is called again whenever the palette changes.
void MainWindow::applyStyle() {
    if (QFile style(":/style.qss"); style.open(QIODevice::ReadOnly))
        setStyleSheet(style.readAll());
}

bool MainWindow::event(QEvent* event) {
    if (event->type() == QEvent::ApplicationPaletteChange) {
        applyStyle();
        if (document_.snapshot())
            document_.selection().set(document_.selection().items());
    }
    return QMainWindow::event(event);
}

void MainWindow::closeEvent(QCloseEvent* event) {
    if (document_.jobs().isWriting() && !mayClose_) {
        event->ignore();
        showMessage(this, QMessageBox::Warning, "A file is still being written.",
                    {{"Close when it is written", [this] { document_.jobs().whenIdle([this] { close(); }); }},
                     {"Stop writing", [this] {
                          document_.jobs().cancel();
                          close();
                      }}});
        return;
    }
    event->setAccepted(mayClose_ || !document_.history().isModified());
    if (!event->isAccepted()) {
        files_.confirmDiscard([this] {
            mayClose_ = true;
            close();
        });
        return;
    }
    QSettings settings;
    settings.setValue(geometryKey, saveGeometry());
    // Until a model is shown, the panels have no sizes.
    for (const QSplitter* splitter : findChildren<QSplitter*>(QRegularExpression("^window/")))
        if (document_.snapshot())
            settings.setValue(splitter->objectName(), splitter->saveState());
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (!droppedFiles(*event->mimeData()).empty())
        event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
    QStringList files = droppedFiles(*event->mimeData());
    if (document_.snapshot() && std::ranges::all_of(files, isInputFile)) {
        document_.jobs().whenIdle([=, this] { findChild<RunPanel*>()->ask({}, files); });
        return;
    }
    files_.open(files.takeFirst());
    for (const QString& file : files)
        openNew()->document().open(pathOf(file));
}

} // namespace fuselens::ui
