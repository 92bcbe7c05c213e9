#include "ui/entry.h"

#include "core/base/text.h"
#include "ui/canvas/picture.h"
#include "ui/canvas/scene_builder.h"
#include "ui/window/main_window.h"

#include <QApplication>
#include <QStyleHints>

namespace fuselens::ui {
namespace {

/// Qt keeps references to these. It gets none of the user's arguments, which are ours.
struct QtArguments {
    std::string program = "fuselens";
    std::array<char*, 2> values{program.data(), nullptr};
    int count = 1;
};

GraphId graphLabelled(const Model& model, const std::string& label) {
    for (const GraphId graph : model.graphs())
        if (label.empty() || label == model.label(graph) || label == model[graph].name)
            return graph;
    throw Error("There is no graph {}. There are {}.", quote(label),
                joined(model.graphs(), ", ", [&](GraphId graph) { return quote(model.label(graph)); }));
}

} // namespace

int showWindow(const std::filesystem::path& model) {
    // Qt would abort, with advice about its plugins.
    if (std::ranges::all_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}, qEnvironmentVariableIsEmpty))
        throw Error("There is no display for the window. The subcommands need none: see fuselens --help.");
    QtArguments arguments;
    const QApplication application(arguments.count, arguments.values.data());
    QApplication::setOrganizationName("fuselens");
    QApplication::setStyle("Fusion");
    QApplication::styleHints()->setColorScheme(Qt::ColorScheme::Light); // as the canvas is
    MainWindow window;
    window.show();
    if (!model.empty())
        window.document().open(model);
    return QApplication::exec();
}

void renderPicture(const Workpiece& work, const std::vector<const Fusion*>& fusions, const std::string& graph,
                   const std::filesystem::path& picture) {
    qputenv("QT_QPA_PLATFORM", "offscreen");
    QtArguments arguments;
    const QGuiApplication application(arguments.count, arguments.values.data());
    writePicture(sceneOf(work.model, graphLabelled(work.model, graph), survey(work, fusions)), picture);
}

} // namespace fuselens::ui
