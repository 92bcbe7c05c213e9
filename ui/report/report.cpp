#include "ui/report/report.h"

#include "core/base/safe_text.h"
#include "core/model/graph/source.h"
#include "ui/canvas/picture.h"
#include "ui/document/preview.h"
#include "ui/report/page.h"
#include "ui/report/summary.h"

#include <QRegularExpression>
#include <QResource>

#include <algorithm>

namespace fuselens::ui {
namespace {

/// All that one fusion did.
struct Chapter {
    std::string name;
    /// What it is, with the picture of its first match.
    QString introduction;
    QString rows;
    std::size_t applied = 0;
    std::size_t leftOut = 0;
};

QString preformatted(std::string_view text) {
    return "<pre>" + escaped(safeText(QString(qt(text)).remove('\r').replace('\t', "  ").toStdString())) + "</pre>";
}

QString introductionOf(const Model& model, const Match& match) {
    const Fusion& fusion = *match.key.fusion;
    const Change change = Change::of(model, match);
    // As an image, the picture is out of reach of all else in the page.
    const QByteArray picture = pictureOf(Preview::fitting(change, {460, 800}, {}).sheets, ".svg").toBase64();
    return "<p>" + Page::text(fusion.formula + " → " + fusion.becomes + ". " + fusion.caveat()) + "</p>" +
           (fusion.source.empty() ? "" : preformatted(fusion.text)) +
           "<figure><img alt='Before and after' src='data:image/svg+xml;base64," + picture + "'><figcaption>" +
           Page::text(formatted("Before and after at {}: {} removed, {} added.", model.label(match.patch.site),
                                counted(change.countOn(0), "node"), change.countOn(1))) +
           "</figcaption></figure>";
}

std::vector<Chapter> chaptersOf(const EditSession& session, const Progress& progress) {
    std::vector<Chapter> chapters;
    session.retrace(
        [&](const Model& model, const Match& match, const CheckResult& check) {
            auto chapter = std::ranges::find(chapters, match.key.fusion->name, &Chapter::name);
            if (chapter == chapters.end())
                chapter = chapters.insert(chapter, {match.key.fusion->name});
            const bool differs = check.answer == CheckResult::Answer::Differs;
            ++(differs ? chapter->leftOut : chapter->applied);
            if (!differs && chapter->applied == 1)
                chapter->introduction = introductionOf(model, match);
            chapter->rows += QString(check.answer == CheckResult::Answer::Same ? "<tr>" : "<tr class='doubt'>") +
                             "<td>" + Page::text(model.label(match.patch.site)) + "</td><td>" +
                             (differs ? "left out: " : "") + Page::text(check.text()) + "</td></tr>\n";
        },
        progress);
    return chapters;
}

QString htmlOf(const Chapter& chapter) {
    return "<h3>" + Page::text(chapter.name) + QString(": %1 applied").arg(chapter.applied) +
           (chapter.leftOut > 0 ? QString(", %1 left out").arg(chapter.leftOut) : "") + "</h3>" + chapter.introduction +
           "<details><summary>The check of each</summary><table>" + chapter.rows + "</table></details>\n";
}

} // namespace

QString commandLine(const std::vector<std::string>& arguments) {
    static const QRegularExpression harmless(R"(\A[\w@%+=:,./-]+\z)");
    QStringList words{"fuselens"};
    for (const std::string& argument : arguments) {
        QString word = qt(argument);
        words.append(harmless.match(word).hasMatch() ? word : "'" + word.replace("'", R"('\'')") + "'");
    }
    return words.join(' ');
}

void writeReport(const EditSession& session, const std::vector<const Fusion*>& fusions, const LastAction& lastAction,
                 const std::vector<std::string>& command, const std::filesystem::path& path, const Progress& progress) {
    std::vector<const Fusion*> own = session.registry().fusions();
    std::erase_if(
        own, [&](const Fusion* fusion) { return fusion->source.empty() && !std::ranges::contains(fusions, fusion); });
    const Summary summary(session, Survey(session.revision(), own, nullptr, progress), lastAction);
    const QString title = Page::text(session.original().source().path.filename().string());
    QString html = "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>"
                   "<meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; img-src data:; style-src "
                   "'unsafe-inline'\">"
                   "<meta name='viewport' content='width=device-width'><title>" +
                   title + "</title><style>" + QResource(":/report.css").uncompressedData() +
                   "</style></head><body>\n<h1>" + title + "</h1><p class='headline'>" +
                   summary.headline.toHtmlEscaped() + "</p><div class='summary'>";
    for (QString page : summary.pages) // its links lead into the window
        html += "<section>" + page.replace(QRegularExpression("<a href='place:\\d+'>([^<]*)</a>"), "<b>\\1</b>") +
                "</section>\n";
    html += "</div><h2>What was applied</h2>\n";
    for (const Chapter& chapter : chaptersOf(session, progress))
        html += htmlOf(chapter);
    html += "<h2>To repeat it</h2>" + preformatted(commandLine(command).toStdString()) +
            "<details><summary>The same as recipe.json</summary>" + preformatted(session.recipe().text()) +
            "</details><footer>Made by Fuselens " FUSELENS_VERSION "</footer></body></html>\n";
    namingTheFile("write", path, [&] {
        OutputFile file(path);
        file.write(html.toStdString());
        file.commit();
    });
}

} // namespace fuselens::ui
