#include "ui/panels/optimize_panel.h"

#include "core/optimize/evidence.h"
#include "core/optimize/optimizer.h"
#include "ui/dialogs/run_dialog.h"
#include "ui/panels/layer_heat.h"
#include "ui/panels/worst_samples.h"

#include <QComboBox>
#include <QHBoxLayout>

#include <utility>

namespace fuselens::ui {
namespace {

/// Marks the nodes that fusing replaces, or in a fused graph those that it has made.
Heat heatOfFusing(const Model& source, const Model& fused, const Model& shown) {
    std::set<NodeId> changed;
    for (const NodeId id : source.nodes())
        if (!fused.has(id) && shown.has(id))
            changed.insert(id);
    for (const NodeId id : fused.nodes())
        if (const NodeId node = source.has(id) ? NodeId() : counterpartOf(id, fused, shown))
            changed.insert(node);
    Heat heat{.label = [](double count) { return count > 1 ? QString("%1 fused").arg(count) : "fused"; },
              .strength = [](double /*count*/) { return 0.5; }};
    for (const NodeId id : changed)
        heat.nodes.emplace_back(id, 1);
    return heat;
}

QString pageOfCandidate(const Optimization& found, std::size_t index, bool isSearching) {
    const Candidate& candidate = found.candidates[index];
    Page page(candidate.model, headlineOf(found, candidate));
    const std::string verdict = verdictOn(found, index);
    const bool isDoubtful = !verdict.empty() && index != found.chosen;
    page.wideRow("<b>" + Page::text(candidate.name) + "</b> <span class='" + (isDoubtful ? "doubt'>" : "faint'>") +
                 Page::text(index == found.chosen && isSearching ? "the best so far" : verdict) + "</span>");
    if (!isSearching && (!found.chosen || (index == found.chosen && candidate.timing && !candidate.timing->isFaster())))
        page.wideRow(Page::text(conclusionOf(found)));
    if (!found.isComplete && !isSearching)
        page.wideRow("<span class='doubt'>The search was stopped, so a longer one may find more.</span>");
    for (const auto [workload, name] : std::views::enumerate(found.workloads))
        page.wideRow(
            Page::text(formatted("{} → {} with {}", durationText(found.secondsOf(found.candidates[0], workload)),
                                 durationText(found.secondsOf(candidate, workload)), name)));
    for (const std::string& line : gainsOf(found, candidate))
        page.wideRow(Page::text(line));
    if (candidate.rounding)
        for (const QString& line : qt(candidate.rounding->quality->figuresText()).trimmed().split('\n'))
            page.wideRow("<span style='white-space: pre-wrap'>" + line.toHtmlEscaped() + "</span>");
    page.section("How it was measured");
    page.wideRow(Page::text(found.runtime));
    for (const std::string& line : methodOf(found))
        page.wideRow(Page::text(line));
    return page.html() + (candidate.rounding ? worstSamplesHtml(*candidate.rounding->quality) : "");
}

} // namespace

OptimizePanel::OptimizePanel(Document& document, GraphView& graph) : Panel(document, graph) {
    apply_->setObjectName("primary");
    apply_->setToolTip("Puts the steps of the selected candidate into the history");
    stop_->setToolTip("Ends the search, and keeps the candidates so far");
    auto* buttons = new QVBoxLayout;
    buttons->setContentsMargins(0, 6, 8, 6);
    buttons->addWidget(apply_);
    buttons->addWidget(stop_);
    buttons->addStretch();
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->addWidget(plot_, 1);
    row->addWidget(page_, 1);
    row->addLayout(buttons);

    collecting_.setInterval(100);
    connect(&collecting_, &QTimer::timeout, this, &OptimizePanel::collect);
    connect(plot_, &TradeOffView::changed, this, &OptimizePanel::describe);
    connect(stop_, &QPushButton::clicked, &document.jobs(), &Jobs::cancel);
    connect(apply_, &QPushButton::clicked, this, [this] {
        const auto found = found_; // stopping the search may bring a newer one
        const std::size_t candidate = plot_->selected();
        if (mailbox_)
            document_.jobs().cancel();
        document_.editor().applyCandidate(found, candidate);
        applying_ = candidate;
    });
    connect(&document.jobs(), &Jobs::busyChanged, this, &OptimizePanel::followJobs);
    connect(&document.history(), &History::sessionChanged, this, &OptimizePanel::followHistory);
    connect(&document, &Document::opened, this, &OptimizePanel::dismiss);
    connect(&document, &Document::runtimeChanged, this, &OptimizePanel::dismiss);
}

void OptimizePanel::ask() {
    auto* aim = new QComboBox;
    aim->addItems({"Speed: the fastest model within the budgets", "Size: the smallest model within the budgets"});
    const auto chosen = std::make_shared<Aim>();
    auto* dialog = new RunDialog(document_, "Optimize", [=, this](const Run& run) { search(run, *chosen); }, window());
    connect(dialog, &QDialog::accepted, dialog, [=] { *chosen = static_cast<Aim>(aim->currentIndex()); });
    dialog->askForBudgets({{"For", aim}}, "the results stay the same");
    dialog->open();
}

void OptimizePanel::dismiss() {
    if (std::exchange(mailbox_, nullptr))
        document_.jobs().cancel();
    Panel::dismiss();
    collecting_.stop();
    found_ = nullptr;
    applying_ = applied_ = std::nullopt;
    plot_->plot(nullptr);
}

void OptimizePanel::search(const Run& run, Aim aim) {
    dismiss();
    const auto mailbox = mailbox_ = std::make_shared<Mailbox>();
    const auto post = [mailbox](const Optimization& found) {
        const std::scoped_lock lock(mailbox->mutex);
        mailbox->latest = std::make_shared<Optimization>(found);
    };
    OptimizeOptions options{.limits = {.budgets = run.budgets,
                                       .maxBytes = run.maxBytes,
                                       .weights = document_.exporter().choices.weights,
                                       .run = run.options.run},
                            .aim = aim,
                            .listener = post};
    options.fusions.assign_range(document_.fusions() | std::views::transform(&Fusion::name));
    run.start(document_, [options, start = run.session](const Progress& progress) {
        OptimizeOptions own = options;
        own.limits.run.progress = progress;
        EditSession session = start;
        session.checkOn({std::from_range, own.limits.run.inputs | std::views::take(1)});
        own.listener(optimize(session, own));
        return [] {};
    });
    page_->showPage("<h3>Measuring…</h3>");
    collecting_.start();
    updateButtons();
    open();
}

void OptimizePanel::collect() {
    std::unique_lock lock(mailbox_->mutex);
    const auto latest = std::exchange(mailbox_->latest, nullptr);
    lock.unlock();
    if (!latest)
        return;
    plot_->plot(found_ = latest);
    describe();
}

void OptimizePanel::followJobs() {
    if (!document_.jobs().isRunning()) {
        if (mailbox_) {
            collect();
            collecting_.stop();
            mailbox_ = nullptr;
        }
        if (!found_) {
            dismiss();
            return;
        }
        const auto taken = document_.editor().appliedOptimization();
        if (const auto candidate = std::exchange(applying_, {}); taken && taken->chosen == candidate)
            applied_ = candidate;
        describe();
    }
    updateButtons();
}

/// The candidates start from the history as it was, so any other step or an undo outdates them.
void OptimizePanel::followHistory() {
    if (!applying_ && !isHidden())
        dismiss();
}

void OptimizePanel::describe() {
    updateButtons();
    worker_.start([this, found = found_, index = plot_->shown(), shown = document_.session().model(),
                   isSearching = mailbox_ != nullptr](const Progress& /*progress*/) {
        const Candidate& candidate = found->candidates[index];
        return
            [this, html = pageOfCandidate(*found, index, isSearching),
             heat = candidate.rounding ? heatOfLayers(*candidate.rounding, found->candidates[found->exact].model, shown)
                                       : heatOfFusing(found->start.model(), candidate.model, shown)] {
                page_->showPage(html);
                setHeat(heat);
            };
    });
}

void OptimizePanel::updateButtons() {
    const bool isApplied = found_ && applied_ == plot_->selected();
    const bool changes = found_ && (applied_ || found_->stepCountOf(plot_->selected()) > found_->start.stepCount());
    apply_->setText(isApplied ? "Applied" : "Apply");
    apply_->setEnabled(changes && !isApplied && (mailbox_ || !document_.jobs().isRunning()));
    stop_->setVisible(mailbox_ != nullptr);
}

} // namespace fuselens::ui
