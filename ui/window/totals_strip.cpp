#include "ui/window/totals_strip.h"

#include "core/run/measures/latency.h"
#include "ui/canvas/text.h"
#include "ui/canvas/theme.h"

#include <QAction>
#include <QEvent>
#include <QHBoxLayout>
#include <QLabel>
#include <QPushButton>

namespace fuselens::ui {
namespace {

struct StripCell {
    std::string text = "…";
    /// The tooltip.
    std::string details;
    /// Invalid for the usual colour of text.
    QColor colour;
};

/// The cell for a figure that may be missing or still to come.
template <typename Figure>
StripCell cellFor(const Totals::Pending<Figure>& figure, const char* missing, const auto& describe) {
    if (!figure)
        return {};
    return figure->has_value() ? describe(**figure) : StripCell{missing, figure->error(), theme::doubt};
}

/// "491 → 88", or one figure if both read the same. Until the second is known, it is the first alone.
StripCell changeOfFile(const Totals::Figures& figures, const std::function<std::string(const Totals::File&)>& textOf) {
    return cellFor(figures.before, "unknown", [&](const Totals::File& opened) {
        const std::string before = textOf(opened);
        if (!figures.revision)
            return StripCell{before};
        StripCell after = cellFor(figures.after, "unknown", [&](const auto& now) { return StripCell{textOf(now)}; });
        after.text = after.text == before ? before : before + " → " + after.text;
        return after;
    });
}

StripCell subjectCell(const Totals::Figures& figures, const Target& /*target*/) {
    if (figures.subject == Totals::Subject::Forecast)
        return {"Apply all would give",
                "A forecast. Nothing is applied yet, so Export writes the model as it was opened.", theme::selection};
    return {figures.subject == Totals::Subject::Changed ? "As opened → now" : "As opened"};
}

StripCell nodesCell(const Totals::Figures& figures, const Target& /*target*/) {
    return changeOfFile(figures, [](const Totals::File& file) { return std::to_string(file.nodes); });
}

StripCell sizeCell(const Totals::Figures& figures, const Target& /*target*/) {
    return changeOfFile(figures, [](const Totals::File& file) { return byteSize(file.bytes); });
}

StripCell latencyCell(const Totals::Figures& figures, const Target& /*target*/) {
    return cellFor(figures.timing, "not measured", [](const Totals::Timing& timing) {
        const std::string after = durationText(timing.after);
        if (!timing.hasChanged)
            return StripCell{after + (timing.before ? ", no clear change" : ""), timing.details};
        const double change = timing.after / *timing.before - 1;
        return StripCell{formatted("{} → {} ({:+.0f}%)", durationText(*timing.before), after, 100 * change),
                         timing.details, change < 0 ? theme::added : theme::removed};
    });
}

StripCell errorCell(const Totals::Figures& figures, const Target& /*target*/) {
    return cellFor(figures.check, "not checked", [&](const CheckResult& check) {
        if (figures.subject == Totals::Subject::Unchanged)
            return StripCell{"none: no change"};
        const Baseline& baseline = figures.revision->baseline;
        const bool isOfEdited = baseline.exact ? !baseline.exact->isAsOpened : baseline.model.has_value();
        StripCell cell{
            "not checked",
            formatted("Against {}: {}\n{}", figures.revision->referenceName(), check.text(), check.figures()),
            theme::doubt};
        if (check.answer == CheckResult::Answer::Same) {
            cell.text = isOfEdited ? "same as after the edit" : "✓ same results";
            cell.colour = isOfEdited ? theme::doubt : theme::added;
        } else if (check.answer == CheckResult::Answer::Differs) {
            const bool isExpected = baseline.exact && check.cosine;
            cell.text = isExpected ? "cosine " + cosineText(*check.cosine) : "✕ results differ";
            cell.colour = isExpected ? theme::doubt : theme::removed;
        }
        return cell;
    });
}

StripCell needsCell(const Totals::Figures& figures, const Target& target) {
    return cellFor(figures.after, "unknown", [&](const Totals::File& file) {
        StripCell cell{formatted("opset {}", file.opset), file.needs.text(true)};
        if (!file.needs.release.empty() && (target.usesOnnxRuntime() || !file.needs.ownOperators.empty()))
            cell.text = formatted("ONNX Runtime {}, {}", file.needs.release, cell.text);
        return cell;
    });
}

} // namespace

TotalsStrip::TotalsStrip(Document& document, QAction* exportAction) : document_(document) {
    setObjectName("totals");
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(10, 2, 6, 1);
    const auto addCell = [&](const QString& title, int stretch, auto* cellOf) {
        auto* label = new QLabel;
        label->setAccessibleName("Total " + title.toLower());
        label->setTextFormat(Qt::RichText);
        // A figure that arrives must not move its neighbours.
        label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
        row->addWidget(label, stretch);
        updates_.emplace_back([=, this] {
            const StripCell cell = cellOf(document_.totals().figures(), document_.session().revision().targetEntry());
            const QColor colour = cell.colour.isValid() ? theme::current().legible(cell.colour) : theme::current().ink;
            label->setText(QString("<small style='color:%1'>%2</small><br><b style='color:%3'>%4</b>")
                               .arg(theme::current().faintInk.name(), title, colour.name(), escaped(cell.text)));
            label->setToolTip(cell.details.empty() ? QString() : tooltip(qt(safeText(cell.details))));
        });
    };
    addCell("Model", 17, subjectCell);
    addCell("Nodes", 13, nodesCell);
    addCell("Size", 17, sizeCell);
    addCell("Latency", 23, latencyCell);
    addCell("Error", 18, errorCell);
    addCell("Needs", 25, needsCell);

    auto* button = new QPushButton("Export…");
    button->setObjectName("primary");
    button->setFocusPolicy(Qt::TabFocus);
    button->setToolTip(exportAction->toolTip());
    row->addWidget(button);
    connect(button, &QPushButton::clicked, exportAction, &QAction::trigger);
    connect(exportAction, &QAction::enabledChanged, button, &QWidget::setEnabled);
    connect(&document.totals(), &Totals::changed, this, &TotalsStrip::refresh);
    refresh();
}

void TotalsStrip::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange)
        refresh();
    QFrame::changeEvent(event);
}

void TotalsStrip::refresh() {
    for (const auto& update : updates_)
        update();
}

} // namespace fuselens::ui
