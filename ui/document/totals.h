// Works out in the background what all steps together are worth: the nodes, size, latency and error of the model, as it
// was opened and as it is now. Until the first change, it forecasts those of Apply all.
//
// The figures come one after another, the quickest first. The work gives way to any job that the user waits for.
#pragma once

#include "core/model/targets/releases.h"
#include "core/session/steps/revision.h"
#include "ui/document/worker.h"

#include <QTimer>

#include <expected>

namespace fuselens::ui {

class Document;

class Totals : public QObject {
    Q_OBJECT

public:
    /// Empty while the figure is still to come. An error says why there is none.
    template <typename Figure>
    using Pending = std::optional<std::expected<Figure, std::string>>;

    enum class Subject { Unchanged, Forecast, Changed };

    /// What is known of a model without running it.
    struct File {
        std::size_t nodes = 0;
        std::uint64_t bytes = 0;
        int opset = 0;
        RuntimeNeeds needs;
    };

    struct Timing {
        /// The share of the time, from 0 to 1, for nodes of the model that the window shows.
        std::shared_ptr<const std::vector<std::pair<NodeId, double>>> shares;
        /// The latency before is missing if the model has not changed, or now takes other inputs.
        std::optional<double> before;
        double after = 0;
        /// Whether the two differ by more than the noise.
        bool hasChanged = false;
        std::string details;
    };

    struct Figures {
        Subject subject = Subject::Unchanged;
        /// The revision that is held against the model as it was opened.
        std::optional<Revision> revision;
        Pending<File> before;
        Pending<File> after;
        Pending<Timing> timing;
        Pending<CheckResult> check;
    };

    explicit Totals(Document& document);

    const Figures& figures() const { return figures_; }
    bool isComplete() const { return figures_.timing && figures_.check; }
    /// Starts anew for the document's snapshot, which has a new step or other fusions.
    void follow();
    /// Takes over the verdict of a longer comparison with the same reference, if that has found a difference.
    void recordDifference(const CheckResult& check);

signals:
    void changed();

private:
    void restart();
    /// Measures again what depends on the runtime, the inputs or the sizes.
    void runAgain();
    void proceed();
    void forecast();
    template <typename Figure>
    void work(Pending<Figure> Figures::* figure, std::function<Figure(const Progress&)> job);

    Document& document_;
    Figures figures_;
    /// The History::version of the figures, and that of the model as it was opened.
    int version_ = 0;
    int openedVersion_ = 0;
    /// Work waits for a pause, so that a quick series of steps starts none.
    QTimer pause_;
    Worker worker_;
};

} // namespace fuselens::ui
