#include "ui/panels/properties.h"

#include "core/io/schema.h"
#include "core/io/source.h"
#include "ui/canvas/theme.h"
#include "ui/text.h"

namespace fuselens::ui {
namespace {

/// Rich text in sections of two columns. All that comes from the model goes through `text`.
class Page {
public:
    Page(const Model& model, std::string_view title) : model_(model), html_("<h3>" + text(title) + "</h3><table>") {}

    static QString text(std::string_view words) { return escaped(printable(words, 2000)); }
    static QString link(const char* kind, std::uint32_t index, std::string_view words) {
        return QString("<a href='%1:%2'>").arg(kind).arg(index) + text(words) + "</a>";
    }
    QString link(NodeId node) const { return link("node", node.index, model_.label(node)); }
    QString link(ValueId id) const {
        const Value& value = model_[id];
        const bool showsData = value.stored && value.stored->count() <= 2 && value.stored->isReadable();
        return link("value", id.index, value.name) + "<br><span class='faint'>" +
               text(value.facts.text() + (showsData ? " = " + value.stored->summary() : "")) + "</span>";
    }

    void section(const QString& heading) {
        heading_ = heading;
        rows_ = 0;
    }
    /// A section shows only its first rows, and no heading if it has none.
    void row(std::string_view name, const QString& html) {
        constexpr int rowLimit = 200;
        if (rows_ == 0 && !heading_.isEmpty())
            html_ += "<tr><td colspan=2 class='heading'>" + heading_ + "</td></tr>";
        if (++rows_ <= rowLimit)
            html_ += "<tr><td class='name'>" + text(printable(name, 40)) + "</td><td>" + html + "</td></tr>";
        else if (rows_ == rowLimit + 1)
            html_ += "<tr><td class='name'>and more</td></tr>";
    }
    QString html() const { return html_ + "</table>"; }

private:
    const Model& model_;
    QString html_;
    QString heading_;
    int rows_ = 0;
};

Page nodePage(const Model& model, NodeId id) {
    const Node& node = model[id];
    Page page(model, node.op);
    if (!node.name.empty())
        page.row("name", Page::text(node.name));
    if (!node.domain.empty())
        page.row("domain", Page::text(node.domain));
    if (node.origin)
        page.row("fused by", Page::text(node.origin->fusion));
    page.row("fusions", Page::link("why", 0, "Why not here?"));
    page.section("Attributes");
    for (const Attribute& attribute : node.attributes) {
        const auto* bodies = std::get_if<std::vector<GraphId>>(&attribute.value);
        page.row(attribute.name, bodies && !bodies->empty()
                                     ? Page::link("graph", bodies->front().index, "show the graph")
                                     : Page::text(attribute.text()));
    }
    page.section("Inputs");
    for (const auto [index, input] : std::views::enumerate(node.inputs))
        page.row(inputName(node, index), input ? page.link(input) : "omitted");
    page.section("Outputs");
    for (const auto [index, output] : std::views::enumerate(node.outputs))
        page.row(std::to_string(index), output ? page.link(output) : "omitted");
    return page;
}

Page valuePage(const Model& model, ValueId id) {
    const Value& value = model[id];
    Page page(model, value.name);
    constexpr std::array kinds{"result", "input", "initializer", "defined nowhere"};
    page.row("kind", QString(kinds.at(static_cast<std::size_t>(value.kind))) +
                         (value.outputCount > 0 ? ", and an output" : ""));
    page.row("type", Page::text(value.facts.text()));
    if (value.facts.elements)
        page.row("elements", Page::text(joined(*value.facts.elements, ", ", &Dim::text)));
    else if (const TensorPtr& data = value.stored ? value.stored : value.facts.constant)
        page.row(value.kind == Value::Kind::Input ? "default" : "data", Page::text(data->summary()));
    if (value.producer)
        page.row("from", page.link(value.producer));
    page.section("Read by");
    for (const Use use : value.uses)
        page.row(model[use.node].op, page.link(use.node));
    return page;
}

Page modelPage(const Model& model) {
    Page page(model, model.source().path.filename().string());
    for (const auto& [name, value] : model.source().properties)
        page.row(name, Page::text(value));
    page.section("Inputs");
    for (const ValueId input : model[Model::mainGraph].inputs)
        page.row("", page.link(input));
    page.section("Outputs");
    for (const ValueId output : model[Model::mainGraph].outputs)
        page.row("", page.link(output));
    page.section("Operators");
    for (const auto& [op, count] : model.operatorCounts())
        page.row(std::to_string(count), Page::text(op));
    return page;
}

} // namespace

Properties::Properties(Document& document) : document_(document) {
    setAccessibleName("Properties");
    setOpenLinks(false);
    QTextBrowser::document()->setDefaultStyleSheet(
        QString("a { color: %1; text-decoration: none } .faint { color: %2 } .name { color: %2; padding-right: 8px; "
                "white-space: nowrap } .heading { font-weight: bold; padding-top: 8px }")
            .arg(theme::selection.name(), theme::faintInk.name()));
    connect(&document, &Document::selectionChanged, this, &Properties::refresh);
    connect(&worker_, &Worker::failed, &document, &Document::failed);
    connect(this, &QTextBrowser::anchorClicked, this, &Properties::follow);
}

void Properties::refresh() {
    worker_.start([this, snapshot = document_.snapshot(), node = document_.selection().node,
                   value = document_.selection().value](const Progress& /*progress*/) {
        const Model& model = snapshot->work.model;
        const Page page = node ? nodePage(model, node) : (value ? valuePage(model, value) : modelPage(model));
        return [this, html = page.html()] { setHtml(html); };
    });
}

void Properties::askWhyNotHere() {
    worker_.start([this, snapshot = document_.snapshot(), node = document_.selection().node,
                   fusions = document_.fusions()](const Progress& /*progress*/) {
        const Model& model = snapshot->work.model;
        Page page(model, "Why not here?");
        page.row("node", page.link(node));
        for (const Reply& reply : whyNotHere(model, snapshot->findings, fusions, node))
            page.row(reply.fusion->name, Page::text(reply.sentence));
        return [this, html = page.html()] { setHtml(html); };
    });
}

void Properties::follow(const QUrl& link) {
    const std::uint32_t index = link.path().toUInt();
    if (worker_.isBusy()) // the page is about to be replaced
        return;
    if (link.scheme() == "node")
        document_.goTo({.node = {index}});
    else if (link.scheme() == "value")
        document_.goTo({.value = {index}});
    else if (link.scheme() == "graph")
        document_.showGraph({index});
    else
        askWhyNotHere();
}

} // namespace fuselens::ui
