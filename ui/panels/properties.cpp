#include "ui/panels/properties.h"

#include "core/files/npy.h"
#include "core/model/graph/source.h"
#include "core/session/survey/survey.h"
#include "ui/dialogs/dialogs.h"
#include "ui/dialogs/edit_dialog.h"
#include "ui/dialogs/elements_dialog.h"
#include "ui/panels/pages.h"
#include "ui/report/page.h"

#include <QDir>
#include <QFileInfo>
#include <QRegularExpression>
#include <QUrl>

namespace fuselens::ui {

Properties::Properties(Document& document, GraphView& graph, const ValuesPanel& lastRun)
    : Panel(document, graph), lastRun_(lastRun) {
    connect(&document.selection(), &Selection::changed, this, &Properties::refresh);
    connect(&document, &Document::checked, this, [this] {
        if (!document_.problems().empty())
            refresh();
    });
    connect(&lastRun, &ValuesPanel::valuesChanged, this, &Properties::refresh);
    connect(page_, &QTextBrowser::anchorClicked, this, &Properties::follow);
}

void Properties::showCurrent(const QString& html) {
    isCurrent_ = true;
    page_->showPage(html);
}

void Properties::refresh() {
    isCurrent_ = false;
    if (document_.selection().items().value) {
        describeValue(false);
        return;
    }
    worker_.start([this, snapshot = document_.snapshot(), picked = document_.selection().items(),
                   original = document_.session().original(), values = lastRun_.values(),
                   problems = document_.problems()](const Progress& /*progress*/) {
        const Model& model = snapshot->revision.model;
        QString html;
        if (picked.node)
            html = nodePage(model, picked.node, values.get());
        else
            html = picked.group.empty() ? modelPage(model, original, problems, snapshot->viewpoint.folding)
                                        : groupPage(model, picked.group);
        return [this, html] { showCurrent(html); };
    });
}

/// The page comes at once, and again when a tensor has been read through.
void Properties::describeValue(bool statistics) {
    worker_.start([this, statistics, snapshot = document_.snapshot(), values = lastRun_.values(),
                   id = document_.selection().items().value](const Progress& progress) {
        const Model& model = snapshot->revision.model;
        return [this, html = valuePage(model, id, values.get(), statistics, progress),
                hasMore = !statistics && tensorOf(model[id])] {
            showCurrent(html);
            if (hasMore)
                describeValue(true);
        };
    });
}

void Properties::askWhyNotHere() {
    worker_.start([this, snapshot = document_.snapshot(),
                   node = document_.selection().items().node](const Progress& /*progress*/) {
        const Model& model = snapshot->revision.model;
        Page page(model, "Why not here?");
        page.row("node", page.link(node));
        for (const FusionVerdict& reply : whyNotHere(snapshot->survey, node))
            page.row(reply.fusion->name, Page::text(reply.sentence));
        return [this, html = page.html()] { showCurrent(html); };
    });
}

void Properties::follow(const QUrl& link) {
    const std::uint32_t index = link.path().toUInt();
    if (!isCurrent_)
        return;
    if (link.scheme() == "node")
        document_.navigation().goTo({.node = {index}});
    else if (link.scheme() == "value")
        document_.navigation().goTo({.value = {index}});
    else if (link.scheme() == "graph")
        document_.navigation().visit({{index}});
    else if (link.scheme() == "npy")
        saveTensor({index});
    else if (link.scheme() == "elements")
        showElementsOf({index});
    else if (link.scheme() == "why")
        askWhyNotHere();
    else if (link.scheme() == "edit" && !document_.isBusy())
        new EditDialog(document_, editCommands().at(index).form(document_.model(), document_.selection().items()),
                       window());
}

std::function<TensorPtr(const Progress&)> Properties::fetcherOf(ValueId id) const {
    return [id, model = document_.model(), values = lastRun_.values()](const Progress& progress) {
        return tensorOf(model[id]) ? tensorOf(model[id]) : values->elementsOf(model, id, progress);
    };
}

void Properties::saveTensor(ValueId id) {
    const QString name =
        qt(printable(document_.model()[id].name, 80)).replace(QRegularExpression(R"([^\w.-])"), "_") + ".npy";
    askFileToSave(this, "Save the tensor", QFileInfo(document_.model().source().path).dir().filePath(name),
                  "NumPy arrays (*.npy)", [this, fetch = fetcherOf(id)](const auto& path) {
                      document_.jobs().write(
                          path, [=](const Progress& progress) { writeNpy(*fetch(progress), path, progress); });
                  });
}

void Properties::showElementsOf(ValueId id) {
    document_.jobs().run(
        [this, fetch = fetcherOf(id), name = plain(document_.model()[id].name)](const Progress& progress) {
            const TensorPtr data = fetch(progress);
            return [=, this, tensor = std::make_shared<Tensor>(data->type, data->dims, data->bytes())] {
                showElements(window(), name, tensor);
            };
        });
}

} // namespace fuselens::ui
