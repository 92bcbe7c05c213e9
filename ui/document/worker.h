#pragma once

#include "core/base/progress.h"

#include <QObject>
#include <QThreadPool>

#include <atomic>

namespace fuselens::ui {

/// Runs one job at a time off the interface thread. A new job cancels the one before it, whose result is dropped.
class Worker : public QObject {
    Q_OBJECT

public:
    /// What is to be done with a job's result, on the interface thread.
    using Finish = std::function<void()>;
    /// A job owns copies of what it reads. Reporting progress is where it notices that it was cancelled.
    using Job = std::function<Finish(const Progress&)>;

    Worker();
    ~Worker() override;

    void start(Job job);
    void cancel();
    bool isBusy() const { return isBusy_; }

signals:
    void busyChanged();
    /// `percent` is negative if there is no telling.
    void progressed(const QString& stage, int percent);
    void failed(const QString& message);

private:
    void run(const Job& job, int ticket);
    /// Queues `action` for the interface thread, which drops it if the job is no longer wanted.
    void post(int ticket, Finish action);

    QThreadPool thread_;
    std::atomic<int> wantedTicket_ = 0;
    bool isBusy_ = false;
};

} // namespace fuselens::ui
