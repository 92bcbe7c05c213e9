#include "ui/dialogs/doubts_form.h"

#include "ui/canvas/text.h"

#include <QComboBox>
#include <QLabel>
#include <QVBoxLayout>

#include <algorithm>

namespace fuselens::ui {

DoubtsForm::DoubtsForm(QWidget* parent) : QWidget(parent) {
    (new QVBoxLayout(this))->setContentsMargins(0, 8, 0, 0);
    hide();
}

void DoubtsForm::ask(const std::vector<SizeDoubt>& doubts) {
    constexpr std::size_t mostAsked = 100;
    const bool areNew = !std::ranges::equal(doubts, doubts_, {}, &SizeDoubt::finding, &SizeDoubt::finding);
    doubts_ = doubts;
    if (!areNew)
        return;
    qDeleteAll(findChildren<QWidget*>(Qt::FindDirectChildrenOnly));
    if (doubts.size() > 1) {
        layout()->addWidget(new QLabel("For each node that has no answer below"));
        addChoices("*", {{Meaning::Keep, "it stays"},
                         {Meaning::Follow, "it takes the new size"},
                         {Meaning::Scale, "it grows in proportion"}});
    }
    for (const SizeDoubt& doubt : doubts | std::views::take(mostAsked))
        addQuestion(doubt);
    setVisible(!doubts.empty());
}

void DoubtsForm::addQuestion(const SizeDoubt& doubt) {
    QString finding = escaped(doubt.finding);
    finding.front() = finding.front().toUpper();
    auto* label = new QLabel(finding + ". <a href='node'>Show</a>");
    label->setTextFormat(Qt::RichText);
    label->setWordWrap(true);
    label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    connect(label, &QLabel::linkActivated, this, [this, node = doubt.node] { emit pointedAt(node); });
    layout()->addWidget(label);
    addChoices(doubt.name, doubt.effects);
}

void DoubtsForm::addChoices(const std::string& name, const std::map<Meaning, std::string>& effects) {
    auto* box = new QComboBox;
    box->setAccessibleName(name == "*" ? "Answer for all" : "Answer for " + plain(name));
    box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    box->addItem("(no answer)", "");
    for (const auto& [meaning, effect] : effects) {
        const QString word = qt(meaningNames.at(static_cast<std::size_t>(meaning)));
        box->addItem(word + ": " + plain(effect), word);
    }
    if (answers_.contains(name))
        box->setCurrentIndex(box->findData(qt(answers_.at(name))));
    connect(box, &QComboBox::currentIndexChanged, this, [=, this](int index) {
        if (index == 0)
            answers_.erase(name);
        else
            answers_[name] = box->currentData().toString().toStdString();
        emit answered();
    });
    layout()->addWidget(box);
}

} // namespace fuselens::ui
