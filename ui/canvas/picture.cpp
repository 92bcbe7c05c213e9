#include "ui/canvas/picture.h"

#include "core/base/error.h"
#include "ui/canvas/painter.h"
#include "ui/canvas/theme.h"
#include "ui/text.h"

#include <QBuffer>
#include <QPdfWriter>
#include <QSvgGenerator>

namespace fuselens::ui {
namespace {

/// The longest sides that common viewers open.
constexpr double longestPng = 32000;
constexpr double longestPdf = 14400;
constexpr double mostPixels = 60e6;

QByteArray encode(const Scene& scene, const QString& suffix) {
    const QRectF area = grown(scene.bounds, 24);
    const double longest = std::max(area.width(), area.height());
    const auto paintOn = [&](QPaintDevice& device, double scale, double detail) {
        QPainter painter(&device);
        painter.scale(scale, scale);
        painter.translate(-area.topLeft());
        painter.fillRect(area, theme::paper);
        paintScene(painter, scene, area, detail);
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
        image.fill(theme::paper);
        paintOn(image, scale, scale);
        image.save(&buffer, "PNG");
    } else {
        throw Error("a picture's name must end in .svg, .png or .pdf");
    }
    return buffer.data();
}

} // namespace

void writePicture(const Scene& scene, const std::filesystem::path& path) {
    try {
        const QByteArray bytes = encode(scene, qt(path.extension().string()).toLower());
        OutputFile file(path);
        file.write({bytes.begin(), bytes.end()});
        file.commit();
    } catch (const Error& error) {
        throw Error("Cannot write {}: {}", printable(path.string(), 1000), error.what());
    }
}

} // namespace fuselens::ui
