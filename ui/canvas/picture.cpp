#include "ui/canvas/picture.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "ui/canvas/painter.h"
#include "ui/canvas/text.h"

#include <QBuffer>
#include <QFontInfo>
#include <QImage>
#include <QPageSize>
#include <QPdfWriter>
#include <QSvgGenerator>

#include <cmath>

namespace fuselens::ui {
namespace {

/// The longest sides that common viewers open.
constexpr double longestPng = 32000;
constexpr double longestPdf = 14400;
constexpr double mostPixels = 60e6;

} // namespace

QByteArray pictureOf(std::span<const Sheet> sheets, const QString& suffix) {
    const auto areaOf = [](const Sheet& sheet) { return grown(sheet.scene.bounds(), 40); };
    QRectF area;
    for (const Sheet& sheet : sheets)
        area |= QRectF(area.topRight(), areaOf(sheet).size());
    const double longest = std::max(area.width(), area.height());
    const auto paintOn = [&](QPaintDevice& device, double scale, double detail) {
        QPainter painter(&device);
        painter.scale(scale, scale);
        painter.fillRect(area, theme::light.paper);
        for (const Sheet& sheet : sheets) {
            painter.translate(-areaOf(sheet).topLeft());
            paintScene(painter, sheet.scene, areaOf(sheet), {theme::light, sheet.marks, {}, detail});
            painter.translate(areaOf(sheet).topRight());
        }
    };
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    if (suffix == ".svg") {
        QSvgGenerator svg;
        svg.setOutputDevice(&buffer);
        svg.setTitle("ONNX graph");
        svg.setDescription("Drawn by Fuselens");
        svg.setResolution(96);
        svg.setSize(area.size().toSize());
        svg.setViewBox(QRectF({}, area.size()));
        paintOn(svg, 1, 1);
        // A browser does not know Qt's name for the usual font.
        buffer.buffer().replace("font-family=\"" + theme::rowFont().family().toUtf8() + '"',
                                "font-family=\"" + QFontInfo(theme::rowFont()).family().toHtmlEscaped().toUtf8() +
                                    ", sans-serif\"");
        buffer.buffer() = QByteArray::fromStdString(safeText(buffer.data().toStdString()));
    } else if (suffix == ".pdf") {
        const double scale = std::min(1.0, longestPdf / longest);
        QPdfWriter pdf(&buffer);
        pdf.setResolution(72);
        pdf.setPageSize(
            QPageSize((area.size() * scale).expandedTo({3, 3}), QPageSize::Point, {}, QPageSize::ExactMatch));
        pdf.setPageMargins({});
        paintOn(pdf, scale, 1);
    } else if (suffix == ".png") {
        const double scale =
            std::min({2.0, longestPng / longest, std::sqrt(mostPixels / area.width() / area.height())});
        QImage image((area.size() * scale).toSize().expandedTo({1, 1}), QImage::Format_RGB32);
        image.fill(theme::light.paper);
        paintOn(image, scale, scale);
        image.save(&buffer, "PNG");
    } else {
        throw Error("a picture's name must end in .svg, .png or .pdf");
    }
    return buffer.data();
}

void writePicture(std::span<const Sheet> sheets, const std::filesystem::path& path) {
    const QByteArray bytes =
        withFileInErrors("write", path, [&] { return pictureOf(sheets, qt(path.extension().string()).toLower()); });
    writeWhole(path, {bytes.begin(), bytes.end()});
}

} // namespace fuselens::ui
