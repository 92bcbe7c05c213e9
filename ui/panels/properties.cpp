#include "ui/panels/properties.h"

#include "core/base/error.h"
#include "core/edits/traces.h"
#include "core/files/metadata.h"
#include "core/files/npy.h"
#include "core/model/graph/elements.h"
#include "core/model/graph/model.h"
#include "core/model/graph/source.h"
#include "core/model/proto/schema.h"
#include "core/picture/outline/grouping.h"
#include "core/picture/outline/wording.h"
#include "core/session/survey/survey.h"
#include "ui/canvas/image_html.h"
#include "ui/canvas/theme.h"
#include "ui/dialogs/dialogs.h"
#include "ui/dialogs/edit_dialog.h"
#include "ui/dialogs/elements_dialog.h"

#include <QDir>
#include <QFileInfo>
#include <QLocale>
#include <QMenu>
#include <QPainter>
#include <QRegularExpression>
#include <QUrl>

namespace fuselens::ui {
namespace {

/// The value's data, or null.
TensorPtr tensorOf(const Value& value) {
    return value.stored ? value.stored : value.facts.constant;
}

QString number(double value) {
    return QString::number(value, 'g', 6);
}

QString grouped(std::uint64_t count) {
    return QLocale(QLocale::English).toString(static_cast<qulonglong>(count));
}

QString histogramOf(const std::vector<std::int64_t>& counts) {
    constexpr QSize size(256, 64);
    QImage image(2 * size, QImage::Format_ARGB32_Premultiplied);
    image.fill(Qt::transparent);
    const auto most = static_cast<double>(std::ranges::max(counts));
    const double width = image.width() / static_cast<double>(counts.size());
    QPainter painter(&image);
    // A lone outlier stays visible.
    for (const auto [bin, count] : std::views::enumerate(counts))
        if (const double height = std::max(3.0, image.height() * count / most); count > 0)
            painter.fillRect(QRectF(bin * width, image.height() - height, width - 1, height), theme::selection);
    painter.end();
    return imageHtml(image, size);
}

/// Converts an operator's documentation from Markdown to HTML, without its dead links and its source's indentation.
QString rendered(QString markdown) {
    static const QRegularExpression indent(R"(\A\s*?^( *)\S)", QRegularExpression::MultilineOption);
    static const QRegularExpression link(R"(\[([^\]]+)\]\([^)]+\))");
    markdown.replace("\n" + indent.match(markdown).captured(1), "\n");
    QTextDocument document;
    document.setMarkdown(markdown.trimmed().replace(link, "\\1"),
                         {QTextDocument::MarkdownDialectGitHub, QTextDocument::MarkdownNoHTML});
    // Code may wrap, since the panel is narrow.
    return document.toHtml()
        .section("<body", 1)
        .section('>', 1)
        .section("</body>", 0, 0)
        .replace("<pre style=\"", "<pre style=\"white-space:pre-wrap;");
}

void addStatistics(Page& page, const Statistics& numbers) {
    if (numbers.finite + numbers.notANumber + numbers.infinite == 0)
        return;
    if (numbers.finite > 0) {
        page.row("range", number(numbers.lowest) + " to " + number(numbers.highest));
        page.row("mean", number(numbers.mean));
    }
    page.row("special", QString("%1 zero, %2 NaN, %3 infinite")
                            .arg(grouped(numbers.zeros), grouped(numbers.notANumber), grouped(numbers.infinite)));
    if (numbers.finite > 1 && numbers.lowest < numbers.highest)
        page.wideRow(histogramOf(numbers.histogram));
}

QString linksToElements(ValueId id, ElementType type) {
    return (isNumeric(type) ? Page::link("elements", id.index, "Elements…") + " · " : "") +
           Page::link("npy", id.index, "Save as .npy…");
}

void addRun(Page& page, const Values* values, ValueId id) {
    const Values::Record* record = values ? values->find(id) : nullptr;
    if (!record)
        return;
    page.section("In the run");
    page.row("shape", Page::text(nameOf(record->type) + " " + shapeText({std::from_range, record->dims})) + " · " +
                          linksToElements(id, record->type));
    if (record->closeness)
        page.row("error", QString::number(record->closeness->relativeError, 'g', 3) + " relative, cosine " +
                              qt(cosineText(record->closeness->cosine)));
    addStatistics(page, record->statistics);
}

void addTensor(Page& page, ValueId id, const Tensor& tensor, bool statistics, const Progress& progress) {
    constexpr std::int64_t listed = 128;
    page.row("size", qt(counted(tensor.count(), "element") + ", " + byteSize(tensor.byteCount())) + " · " +
                         linksToElements(id, tensor.type));
    try {
        if (statistics)
            addStatistics(page, Statistics::of(tensor, progress));
        page.row("values", escaped(joined(firstElements(tensor, listed), ", ",
                                          [](const std::string& element) { return printable(element); })) +
                               (tensor.count() > listed ? ", …" : ""));
    } catch (const Error& error) {
        page.row("values", Page::text(error.what()));
    }
}

/// The edits of the selection, or those of the whole model if nothing is selected.
std::vector<const EditCommand*> editsFor(const Model& model, const SelectedItems& picked) {
    using Subject = EditCommand::Subject;
    std::vector<const EditCommand*> usable;
    for (const EditCommand& command : editCommands())
        if (command.subject == (picked.value || !picked.group.empty() ? Subject::Selection : Subject::Model) &&
            command.isUsable(model, picked))
            usable.push_back(&command);
    return usable;
}

void addCommands(Page& page, const Model& model, const SelectedItems& picked) {
    QStringList links;
    if (!editsFor(model, picked).empty())
        links.append(Page::link("edit", 0, "Edit ▾"));
    if (picked.node)
        links.append(Page::link("why", 0, "Why not here?"));
    if (!links.empty())
        page.wideRow(links.join(" &nbsp;·&nbsp; "));
}

/// The links in the pages have the schemes that Properties::follow handles. `values` may be null.
QString nodePage(const Model& model, NodeId id, const Values* values) {
    const Node& node = model[id];
    Page page(model, node.op);
    if (!node.name.empty())
        page.row("name", Page::text(node.name));
    if (!node.domain.empty())
        page.row("domain", Page::text(node.domain));
    if (node.origin)
        page.row("fused by", Page::text(node.origin->fusion));
    if (const GraphId function = model.calledBy(node))
        page.row("function", Page::link("graph", function.index, "step in"));
    addCommands(page, model, {.node = id, .group = {id}});
    addRun(page, values, node.output(0));
    page.section("Attributes");
    for (const Attribute& attribute : node.attributes) {
        const auto* bodies = std::get_if<std::vector<GraphId>>(&attribute.value);
        page.row(attribute.name, bodies && !bodies->empty() ? Page::link("graph", bodies->front().index, "step in")
                                                            : Page::text(readableValueOf(attribute)));
    }
    page.section("Inputs");
    for (const auto [index, input] : std::views::enumerate(node.inputs))
        page.row(inputName(model, node, index), input ? page.link(input) : "omitted");
    page.section("Outputs");
    for (const auto [index, output] : std::views::enumerate(node.outputs))
        page.row(outputName(node, index), output ? page.link(output) : "omitted");
    page.section("Notes");
    for (const auto& [name, text] : notesOf(node))
        page.wideRow("<span class='faint'>" + Page::text(name) + "</span><br>" + Page::text(text));
    page.section("Documentation");
    if (const std::string documentation = documentationOf(node); !documentation.empty())
        page.wideRow(rendered(qt(documentation)));
    return page.html();
}

/// With `statistics`, this reads the whole tensor, which may be slow.
QString valuePage(const Model& model, ValueId id, const Values* values, bool statistics, const Progress& progress) {
    const Value& value = model[id];
    Page page(model, value.name);
    constexpr std::array kinds{"result", "input", "initializer", "defined nowhere"};
    page.row("kind", QString(kinds.at(static_cast<std::size_t>(value.kind))) +
                         (value.outputCount > 0 ? ", and an output" : ""));
    page.row("type", Page::text(value.facts.text()));
    if (value.graph != Model::mainGraph)
        page.row("graph", Page::link("graph", value.graph.index, model.label(value.graph)));
    if (value.producer)
        page.row("from", page.link(value.producer));
    addCommands(page, model, {.value = id});
    addRun(page, values, id);
    page.section(value.kind == Value::Kind::Input ? "Default" : "Data");
    if (const TensorPtr tensor = tensorOf(value))
        addTensor(page, id, *tensor, statistics, progress);
    else if (value.facts.elements)
        page.row("values", Page::text(joined(*value.facts.elements, ", ", &Dim::text)));
    page.section("Read by");
    for (const Use use : model.usesOf(id))
        page.row(model[use.node].op, page.link(use.node));
    return page.html();
}

QString groupPage(const Model& model, const std::set<NodeId>& nodes) {
    Page page(model, counted(nodes.size(), "node"));
    std::map<std::string_view, std::size_t> counts;
    for (const NodeId node : nodes)
        ++counts[model[node].op];
    addCommands(page, model, {.group = nodes});
    page.section("Operators");
    for (const auto& [op, count] : counts)
        page.row(std::to_string(count), Page::text(op));
    return page.html();
}

QString modelPage(const Model& model, const Model& original, const std::vector<Problem>& problems,
                  const Folding& folding) {
    Page page(model, model.source().path.filename().string());
    page.section("Problems");
    for (const Problem& problem : problems)
        page.wideRow((model.has(problem.node) ? page.link(problem.node) + "<br>" : "") + Page::text(problem.text));
    page.section(problems.empty() ? "" : "Model");
    for (const auto& [name, value] : propertiesOf(model))
        page.row(name, Page::text(value));
    const Parameters parameters = Parameters::of(model);
    page.row("parameters", grouped(parameters.count) + " in " + qt(byteSize(parameters.bytes)));
    if (const std::size_t traces = edits::nodesWithTraces(model); traces > 0)
        page.row("stack traces", "<span class='doubt'>in " + qt(counted(traces, "node")) +
                                     ", which may hold paths of the exporter's machine. Optimize drops them.</span>");
    addCommands(page, model, {});
    const Graph& graph = model[Model::mainGraph];
    for (const auto& [heading, values] : {std::pair{"Inputs", &graph.inputs}, {"Outputs", &graph.outputs}}) {
        page.section(heading);
        for (const Family& family : familiesOf(model, *values, folding))
            page.wideRow((family.title.empty() ? "" : Page::text(family.title) + ", such as ") +
                         page.link(family.values.front()));
    }

    std::map<std::string, std::pair<std::size_t, std::size_t>> counts;
    for (const auto& [op, count] : original.operatorCounts())
        counts[op].first = count;
    for (const auto& [op, count] : model.operatorCounts())
        counts[op].second = count;
    page.section("Operators");
    for (const auto& [op, count] : counts)
        page.row(count.first == count.second ? std::to_string(count.first)
                                             : formatted("{} → {}", count.first, count.second),
                 Page::text(op));
    return page.html();
}

} // namespace

Properties::Properties(Document& document, GraphView& graph, const ValuesView& lastRun)
    : Panel(document, graph), lastRun_(lastRun) {
    connect(&document.selection(), &Selection::changed, this, &Properties::refresh);
    connect(&document, &Document::problemsChecked, this, [this] {
        if (!document_.problems().empty())
            refresh();
    });
    connect(&lastRun, &ValuesView::valuesChanged, this, &Properties::refresh);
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

/// Shows the page at once, and again with statistics when the whole tensor has been read.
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
    else if (link.scheme() == "edit")
        offerEdits();
}

void Properties::offerEdits() {
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    for (const EditCommand* command : editsFor(document_.model(), document_.selection().items()))
        menu->addAction(command->text, this, [this, command] {
            if (const SelectedItems& picked = document_.selection().items();
                !document_.isBusy() && command->isUsable(document_.model(), picked))
                new EditDialog(document_, command->form(document_.model(), picked), window());
        });
    menu->popup(page_->viewport()->mapToGlobal(page_->cursorRect().bottomLeft()));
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
