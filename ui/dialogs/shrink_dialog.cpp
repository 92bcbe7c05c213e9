#include "ui/dialogs/shrink_dialog.h"

#include "core/shrink/shrinker.h"
#include "ui/canvas/text.h"
#include "ui/dialogs/run_dialog.h"

#include <QComboBox>

namespace fuselens::ui {
namespace {

/// What the dialog's own rows said when it closed.
struct ShrinkAnswers {
    ShrinkOptions options;
    bool fusesFirst = false;
};

using ShrinkStart = std::function<void(const Run&, const ShrinkOptions&)>;

void fuseFirst(Document& document, const Run& run, const ShrinkOptions& options, const ShrinkStart& then) {
    const auto stepsFor = [options, all = steps::ApplyAll::byDefault(document.fusions())](const Revision& revision) {
        std::vector<Step> first(std::from_range, editsBeforeShrinking(revision.model));
        if (wantsFusing(options, revision.targetEntry()))
            first.emplace_back(all);
        return first;
    };
    document.editor().prepare(stepsFor, [&document, run, options, then] {
        Run fused = run;
        fused.session = document.session();
        fused.version = document.history().version();
        then(fused, options);
    });
}

} // namespace

void askHowToShrink(Document& document, const std::function<void(const Run&, const ShrinkOptions&)>& then,
                    QWidget* parent) {
    auto* precision = new QComboBox;
    precision->addItem("Any mix that the target runs");
    for (const std::string_view name : precisionNames)
        precision->addItem(qt(name));
    const std::vector<NodeId> picked = document.selection().nodes();
    auto* scope = new QComboBox;
    if (!picked.empty())
        scope->addItem(qt(formatted("The {} picked", counted(picked.size(), "node"))));
    scope->addItem("The whole model, fused first where that helps");
    scope->addItem("The whole model as it is");

    const auto answers = std::make_shared<ShrinkAnswers>();
    const auto go = [&document, answers, then](const Run& run) {
        ShrinkOptions options = answers->options;
        options.budgets = run.budgets;
        options.maxBytes = run.maxBytes;
        if (answers->fusesFirst)
            fuseFirst(document, run, options, then);
        else
            then(run, options);
    };
    auto* dialog = new RunDialog(document, "Shrink", go, parent);
    QObject::connect(dialog, &QDialog::accepted, dialog, [=] {
        const int fromLast = scope->count() - 1 - scope->currentIndex();
        *answers = {{.precision = precision->currentIndex() == 0 ? "" : precision->currentText().toStdString(),
                     .nodes = fromLast == 2 ? picked : std::vector<NodeId>()},
                    fromLast == 1};
    });
    dialog->setWindowTitle("Shrink within a budget");
    dialog->askForBudgets({{"To", precision}, {"Of", scope}}, "by the kind of the outputs");
    dialog->open();
}

} // namespace fuselens::ui
