// Puts an image into rich text.
#pragma once

#include <QBuffer>
#include <QImage>

namespace fuselens::ui {

inline QByteArray base64PngOf(const QImage& image) {
    QBuffer png;
    image.save(&png, "PNG");
    return png.data().toBase64();
}

/// An <img> element that holds the image itself, and shows it at `size`.
inline QString imageHtml(const QImage& image, QSize size) {
    return QString("<img width=%1 height=%2 src='data:image/png;base64,%3'>")
        .arg(size.width())
        .arg(size.height())
        .arg(base64PngOf(image));
}

} // namespace fuselens::ui
