#include "ui/window/entry.h"

#include "core/base/error.h"
#include "core/base/process.h"
#include "ui/canvas/picture.h"
#include "ui/document/preview.h"
#include "ui/report/report.h"
#include "ui/report/trade_off.h"
#include "ui/window/main_window.h"
#include "ui/window/runtime_button.h"

#include <QApplication>
#include <QFileInfo>
#include <QStyleHints>

namespace fuselens::ui {

namespace {

/// The argc and argv for Qt, which keeps references to them. Qt gets none of the user's arguments.
struct QtArguments {
    std::string program = "fuselens";
    std::array<char*, 2> values{program.data(), nullptr};
    int count = 1;
};

/// Points Qt and fontconfig at the bundled files. They would otherwise look where the program was built.
void useInstalledFiles() {
    const std::filesystem::path folder = libraryFolder();
    if (!std::filesystem::exists(folder / "fonts.conf"))
        return;
    QCoreApplication::setLibraryPaths({QFileInfo(folder / "qt6/plugins").filePath()});
    // PyQt and OpenCV point these at the plugins of another Qt.
    qunsetenv("QT_PLUGIN_PATH");
    qunsetenv("QT_QPA_PLATFORM_PLUGIN_PATH");
    qputenv("FONTCONFIG_FILE", (folder / "fonts.conf").c_str());
    for (const auto& [name, path] :
         {std::pair{"XKB_CONFIG_ROOT", "/usr/share/X11/xkb"}, {"XLOCALEDIR", "/usr/share/X11/locale"}})
        if (qEnvironmentVariableIsEmpty(name))
            qputenv(name, path);
}

void withoutDisplay(const std::function<void()>& draw) {
    qputenv("QT_QPA_PLATFORM", "offscreen");
    useInstalledFiles();
    QtArguments arguments;
    const QGuiApplication application(arguments.count, arguments.values.data());
    draw();
}

} // namespace

int showWindows(const std::vector<std::string>& models, const std::vector<std::string>& rules) {
    if (models.empty() && !rules.empty())
        throw Error("Name a model to open with these rules.");
    // Qt would abort, with advice about its plugins.
    if (std::ranges::all_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}, qEnvironmentVariableIsEmpty))
        throw Error("There is no display for the window. The subcommands need none: see fuselens --help.");
    useInstalledFiles();
    QtArguments arguments;
    const QApplication application(arguments.count, arguments.values.data());
    Worker::cancelAllOnSignals();
    QApplication::setOrganizationName("fuselens");
    QApplication::setDesktopFileName("fuselens");
    QApplication::setStyle("Fusion");
    const auto applyTheme = [] { theme::choose(theme::choice()); };
    applyTheme();
    QObject::connect(QApplication::styleHints(), &QStyleHints::colorSchemeChanged, applyTheme);

    MainWindow* first = MainWindow::openNew();
    first->findChild<RuntimeButton*>()->restore();
    // The runtime decides which target a model is opened for.
    first->document().jobs().whenIdle([&] {
        for (const auto [index, model] : std::views::enumerate(models)) {
            MainWindow* window = index == 0 ? first : MainWindow::openNew();
            window->document().open(model, [=] {
                for (const std::string& path : rules)
                    window->ruleFiles().load(path);
            });
        }
    });
    first->offerRecovery();
    return QApplication::exec();
}

void renderGraph(const Revision& revision, const std::vector<const Fusion*>& fusions, const Viewpoint& viewpoint,
                 const std::filesystem::path& picture, const Progress& progress) {
    withoutDisplay([&] {
        const Survey survey(revision, fusions, nullptr, progress);
        const SceneOptions options{.survey = &survey, .progress = progress};
        writePicture(std::array{Sheet{Scene(Outline(revision.model, viewpoint), options)}}, picture);
    });
}

void renderMatch(const Revision& revision, const MatchPlace& place, const Details& details,
                 const std::filesystem::path& picture, const Progress& progress) {
    const Fusion* fusion = revision.registry->findFusion(place.fusion);
    const Survey survey(revision, {fusion}, nullptr, progress);
    for (const ValueId value : place.valuesIn(revision.model))
        if (const Finding* finding = survey.find({fusion, value}); finding && finding->match) {
            const Change change = Change::of(revision.model, *finding->match);
            withoutDisplay([&] { writePicture(Preview::fitting(change, {900, 1100}, details).sheets, picture); });
            return;
        }
    throw Error("There is no match of {}. “fuselens matches --json” gives the result of each match.", place.text());
}

void renderComparison(const std::array<Model, 2>& models, const std::filesystem::path& picture,
                      const Progress& progress) {
    withoutDisplay([&] {
        const Difference difference(models[0], models[1], progress);
        writePicture(comparisonSheets(models, difference, {Model::mainGraph, Model::mainGraph}, progress), picture);
    });
}

void renderTradeOff(const Optimization& found, const std::filesystem::path& picture) {
    withoutDisplay([&] { writeWhole(picture, TradeOff::svgOf(found).toStdString()); });
}

void writeReportWithoutDisplay(const EditSession& session, const std::vector<const Fusion*>& fusions,
                               const LastAction& lastAction, const std::vector<std::string>& command, MatchTimer* timer,
                               const std::filesystem::path& path, const Progress& progress) {
    withoutDisplay([&] { writeReport(session, fusions, lastAction, command, timer, path, progress); });
}

} // namespace fuselens::ui
