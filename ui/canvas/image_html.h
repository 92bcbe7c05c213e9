// Puts an image into rich text.
#pragma once

#include <QBuffer>
#include <QImage>

namespace fuselens::ui {

/// An <img> element that holds the image itself, and shows it at `size`.
inline QString imageHtml(const QImage& image, QSize size) {
    QBuffer png;
    image.save(&png, "PNG");
    return QString("<img width=%1 height=%2 src='data:image/png;base64,%3'>")
        .arg(size.width())
        .arg(size.height())
        .arg(png.data().toBase64());
}

} // namespace fuselens::ui
