// Builds the pages of rich text that panels show, and displays them.
#pragma once

#include "core/model/graph/model.h"
#include "ui/canvas/text.h"

#include <QTextBrowser>

namespace fuselens::ui {

/// Builds a two-column table in sections. Any text from the model must go through `text`, which escapes it.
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

    /// A section shows at most 200 rows, and no heading if it has no rows.
    void row(std::string_view name, const QString& html) {
        add("<td class='name'>" + text(printable(name, 40)) + "</td><td width='99%'>" + html + "</td>");
    }
    void wideRow(const QString& html) { add("<td colspan=2>" + html + "</td>"); }

    QString html() const { return html_ + "</table>"; }

private:
    void add(const QString& cells) {
        constexpr int rowLimit = 200;
        if (rows_ == 0 && !heading_.isEmpty())
            html_ += "<tr><td colspan=2 class='heading'>" + heading_ + "</td></tr>";
        if (++rows_ <= rowLimit)
            html_ += "<tr>" + cells + "</tr>";
        else if (rows_ == rowLimit + 1)
            html_ += "<tr><td class='name'>and more</td></tr>";
    }

    const Model& model_;
    QString html_;
    QString heading_;
    int rows_ = 0;
};

/// Shows a Page in the colours of the theme. Links only emit `anchorClicked`.
class PageView : public QTextBrowser {
    Q_OBJECT

public:
    /// If `filled` is given, the view becomes its only child and fills it.
    explicit PageView(const QString& name, QWidget* filled = nullptr);

    void showPage(const QString& html);

protected:
    void changeEvent(QEvent* event) override;

private:
    QString html_;
};

} // namespace fuselens::ui
