#include "ui/dialogs/sizes_form.h"

#include "core/model/transaction/assumptions.h"
#include "ui/canvas/text.h"

#include <QComboBox>
#include <QFormLayout>
#include <QLabel>
#include <QSpinBox>

#include <algorithm>

namespace fuselens::ui {

QWidget* formLabel(const QString& text) {
    constexpr int width = 220;
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(label->fontMetrics().elidedText(text, Qt::ElideMiddle, width));
    label->setToolTip(tooltip(text));
    label->setFixedWidth(width);
    return label;
}

SizesForm::SizesForm(const Model& model, const Sizes& chosen, const QString& automatic) {
    auto* form = new QFormLayout(this);
    form->setContentsMargins({});
    for (const std::string& name : openDimensions(model)) {
        auto* box = boxes_[name] = new QSpinBox;
        box->setAccessibleName(plain(name));
        box->setRange(-1, INT_MAX);
        box->setSpecialValueText(automatic);
        form->addRow(formLabel(plain(name)), box);
    }
    setSizes(chosen);

    const std::array cases{Sizes(), decoderSizes(model, 1, 128), decoderSizes(model, 1, 1024),
                           decoderSizes(model, 128, 0)};
    if (cases.back().empty())
        return;
    auto* choice = new QComboBox;
    choice->setAccessibleName("Sizes");
    choice->setPlaceholderText("As below");
    choice->addItems({"Automatic", "One token after 128", "One token after 1,024", "A prompt of 128 tokens"});
    form->insertRow(0, formLabel("Sizes"), choice);
    const auto follow = [=, this] {
        const auto* found = std::ranges::find(cases, sizes());
        choice->setCurrentIndex(found == cases.end() ? -1 : static_cast<int>(found - cases.begin()));
    };
    follow();
    for (const QSpinBox* box : boxes_ | std::views::values)
        connect(box, &QSpinBox::valueChanged, this, follow);
    connect(choice, &QComboBox::activated, this, [=, this](int index) { setSizes(cases.at(index)); });
}

Sizes SizesForm::sizes() const {
    Sizes sizes;
    for (const auto& [name, box] : boxes_)
        if (box->value() >= 0)
            sizes[name] = box->value();
    return sizes;
}

void SizesForm::setSizes(const Sizes& sizes) {
    for (const auto& [name, box] : boxes_)
        box->setValue(sizes.contains(name) ? static_cast<int>(sizes.at(name)) : -1);
}

} // namespace fuselens::ui
