#include "ui/panels/match_bar.h"

#include "core/picture/outline/wording.h"
#include "core/session/survey/survey.h"
#include "ui/canvas/text.h"
#include "ui/dialogs/panes.h"

#include <QBoxLayout>
#include <QInputDialog>
#include <QMenu>

#include <utility>

namespace fuselens::ui {
namespace {

QLabel* paragraph(const char* name) {
    QLabel* label = wrappingLabel(name, Qt::RichText);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label->setMinimumWidth(1); // a long name must not widen the panel
    return label;
}

QString coloured(const QColor& colour, const QString& html) {
    return QString("<span style='color:%1'>%2</span>").arg(theme::current().legible(colour).name(), html);
}

QString titleOf(const Snapshot& snapshot, const Finding& finding, std::size_t chosen) {
    const FindingTree::Row row = snapshot.tree.rowOf(finding);
    constexpr std::array kinds{"match", "blocked match", "near miss", "left alone", "alternative", "slower match"};
    const QString place = QString("%1 %2 of %3")
                              .arg(kinds.at(static_cast<std::size_t>(finding.kind)))
                              .arg(row.placeInParent + 1)
                              .arg(snapshot.tree.branch(row.parent).findings.size());
    return coloured(theme::colourOf(*finding.key.fusion, snapshot.survey),
                    "<b>" + escaped(finding.key.fusion->name) + "</b>") +
           " · " + escaped(printable(snapshot.placeOf(finding), 70)) + " · " + place +
           (chosen > 1 ? QString(" · %1 chosen").arg(chosen) : "");
}

QString sentence(const std::string& text) {
    const QString body = qt(text);
    return (body.left(1).toUpper() + body.mid(1)).toHtmlEscaped() + ".";
}

/// Lists what the pattern's names are bound to, as in "x = dense/Add, epsilon = 1e-12". Each value is a link.
QString bindingsOf(const Change& change) {
    constexpr std::size_t most = 6;
    const auto textOf = [&](const Change::Binding& binding) {
        const Value& value = change.sides[0].model[binding.value];
        const std::string text =
            value.facts.number() ? formatted("{:.5g}", *value.facts.number()) : printable(shortName(value.name), 40);
        return QString("<i>%1</i>&nbsp;=&nbsp;<a href='%2' style='text-decoration:none'>%3</a>")
            .arg(escaped(binding.name), QString::number(binding.value.index), escaped(text));
    };
    return (change.bindings | std::views::take(most) | std::views::transform(textOf) | std::ranges::to<QStringList>())
        .join(", &nbsp;");
}

} // namespace

MatchBar::MatchBar(Document& document)
    : document_(document), title_(paragraph("title")), explanation_(paragraph("explanation")),
      details_(paragraph("details")), check_(paragraph("proof")) {
    arrange();
    hide();
    connect(apply_, &QPushButton::clicked, this,
            [this] { document_.editor().apply(document_.selection().applicable()); });
    connect(never_, &QPushButton::clicked, this,
            [this] { document_.editor().toggleExclusion(*document_.selection().match()); });
    for (const int index : {0, 1}) {
        connect(views_.at(index), &QPushButton::clicked, this, [=, this] { emit comparingChosen(index == 1); });
        connect(steps_.at(index), &QPushButton::clicked, this,
                [=, this] { document_.navigation().goToNext(2 * index - 1); });
    }
    connect(details_, &QLabel::linkHovered, this, [this](const QString& link) {
        emit hovered(link.isEmpty() || link.startsWith('#') ? ValueId() : ValueId{link.toUInt()});
    });
    connect(details_, &QLabel::linkActivated, this, &MatchBar::followLink);
    connect(&document.times(), &MatchTimes::changed, this, &MatchBar::showTime);
    connect(&document.selection(), &Selection::changed, this, &MatchBar::refresh);
    connect(&document.checks(), &MatchChecks::changed, this, &MatchBar::showCheck);
    connect(&worker_, &Worker::failed, &document, &Document::failed);
    connect(&document, &Document::busyChanged, this, [this] {
        for (QWidget* control : std::initializer_list<QWidget*>{apply_, never_, remedies_})
            control->setDisabled(document_.isBusy());
    });
}

void MatchBar::arrange() {
    apply_->setObjectName("primary");
    time_->setObjectName("matchTime");
    time_->setTextFormat(Qt::RichText);
    details_->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::LinksAccessibleByMouse);
    steps_[0]->setToolTip("The match before this one (P)");
    steps_[1]->setToolTip("The next match (N)");
    never_->setToolTip("Leave this match alone, also in Apply all. X does so and goes on.");
    apply_->setToolTip("A applies it and goes on.");
    (new QHBoxLayout(remedies_))->setContentsMargins({});

    auto* top = new QHBoxLayout;
    top->setSpacing(0);
    top->addWidget(title_, 1);
    rule_->setObjectName("view");
    rule_->setToolTip("Show the rule behind this (R)");
    connect(rule_, &QPushButton::clicked, this,
            [this] { emit document_.ruleRequested(document_.selection().fusionName()); });
    top->addWidget(rule_);
    top->addSpacing(8);
    for (QPushButton* view : views_) {
        view->setObjectName("view");
        view->setCheckable(true);
        view->setToolTip("B switches between the two");
        top->addWidget(view);
    }
    auto* bottom = new QHBoxLayout;
    bottom->addWidget(time_);
    bottom->addWidget(check_, 1);
    bottom->addStretch();
    for (QWidget* control : std::initializer_list<QWidget*>{remedies_, steps_[0], steps_[1], never_, apply_})
        bottom->addWidget(control);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(10, 6, 10, 6);
    column->setSpacing(3);
    column->addLayout(top);
    column->addWidget(explanation_);
    column->addWidget(details_);
    column->addLayout(bottom);
    // A focused button that gets hidden would pass the focus to the search box, which swallows one-key shortcuts.
    for (QWidget* button : findChildren<QPushButton*>())
        button->setFocusPolicy(Qt::TabFocus);
}

void MatchBar::setComparing(bool isComparing) {
    views_[0]->setChecked(!isComparing);
    views_[1]->setChecked(isComparing);
}

void MatchBar::refresh() {
    const Selection& selection = document_.selection();
    const Finding* chosen = finding();
    const NodeId node = selection.items().node;
    const Origin* origin = node && !chosen ? document_.model()[node].origin.get() : nullptr;
    const Subject subject{document_.snapshot(), chosen ? chosen->match : nullptr, origin ? node : NodeId(),
                          selection.applicable()};
    const bool isNew = std::exchange(subject_, subject) != subject;
    if (chosen) {
        const Fusion& fusion = *chosen->key.fusion;
        title_->setText(titleOf(*document_.snapshot(), *chosen, selection.items().findings.size()));
        explanation_->setText(chosen->canBeApplied() ? escaped(fusion.formula + "  →  " + fusion.becomes)
                                                     : sentence(chosen->reason));
    } else if (origin) {
        title_->setText("<b>" + escaped(origin->fusion) + "</b> · applied");
        explanation_->setText("Before and after shows what the node replaced.");
    }
    const std::size_t applicable = subject.applicable.size();
    apply_->setText(applicable > 1 ? QString("Apply %1 matches").arg(applicable) : "Apply");
    apply_->setVisible(applicable > 0);
    never_->setText(chosen && chosen->kind == Finding::Kind::Excepted ? "Allow again" : "Never here");
    never_->setVisible(selection.match());
    for (QWidget* part : std::initializer_list<QWidget*>{views_[0], views_[1], details_})
        part->setVisible(hasChange());
    rule_->setVisible(selection.hasRule());
    showCheck();
    showTime();
    showRemedies(chosen && chosen->kind != Finding::Kind::Excepted ? chosen->remedies : std::vector<Remedy>());
    setVisible(chosen || origin);

    if (isNew) {
        worker_.cancel();
        details_->setText("&nbsp;");
        emit changeFound(nullptr);
    }
    if (isNew && hasChange())
        findChange();
    else if (chosen && !chosen->match)
        findRemedies(*chosen);
}

void MatchBar::findRemedies(const Finding& miss) {
    worker_.start([this, miss, revision = document_.snapshot()->revision](const Progress& /*progress*/) {
        std::array findings{miss};
        addRemedies(revision, findings);
        return [this, remedies = findings.front().remedies] { showRemedies(remedies); };
    });
}

void MatchBar::findChange() {
    worker_.start([this, subject = subject_](const Progress& /*progress*/) {
        const Model& model = subject.snapshot->revision.model;
        const auto change = std::make_shared<Change>(subject.match ? Change::of(model, *subject.match)
                                                                   : Change::of(model, subject.fused));
        const Survey& survey = subject.snapshot->survey;
        std::vector<MatchKey> competitors;
        if (const Finding* chosen = subject.match ? survey.find(subject.match->key) : nullptr;
            chosen && chosen->rival.fusion)
            competitors.push_back(chosen->rival);
        else if (chosen)
            competitors.append_range(survey.alternativesTo(*chosen) | std::views::transform(&Finding::key));
        return [this, change, competitors, loss = ruledOutText(survey, subject.applicable)] {
            showChange(*change, qt(loss), competitors);
            emit changeFound(change);
        };
    });
}

void MatchBar::showChange(const Change& change, const QString& loss, const std::vector<MatchKey>& competitors) {
    constexpr std::size_t mostLinks = 3;
    competitors_ = competitors;
    QStringList lines{qt(formatted("{} → {}", counted(change.countOn(0), "node"), change.countOn(1)))};
    if (!change.bindings.empty())
        lines[0] += ", with " + bindingsOf(change);
    QStringList links;
    for (const MatchKey key : competitors | std::views::take(mostLinks))
        links.append(QString("<a href='#%1'>%2</a>").arg(QString::number(links.size()), escaped(key.fusion->name)));
    const bool isAlternative = finding() && finding()->rival.fusion && !links.empty();
    if (isAlternative)
        lines.append(coloured(theme::doubt, "Apply all takes " + links.front() + " here, which this would rule out."));
    else if (!links.empty())
        lines[0] += (links.size() > 1 ? " · Alternatives: " : " · Alternative: ") + links.join(", ");
    if (finding() && finding()->kind == Finding::Kind::Slower)
        lines.append(coloured(theme::doubt, escaped("Apply all leaves this, since " + finding()->reason + ".")));
    else if (finding() && !finding()->key.fusion->avoids.empty())
        lines.append(escaped(finding()->key.fusion->benefitOn(subject_.snapshot->revision.targetEntry())));
    for (const QString& warning :
         {isAlternative ? QString() : loss, finding() ? qt(finding()->key.fusion->caveat()) : QString()})
        if (!warning.isEmpty())
            lines.append(coloured(theme::doubt, warning.toHtmlEscaped()));
    details_->setText(lines.join("<br>"));
}

void MatchBar::showCheck() {
    const Finding* chosen = finding();
    check_->setVisible(chosen && chosen->match);
    if (const CheckStyle style(chosen ? document_.checks().of(*chosen) : nullptr); chosen)
        check_->setText(QString("<span style='color:%1'>%2 %3</span>")
                            .arg(style.colour.name(), style.mark, style.text.toHtmlEscaped()));
}

void MatchBar::showTime() {
    const MatchTimes& times = document_.times();
    const Finding* chosen = finding();
    const MatchTime* time = chosen ? times.of(*chosen) : nullptr;
    time_->setVisible(time || (chosen && chosen->canBeApplied() && times.isEnabled()));
    time_->setToolTip(time ? tooltip(qt(time->text() + "\n" + times.conditions())) : QString());
    QString text = "timing…";
    if (time)
        text = time->timed > 0 ? escaped(time->text()) : "not timed";
    time_->setText(QString("<span style='color:%1'>%2</span> &nbsp;·")
                       .arg(TimeStyle(time ? *time : MatchTime()).colour.name(), text));
}

void MatchBar::followLink(const QString& link) {
    if (link.startsWith('#'))
        document_.navigation().goTo({{competitors_.at(link.sliced(1).toUInt())}});
    else
        document_.selection().set({.findings = document_.selection().items().findings, .value = {link.toUInt()}});
}

void MatchBar::showRemedies(const std::vector<Remedy>& remedies) {
    // The buttons are deleted later, since one of them may be handling its own click.
    for (QPushButton* old : remedies_->findChildren<QPushButton*>()) {
        old->hide();
        old->deleteLater();
    }

    remedies_->setVisible(!remedies.empty());
    // Many targets may run a blocked match, and the bar has room for three buttons.
    constexpr std::ptrdiff_t room = 3;
    QMenu* more = nullptr;
    for (const auto [index, offer] : std::views::enumerate(remedies)) {
        const auto take = [this, step = offer.step] { remedy(step); };
        if (index < room) {
            auto* button = new QPushButton(literal(offer.text()));
            button->setFocusPolicy(Qt::TabFocus);
            remedies_->layout()->addWidget(button);
            if (index < room - 1 || std::ssize(remedies) == room) {
                button->setToolTip(tooltip("On the command line: " + qt(offer.flag())));
                connect(button, &QPushButton::clicked, this, take);
                continue;
            }
            button->setText("More");
            button->setMenu(more = new QMenu(button));
        }
        more->addAction(literal(offer.text()), this, take);
    }
}

void MatchBar::remedy(const Step& step) {
    const auto* dimension = std::get_if<steps::FixDimension>(&step);
    if (!dimension) {
        document_.editor().perform(step);
        return;
    }
    auto* dialog = new QInputDialog(this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Fix a dimension");
    dialog->setLabelText(tooltip("The export will take only this size for " + plain(dimension->name) + ":"));
    dialog->setIntRange(1, INT_MAX);
    connect(dialog, &QInputDialog::intValueSelected, this,
            [this, name = dimension->name](int size) { document_.editor().perform(steps::FixDimension{name, size}); });
    dialog->open();
}

} // namespace fuselens::ui
