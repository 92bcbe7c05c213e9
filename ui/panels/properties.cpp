#include "ui/panels/properties.h"

#include "core/graph/source.h"
#include "core/io/npy.h"
#include "core/survey/explanations.h"
#include "ui/dialogs/dialogs.h"
#include "ui/panels/pages.h"
#include "ui/report/page.h"

#include <QDir>
#include <QFileInfo>
#include <QRegularExpression>
#include <QUrl>

namespace fuselens::ui {

Properties::Properties(Document& document) : PageView("Properties"), document_(document) {
    connect(&document.selection(), &Selection::changed, this, &Properties::refresh);
    connect(&document, &Document::checked, this, [this] {
        if (!document_.problems().empty())
            refresh();
    });
    connect(&worker_, &Worker::failed, &document, &Document::failed);
    connect(this, &QTextBrowser::anchorClicked, this, &Properties::follow);
}

void Properties::showCurrent(const QString& html) {
    isCurrent_ = true;
    showPage(html);
}

void Properties::refresh() {
    isCurrent_ = false;
    if (document_.selection().items().value) {
        describeValue(false);
        return;
    }
    worker_.start([this, snapshot = document_.snapshot(), picked = document_.selection().items(),
                   original = document_.session().original(),
                   problems = document_.problems()](const Progress& /*progress*/) {
        const Model& model = snapshot->revision.model;
        QString html;
        if (picked.node)
            html = nodePage(model, picked.node);
        else
            html = picked.group.empty() ? modelPage(model, original, problems, snapshot->viewpoint.folding)
                                        : groupPage(model, picked.group);
        return [this, html] { showCurrent(html); };
    });
}

/// The page comes at once, and again when a tensor has been read through.
void Properties::describeValue(bool statistics) {
    worker_.start([this, statistics, snapshot = document_.snapshot(),
                   id = document_.selection().items().value](const Progress& progress) {
        const Model& model = snapshot->revision.model;
        return [this, html = valuePage(model, id, statistics, progress), hasMore = !statistics && tensorOf(model[id])] {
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
        for (const Reply& reply : whyNotHere(snapshot->survey, node))
            page.row(reply.fusion->name, Page::text(reply.sentence));
        return [this, html = page.html()] { showCurrent(html); };
    });
}

void Properties::follow(const QUrl& link) {
    const std::uint32_t index = link.path().toUInt();
    if (!isCurrent_)
        return;
    if (link.scheme() == "node")
        document_.goTo({.node = {index}});
    else if (link.scheme() == "value")
        document_.goTo({.value = {index}});
    else if (link.scheme() == "graph")
        document_.showGraph({index});
    else if (link.scheme() == "npy")
        saveTensor();
    else if (link.scheme() == "why")
        askWhyNotHere();
}

void Properties::saveTensor() {
    const Value& value = document_.model()[document_.selection().items().value];
    const QString name = qt(printable(value.name, 80)).replace(QRegularExpression(R"([^\w.-])"), "_") + ".npy";
    askFileToSave(this, "Save the tensor", QFileInfo(document_.model().source().path).dir().filePath(name),
                  "NumPy arrays (*.npy)", [this, tensor = tensorOf(value)](const auto& path) {
                      document_.jobs().write(path,
                                             [=](const Progress& progress) { writeNpy(*tensor, path, progress); });
                  });
}

} // namespace fuselens::ui
