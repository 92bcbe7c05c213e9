#pragma once

#include <QFontMetricsF>
#include <QHash>

namespace fuselens::ui {

/// Measures each text once.
class Ruler {
public:
    explicit Ruler(const QFont& font) : metrics_(font) {}

    double widthOf(const QString& text) {
        double& width = known_[text];
        if (width == 0)
            width = metrics_.horizontalAdvance(text);
        return width;
    }

private:
    QFontMetricsF metrics_;
    QHash<QString, double> known_;
};

/// Names differ most at their ends.
inline QString shortened(const QString& text, qsizetype limit = 34) {
    return text.size() <= limit ? text : "…" + text.last(limit - 1);
}

} // namespace fuselens::ui
