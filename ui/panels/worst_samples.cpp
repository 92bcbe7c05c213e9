#include "ui/panels/worst_samples.h"

#include "ui/canvas/sample_picture.h"
#include "ui/panels/page_view.h"

namespace fuselens::ui {

QString worstSamplesHtml(const Quality& quality) {
    if (quality.worst.empty())
        return {};
    QString html = "<h3>" + Page::text(quality.worstTitle()) + "</h3><table cellspacing=3>";
    for (const WorstSample& sample : quality.worst) {
        const SampleOrigin& origin = sample.origin;
        html += "<tr><td>" + samplePicture(origin, 64) + "</td><td valign=middle>";
        if (!origin.text.empty())
            html += "<i>" + Page::text(printable(origin.text, 240)) + "</i><br>";
        html +=
            Page::text(sample.verdict()) + "<br><span class='faint'>" + Page::text(origin.name) + "</span></td></tr>";
    }
    return html + "</table>";
}

} // namespace fuselens::ui
