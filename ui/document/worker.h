#pragma once

#include "core/base/progress.h"

#include <QObject>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace fuselens::ui {

/// Runs one job at a time off the interface thread. A new job cancels the one before it, whose result is dropped.
class Worker : public QObject {
    Q_OBJECT

public:
    /// What is to be done with a job's result, on the interface thread.
    using Finish = std::function<void()>;
    /// A job owns copies of what it reads. Reporting progress is where it notices that it was cancelled.
    using Job = std::function<Finish(const Progress&)>;

    ~Worker() override { ++wantedTicket_; }

    /// From now on, a signal that ends the program first cancels all jobs, so that they remove their temporary files.
    static void cancelAllOnSignals();

    void start(Job job);
    void cancel();
    bool isBusy() const { return isBusy_; }

signals:
    void busyChanged();
    /// `percent` is negative if there is no telling.
    void progressed(const QString& stage, int percent);
    void failed(const QString& message);

protected:
    void customEvent(QEvent* event) override;

private:
    void serve(const std::stop_token& stop);
    void run(const Job& job, int ticket);
    /// Queues `action` for the interface thread, which drops it if the job is no longer wanted.
    void post(int ticket, Finish action);

    std::mutex mutex_;
    std::condition_variable_any hasWork_;
    /// Both with their tickets.
    std::pair<int, Job> waiting_;
    std::vector<std::pair<int, Finish>> posted_;

    std::atomic<int> wantedTicket_ = 0;
    bool isBusy_ = false;
    std::jthread thread_{[this](const std::stop_token& stop) { serve(stop); }};
};

} // namespace fuselens::ui
