// Runs one job at a time off the UI thread. A new job cancels the one before it.
//
// A job does its work on copies, and returns a function that applies the result on the UI thread:
//
//     worker.start([this, model](const Progress&) { return [this, n = count(model)] { show(n); }; });
//
// Each job gets a ticket number, and only the newest ticket is wanted. A job with an older ticket is stopped by an
// exception when it next reports progress, and whatever it has posted is dropped. So a stale result is never shown.
#pragma once

#include "core/base/progress.h"

#include <QObject>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace fuselens::ui {

class Worker : public QObject {
    Q_OBJECT

public:
    using Finish = std::function<void()>;
    using Job = std::function<Finish(const Progress&)>;

    ~Worker() override { ++wantedTicket_; }

    /// Makes a terminating signal, such as SIGTERM, first cancel all jobs, so that they remove their temporary files.
    static void cancelAllOnSignals();

    void start(Job job);
    void cancel();
    bool isBusy() const { return isBusy_; }

signals:
    void busyChanged();
    /// `percent` is negative if the total is unknown.
    void progressed(const QString& stage, int percent);
    void failed(const QString& message);

protected:
    void customEvent(QEvent* event) override;

private:
    void serve(const std::stop_token& stop);
    void run(const Job& job, int ticket);
    /// Queues `action` for the UI thread, which drops it if the job is no longer wanted.
    void post(int ticket, Finish action);

    std::mutex mutex_;
    std::condition_variable_any hasWork_;
    /// The job that is to run next, and the actions for the UI thread, each with its ticket.
    std::pair<int, Job> waiting_;
    std::vector<std::pair<int, Finish>> posted_;

    std::atomic<int> wantedTicket_ = 0;
    bool isBusy_ = false;
    std::jthread thread_{[this](const std::stop_token& stop) { serve(stop); }};
};

} // namespace fuselens::ui
