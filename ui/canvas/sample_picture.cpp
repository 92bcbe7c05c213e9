#include "ui/canvas/sample_picture.h"

#include "ui/canvas/image_html.h"
#include "ui/canvas/theme.h"

#include <QImage>
#include <QPainter>

#include <algorithm>
#include <cmath>

namespace fuselens::ui {
namespace {

/// Pictures are made at twice their size, so that they are sharp on a dense screen.
constexpr int sampleDensity = 2;

QImage imageOfPixels(const Tensor& picture) {
    const std::string planes = picture.bytes();
    QImage image(static_cast<int>(picture.dims[2]), static_cast<int>(picture.dims[1]), QImage::Format_RGB32);
    const std::size_t area = picture.dims[1] * picture.dims[2];
    const std::size_t step = picture.dims[0] == 1 ? 0 : area;
    for (std::size_t index = 0; QRgb& pixel : std::span(reinterpret_cast<QRgb*>(image.bits()), area)) {
        pixel = qRgb(planes[index], planes[index + step], planes[index + 2 * step]);
        ++index;
    }
    return image;
}

QImage imageOfWave(const Tensor& sound, QSize size) {
    const std::vector<double> wave = sound.numbers();
    std::vector<double> peaks(size.width());
    for (const auto [index, value] : std::views::enumerate(wave)) {
        double& peak = peaks[index * peaks.size() / wave.size()];
        peak = std::max(peak, std::abs(value));
    }
    const double highest = std::max(std::ranges::max(peaks), 1e-9);
    QImage image(size, QImage::Format_ARGB32_Premultiplied);
    image.fill(Qt::transparent);
    QPainter painter(&image);
    for (const auto [x, peak] : std::views::enumerate(peaks)) {
        const double height = std::max(size.height() * peak / highest, 1.0);
        painter.fillRect(QRectF(static_cast<double>(x), (size.height() - height) / 2, 1, height), theme::selection);
    }
    return image;
}

} // namespace

QImage sampleImage(const SampleOrigin& origin, int height) {
    const QSize room = sampleDensity * QSize(height * 3 / 2, height);
    if (origin.picture)
        return imageOfPixels(*origin.picture).scaled(room, Qt::KeepAspectRatio, Qt::SmoothTransformation);
    return origin.sound ? imageOfWave(*origin.sound, room) : QImage();
}

QString samplePicture(const SampleOrigin& origin, int height) {
    const QImage image = sampleImage(origin, height);
    return image.isNull() ? "" : imageHtml(image, {image.width() / sampleDensity, image.height() / sampleDensity});
}

} // namespace fuselens::ui
