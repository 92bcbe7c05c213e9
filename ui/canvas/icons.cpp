#include "ui/canvas/icons.h"

#include "ui/canvas/theme.h"

#include <QIconEngine>
#include <QPainter>
#include <QResource>
#include <QSvgRenderer>

namespace fuselens::ui {
namespace {

class LineIcon : public QIconEngine {
public:
    explicit LineIcon(QByteArray svg) : svg_(std::move(svg)) {}

    QIconEngine* clone() const override { return new LineIcon(svg_); }

    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State /*state*/) override {
        const theme::Palette& colours = theme::current();
        const QColor ink = colours.tint(colours.ink, mode == QIcon::Disabled ? 0.35F : 0.9F);
        QSvgRenderer(QByteArray(svg_).replace("currentColor", ink.name().toLatin1())).render(painter, rect);
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
        QPixmap picture(size);
        picture.fill(Qt::transparent);
        QPainter painter(&picture);
        paint(&painter, picture.rect(), mode, state);
        return picture;
    }

private:
    QByteArray svg_;
};

} // namespace

QIcon iconNamed(const QString& name) {
    return QIcon(new LineIcon(QResource(":/icons/" + name + ".svg").uncompressedData()));
}

} // namespace fuselens::ui
