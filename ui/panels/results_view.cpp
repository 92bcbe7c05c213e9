#include "ui/panels/results_view.h"

#include "core/compare/verification.h"
#include "ui/panels/worst_samples.h"

#include <QHBoxLayout>

namespace fuselens::ui {
namespace {

std::string verdictOn(const Verification& found, const Run& run) {
    const Revision& revision = run.session.revision();
    const CheckResult& check = found.comparison.check;
    if (const auto isMet = found.meetsBudgets())
        return *isMet ? "The model meets the budgets" : "The model misses a budget";
    if (revision.baseline.exact && run.isAgainstEarlierRevision() && check.cosine)
        return formatted("The shrunk model has a cosine of {} against {}", cosineText(*check.cosine),
                         revision.referenceName());
    constexpr std::array titles{"Both models give the same results", "The results differ",
                                "The results could not be compared"};
    return titles.at(static_cast<std::size_t>(check.answer));
}

} // namespace

ResultsView::ResultsView(Document& document, GraphView& graph) : RunView(document, graph) {
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->addWidget(report_, 3);
    row->addWidget(samples_, 2);
}

Worker::Finish ResultsView::measure(const Run& run, const Progress& progress) {
    const Model& model = run.session.model();
    const Verification found = Verification::of(run.reference, model, run.optionsWith(progress), run.budgets);
    const Comparison& comparison = found.comparison;
    // With budgets a difference is expected, so the search for its cause is left out.
    const std::string text =
        (found.quality ? found.quality->figuresText() + "\n" : "") + run.options.run.origins->summary() +
        (found.meetsBudgets() ? formatted("Overall: {}\n", comparison.check.text()) : comparison.summary(model)) +
        "Runtime: " + run.options.run.runtime.choice->text();
    return [this, check = comparison.check, isOfTotals = run.isAgainstEarlierRevision() && !run.options.tolerance,
            place = comparison.firstDivergence ? comparison.firstDivergence : comparison.unreached,
            report = "<h3>" + Page::text(verdictOn(found, run)) + "</h3><p style='white-space: pre-wrap'>" +
                     escaped(safeText(text)) + "</p>",
            samples = found.quality ? worstSamplesHtml(*found.quality) : QString()] {
        samples_->setVisible(!samples.isEmpty());
        report_->showPage(report);
        samples_->showPage(samples);
        if (isOfTotals)
            document_.totals().recordDifference(check);
        if (place)
            document_.navigation().goTo({.value = place});
    };
}

} // namespace fuselens::ui
