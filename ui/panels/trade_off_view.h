// The plot of an optimization as a widget. The pointer looks at a candidate, and a click or an arrow key selects one.
#pragma once

#include "core/optimize/optimization.h"

#include <QWidget>

namespace fuselens::ui {

class TradeOffView : public QWidget {
    Q_OBJECT

public:
    TradeOffView();

    /// Null empties the plot. Until the user selects a candidate, the selection follows the chosen one.
    void plot(std::shared_ptr<const Optimization> found);
    /// These two need an optimization. The shown candidate is the one under the pointer, or else the selected one.
    std::size_t selected() const { return selected_.value_or(found_->chosen.value_or(found_->exact)); }
    std::size_t shown() const { return pointed_.value_or(selected()); }
    QPoint placeOf(std::size_t candidate) const;

signals:
    /// The shown or the selected candidate is another one.
    void changed();

protected:
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void pointAt(std::optional<std::size_t> candidate);
    void select(std::size_t candidate);

    std::shared_ptr<const Optimization> found_;
    std::optional<std::size_t> selected_;
    std::optional<std::size_t> pointed_;
};

} // namespace fuselens::ui
