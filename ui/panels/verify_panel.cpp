#include "ui/panels/verify_panel.h"

#include "ui/dialogs/run_dialog.h"
#include "ui/panels/worst_samples.h"

#include <QHBoxLayout>
#include <QPushButton>

namespace fuselens::ui {
namespace {

std::string verdictOn(const Verification& found, const Revision& revision, const Model& reference) {
    const CheckResult& check = found.comparison.check;
    if (const auto isMet = found.meetsBudgets())
        return *isMet ? "The model meets the budgets" : "The model misses a budget";
    if (revision.baseline.exact && &reference.source() == &revision.model.source() && check.cosine)
        return formatted("The shrunk model has a cosine of {} against {}", cosineText(*check.cosine),
                         revision.referenceName());
    constexpr std::array titles{"Both models give the same results", "The results differ",
                                "The results could not be compared"};
    return titles.at(static_cast<std::size_t>(check.answer));
}

} // namespace

VerifyPanel::VerifyPanel(Document& document, GraphView& graph) : Panel(document, graph) {
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(0, 0, 8, 0);
    row->addWidget(report_, 3);
    row->addWidget(samples_, 2);
    row->addWidget(closeButton(), 0, Qt::AlignTop);
    hide();
}

void VerifyPanel::ask(const QStringList& files) {
    const auto budgets = std::make_shared<Budgets>();
    const auto verify = [this, budgets, revision = document_.session().revision()](const Model& reference,
                                                                                   const ComparisonOptions& options) {
        const Verification found = Verification::of(reference, revision.model, options, *budgets);
        const Comparison& comparison = found.comparison;
        // With budgets a difference is expected, so the search for its cause is left out.
        const std::string text = (found.quality ? found.quality->figuresText() + "\n" : "") +
                                 options.run.origins->summary() +
                                 (found.meetsBudgets() ? formatted("Overall: {}\n", comparison.check.text())
                                                       : comparison.summary(revision.model)) +
                                 "Runtime: " + options.run.runtime.choice->text();
        return [this, place = comparison.firstDivergence ? comparison.firstDivergence : comparison.unreached,
                report = "<h3>" + Page::text(verdictOn(found, revision, reference)) +
                         "</h3><p style='white-space: pre-wrap'>" + escaped(safeText(text)) + "</p>",
                samples = found.quality ? worstSamplesHtml(*found.quality) : QString()] {
            samples_->setVisible(!samples.isEmpty());
            show();
            report_->showPage(report);
            samples_->showPage(samples);
            if (place)
                document_.navigation().goTo({.value = place});
        };
    };
    hide(); // an earlier verdict must not pass for that of a run that fails
    auto* dialog = new RunDialog(document_, "Verify", "several sizes", verify, window());
    dialog->addLimitRows(budgets);
    if (!files.empty())
        dialog->setFiles(files);
    dialog->open();
}

} // namespace fuselens::ui
