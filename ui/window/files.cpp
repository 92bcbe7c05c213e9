#include "ui/window/files.h"

#include "core/edits/traces.h"
#include "core/files/definitions.h"
#include "core/files/read.h"
#include "core/files/submodel.h"
#include "core/model/graph/source.h"
#include "ui/canvas/picture.h"
#include "ui/canvas/text.h"
#include "ui/dialogs/dialogs.h"
#include "ui/report/report.h"
#include "ui/window/compare_window.h"

#include <QClipboard>
#include <QDir>
#include <QFileInfo>
#include <QGuiApplication>
#include <QSettings>

namespace fuselens::ui {
namespace {

constexpr auto recentKey = "recentFiles";
constexpr qsizetype recentLimit = 10;

constexpr auto recipeFilter = "Recipes (*.json)";

FileOption weightsOption(Exporter::Choices& choices) {
    return {"Weights",
            {"As in the source", "Inside the model", "Beside the model"},
            static_cast<int>(choices.weights),
            [&choices](int index) { choices.weights = static_cast<Weights>(index); }};
}

} // namespace

Files::Files(Document& document, QWidget* window) : rules(document), document_(document), window_(window) {
    QObject::connect(&document, &Document::opened, window, [this] {
        QStringList paths = recent();
        paths.prepend(QFileInfo(document_.model().source().path).absoluteFilePath());
        paths.removeDuplicates();
        QSettings().setValue(recentKey, paths.mid(0, recentLimit));
    });
}

QStringList Files::recent() {
    return QSettings().value(recentKey).toStringList();
}

QString Files::besideModel(const QString& ending) const {
    const QFileInfo model(document_.model().source().path);
    return model.absoluteDir().filePath(model.completeBaseName() + ending);
}

QString Files::folder() const {
    return document_.snapshot() ? QFileInfo(document_.model().source().path).absolutePath() : QString();
}

void Files::open(const QString& path) {
    if (path.endsWith(".rule", Qt::CaseInsensitive) && document_.snapshot()) {
        rules.load(pathOf(path));
        return;
    }
    document_.jobs().whenIdle([this, path] { confirmDiscard([this, path] { document_.open(pathOf(path)); }); });
}

void Files::chooseAndOpen() {
    askFileToOpen(window_, "Open a model", folder(), modelFilter,
                  [this](const auto& path) { open(qt(path.string())); });
}

void Files::exportModel(const std::function<void()>& then) {
    Exporter::Choices& choices = document_.exporter().choices;
    std::vector<FileOption> options{weightsOption(choices),
                                    {"Check",
                                     {"The whole model, against the source", "Just the matches"},
                                     choices.runsModel ? 0 : 1,
                                     [&choices](int index) { choices.runsModel = index == 0; }}};
    if (hasDefinitions(document_.model()))
        options.push_back({"Your operators",
                           {"With their bodies", "Without their bodies, for a plugin"},
                           choices.hasBodies ? 0 : 1,
                           [&choices](int index) { choices.hasBodies = index == 0; }});
    askFileToSave(
        window_, "Export the model", besideModel("-fused.onnx"), modelFilter,
        [this, then](const auto& path) { document_.exporter().exportTo(path, then); }, options);
}

void Files::exportSelection() {
    const auto write = [this](const std::filesystem::path& path) {
        document_.jobs().write(path, [path, form = document_.exporter().choices.weights, model = document_.model(),
                                      nodes = document_.selection().nodes()](const Progress& progress) {
            Model part = submodel(model, nodes);
            edits::apply(part, edits::DropTraces());
            fuselens::exportModel(part, part, path, {.progress = progress, .weights = form});
        });
    };
    askFileToSave(window_, "Export the selection", besideModel("-part.onnx"), modelFilter, write,
                  {weightsOption(document_.exporter().choices)});
}

void Files::exportPicture(const Marks& marks, bool isOfSelection) {
    askFileToSave(window_, "Export a picture", besideModel(".svg"), pictureFilter, [=, this](const auto& path) {
        document_.jobs().write(path, [=, snapshot = document_.snapshot(),
                                      nodes = document_.selection().nodes()](const Progress& progress) {
            Viewpoint part = snapshot->viewpoint;
            part.focus = {Focus::Reach::Selection, nodes};
            const Model& model = snapshot->revision.model;
            if (!nodes.empty())
                part.graph = model[nodes.front()].graph;
            const Scene scene = isOfSelection
                                    ? Scene(Outline(model, part), {.survey = &snapshot->survey, .progress = progress})
                                    : snapshot->scene;
            writePicture(std::array{Sheet{scene, marks}}, path);
        });
    });
}

void Files::exportPicture(const std::shared_ptr<const Preview>& preview) {
    askFileToSave(window_, "Export a picture", besideModel("-match.svg"), pictureFilter, [=, this](const auto& path) {
        document_.jobs().write(path, [=](const Progress& /*progress*/) { writePicture(preview->sheets, path); });
    });
}

void Files::compare(const std::function<std::array<Model, 2>()>& models, const std::array<QString, 2>& names) {
    document_.jobs().run([=, window = window_](const Progress& progress) {
        return [=, content = std::make_shared<CompareWindow::Content>(models(), progress)] {
            new CompareWindow(content, names, window);
        };
    });
}

void Files::compareWithOriginal() {
    compare([models = std::array{document_.session().original(), document_.model()}] { return models; },
            {"As opened", "Now"});
}

void Files::compareWithFile() {
    askFileToOpen(window_, "Compare with", folder(), modelFilter, [this](const std::filesystem::path& path) {
        compare([path, model = document_.model()] { return std::array{model, readModel(path)}; },
                {plain(document_.model().source().path.filename().string()), plain(path.filename().string())});
    });
}

void Files::saveRecipe(const std::function<void(const std::filesystem::path&)>& then) {
    askFileToSave(
        window_, "Save the recipe", besideModel("-recipe.json"), recipeFilter, [this, then](const auto& path) {
            document_.jobs().write(
                path,
                [path, recipe = document_.session().recipe()](const Progress& /*progress*/) { recipe.write(path); },
                [then, path] {
                    if (then)
                        then(path);
                });
        });
}

void Files::replayRecipe() {
    askFileToOpen(window_, "Replay a recipe", folder(), recipeFilter, [this](const auto& path) {
        document_.editor().replay([path](const Revision& start) { return Recipe::read(path, start); });
    });
}

void Files::chooseTarget() {
    askFileToOpen(window_, "Use a target", folder(), "Targets (*.json)", [this](const std::filesystem::path& path) {
        document_.jobs().run([this, path](const Progress& /*progress*/) {
            return [this, step = steps::UseTarget{readTarget(path)}] { document_.editor().perform(step); };
        });
    });
}

void Files::chooseRules() {
    askFileToOpen(window_, "Load rules", folder(), ruleFilter, [this](const auto& path) { rules.load(path); });
}

void Files::saveReport() {
    askFileToSave(
        window_, "Save a report", besideModel("-report.html"), "Web pages (*.html)", [this](const auto& path) {
            const EditSession& session = document_.session();
            const auto flags = session.recipe().flags(session.original());
            document_.jobs().write(
                path, [path, session, fusions = document_.fusions(), timer = document_.times().timer(),
                       lastAction = LastAction{.exported = document_.exporter().lastExport(),
                                               .optimization = document_.editor().appliedOptimization()},
                       command = fuseArguments(flags.value_or(std::vector<std::string>{"--recipe", "recipe.json"}))](
                          const Progress& progress) {
                    writeReport(session, fusions, lastAction, command, timer.get(), path, progress);
                });
        });
}

std::vector<std::string> Files::fuseArguments(const std::vector<std::string>& flags) const {
    std::vector<std::string> words{"fuse", QFileInfo(document_.model().source().path).absoluteFilePath().toStdString(),
                                   "-o", besideModel("-fused.onnx").toStdString()};
    words.append_range(flags);
    if (!document_.exporter().choices.hasBodies)
        words.emplace_back("--no-bodies");
    const InputOptions& inputs = document_.runChoices.options;
    for (const std::string& spec : inputs.specs)
        words.append_range(std::array<std::string, 2>{"--input", spec});
    if (!inputs.specs.empty() && !inputs.preprocess.empty())
        words.append_range(std::array<std::string, 2>{"--preprocess", inputs.preprocess});
    const RuntimeChoice::Ptr runtime = RuntimeChoice::current();
    if (!runtime->python.empty())
        words.append_range(std::array<std::string, 4>{"--runtime", runtime->python, "--provider", runtime->provider});
    return words;
}

void Files::copyCommand() {
    const auto copy = [this](const std::vector<std::string>& flags) {
        const QString line = commandLine(fuseArguments(flags));
        QGuiApplication::clipboard()->setText(line);
        emit document_.noted("Copied " + line);
    };
    if (const auto flags = document_.session().recipe().flags(document_.session().original()))
        copy(*flags);
    else
        saveRecipe([copy](const std::filesystem::path& path) { copy({"--recipe", path.string()}); });
}

void Files::confirmDiscard(const std::function<void()>& proceed) {
    if (document_.history().isModified())
        showMessage(window_, QMessageBox::Warning, "The changes to this model have not been exported.",
                    {{"Export…", [this, proceed] { exportModel(proceed); }}, {"Discard", proceed}});
    else
        proceed();
}

} // namespace fuselens::ui
