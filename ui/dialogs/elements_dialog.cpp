#include "ui/dialogs/elements_dialog.h"

#include "core/model/graph/dim.h"
#include "core/model/graph/elements.h"
#include "ui/canvas/text.h"
#include "ui/dialogs/dialogs.h"

#include <QAbstractTableModel>
#include <QDialog>
#include <QHBoxLayout>
#include <QLabel>
#include <QSpinBox>
#include <QTabWidget>
#include <QTableView>

#include <algorithm>
#include <cmath>

namespace fuselens::ui {
namespace {

double elementAt(const Tensor& tensor, std::int64_t index) {
    return numbersOf(tensor, index - index % 8, 8).at(index % 8);
}

/// The axes that the dialog shows. Those of size 1 are left out while more than two remain, so 64×64×1×1 is a matrix.
std::vector<std::size_t> shownAxes(const Integers& dims) {
    std::vector<std::size_t> axes(std::from_range, std::views::iota(0UZ, dims.size()));
    for (std::size_t axis = dims.size(); axis-- > 0 && axes.size() > 2;)
        if (dims[axis] == 1)
            std::erase(axes, axis);
    return axes;
}

/// A table of the last two axes of a tensor that is read with the shape `dims`, at one index of the axes before them.
class MatrixTable : public QAbstractTableModel {
public:
    MatrixTable(TensorPtr tensor, Integers dims, QObject* parent)
        : QAbstractTableModel(parent), tensor_(std::move(tensor)), dims_(std::move(dims)) {}

    int rowCount(const QModelIndex& /*parent*/) const override { return sizeFromEnd(dims_.size() > 1 ? 2 : 1); }
    int columnCount(const QModelIndex& /*parent*/) const override { return dims_.size() > 1 ? sizeFromEnd(1) : 1; }
    QVariant headerData(int section, Qt::Orientation /*orientation*/, int role) const override {
        return role == Qt::DisplayRole ? section : QVariant();
    }
    QVariant data(const QModelIndex& index, int role) const override {
        if (role != Qt::DisplayRole)
            return {};
        return QString::number(
            elementAt(*tensor_, (matrix_ * rowCount({}) + index.row()) * columnCount({}) + index.column()), 'g',
            isFloating(tensor_->type) ? 7 : 16);
    }

    void show(std::int64_t matrix) {
        beginResetModel();
        matrix_ = matrix;
        endResetModel();
    }

private:
    int sizeFromEnd(int back) const {
        return dims_.empty() ? 1 : static_cast<int>(std::min<std::int64_t>(dims_.end()[-back], INT_MAX));
    }

    TensorPtr tensor_;
    Integers dims_;
    std::int64_t matrix_ = 0;
};

/// Draws the lowest element black, the highest white, and NaN and infinity magenta. Three channels, first or last, are
/// RGB. A large image is subsampled. Of a batch, this is the image that holds the given `element`. The result is
/// null if the tensor does not form an image.
QImage imageOf(const Tensor& tensor, const Integers& dims, std::int64_t element) {
    const bool isLast = dims.size() > 2 && (dims.back() == 3 || dims.back() == 1);
    const bool isFirst = !isLast && dims.size() > 2 && dims.end()[-3] == 3;
    if (dims.size() < 2 || tensor.count() == 0)
        return {};
    const std::int64_t height = dims.end()[isLast ? -3 : -2];
    const std::int64_t width = dims.end()[isLast ? -2 : -1];
    const std::int64_t channels = isFirst || (isLast && dims.back() == 3) ? 3 : 1;
    const std::int64_t first = element - element % (height * width * channels);
    const std::int64_t step = std::max(height, width) / 320 + 1;
    if (std::min(height, width) < 2 * step)
        return {};
    QImage image(static_cast<int>(width / step), static_cast<int>(height / step), QImage::Format_RGB888);
    std::vector<double> numbers;
    for (const auto [y, x, channel] : std::views::cartesian_product(
             std::views::iota(0, image.height()), std::views::iota(0, image.width()), std::views::iota(0Z, channels))) {
        const std::int64_t pixel = (y * width + x) * step;
        numbers.push_back(
            elementAt(tensor, first + (isLast ? pixel * channels + channel : channel * height * width + pixel)));
    }
    const Statistics range = Statistics::of(*Tensor::of(ElementType::Float64, {std::ssize(numbers)}, numbers));
    for (const auto [index, colour] : std::views::enumerate(numbers | std::views::chunk(channels))) {
        const auto level = [&](double number) {
            return range.highest > range.lowest
                       ? static_cast<int>(255 * ((number - range.lowest) / (range.highest - range.lowest)))
                       : 0;
        };
        const bool isFinite = std::ranges::all_of(colour, [](double number) { return std::isfinite(number); });
        image.setPixel(static_cast<int>(index % image.width()), static_cast<int>(index / image.width()),
                       isFinite ? qRgb(level(colour.front()), level(colour[channels / 2]), level(colour.back()))
                                : qRgb(255, 0, 255));
    }
    return image;
}

} // namespace

void showElements(QWidget* parent, const QString& name, const TensorPtr& tensor) {
    auto* dialog = new QDialog(parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(name +
                           qt(formatted(": {} {}", nameOf(tensor->type), shapeText({std::from_range, tensor->dims}))));
    const std::vector<std::size_t> shown = shownAxes(tensor->dims);
    const Integers squeezed(std::from_range,
                            shown | std::views::transform([&](std::size_t axis) { return tensor->dims[axis]; }));
    auto* slice = new MatrixTable(tensor, squeezed, dialog);
    auto* table = new QTableView;
    table->setAccessibleName("Elements");
    if (tensor->count() > 0)
        table->setModel(slice);
    auto* picture = new QLabel;
    picture->setObjectName("image");
    picture->setAlignment(Qt::AlignCenter);
    auto* tabs = new QTabWidget;
    tabs->addTab(table, "Table");
    tabs->addTab(picture, "Image");
    auto* axes = new QHBoxLayout;
    std::vector<QSpinBox*> boxes;
    for (std::size_t index = 0; index + 2 < shown.size() && tensor->count() > 0; ++index) {
        const std::size_t axis = shown[index];
        QSpinBox* box = boxes.emplace_back(new QSpinBox);
        box->setPrefix(QString("axis %1: ").arg(axis));
        box->setAccessibleName(QString("axis %1").arg(axis));
        box->setRange(0, static_cast<int>(std::min<std::int64_t>(tensor->dims[axis] - 1, INT_MAX)));
        axes->addWidget(box);
    }
    axes->addStretch();
    if (tensor->dims.size() > 2)
        axes->addWidget(new QLabel(QString("rows: axis %1, columns: axis %2").arg(shown.end()[-2]).arg(shown.back())));
    const auto follow = [=] {
        std::int64_t matrix = 0;
        for (const auto [box, size] : std::views::zip(boxes, squeezed))
            matrix = matrix * size + box->value();
        slice->show(matrix);
        // The axes of size 1 tell a batch of three grey images from one in colour, so they are tried first.
        const std::int64_t element = matrix * slice->rowCount({}) * slice->columnCount({});
        QImage image = imageOf(*tensor, tensor->dims, element);
        if (image.isNull())
            image = imageOf(*tensor, squeezed, element);
        tabs->setTabVisible(1, !image.isNull());
        picture->setPixmap(image.isNull() ? QPixmap()
                                          : QPixmap::fromImage(image).scaled(640, 440, Qt::KeepAspectRatio));
    };
    follow();
    for (const QSpinBox* box : boxes)
        QObject::connect(box, &QSpinBox::valueChanged, dialog, follow);
    auto* column = new QVBoxLayout(dialog);
    column->addLayout(axes);
    column->addWidget(tabs);
    resizeWithinScreen(*dialog, {760, 560});
    dialog->show();
}

} // namespace fuselens::ui
