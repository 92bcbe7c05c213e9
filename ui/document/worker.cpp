#include "ui/document/worker.h"

#include "core/base/process.h"
#include "ui/canvas/text.h"

#include <QCoreApplication>
#include <QElapsedTimer>
#include <QEvent>

#include <unistd.h>

#include <csignal>
#include <utility>

namespace fuselens::ui {
namespace {

std::atomic<int> endingSignal = 0;
std::atomic<int> runningJobs = 0;

void endIfSignalled() {
    if (endingSignal == 0 || runningJobs > 0)
        return;
    std::signal(endingSignal, SIG_DFL);
    std::raise(endingSignal);
}

} // namespace

void Worker::cancelAllOnSignals() {
    handleEndingSignals([](int number) {
        endingSignal = number;
        ::alarm(5); // ends a job that reports no progress
        endIfSignalled();
    });
}

void Worker::start(Job job) {
    {
        const std::scoped_lock lock(mutex_);
        waiting_ = {++wantedTicket_, std::move(job)};
    }
    hasWork_.notify_one();
    isBusy_ = true;
    emit busyChanged();
}

void Worker::cancel() {
    ++wantedTicket_;
    isBusy_ = false;
    emit busyChanged();
}

void Worker::post(int ticket, Finish action) {
    const std::scoped_lock lock(mutex_);
    posted_.emplace_back(ticket, std::move(action));
    QCoreApplication::postEvent(this, new QEvent(QEvent::User));
}

void Worker::customEvent(QEvent* /*event*/) {
    std::unique_lock lock(mutex_);
    const auto posted = std::exchange(posted_, {});
    lock.unlock();
    for (const auto& [ticket, action] : posted)
        if (ticket == wantedTicket_)
            action();
}

void Worker::serve(const std::stop_token& stop) {
    while (true) {
        std::unique_lock lock(mutex_);
        if (!hasWork_.wait(lock, stop, [this] { return waiting_.second != nullptr; }))
            return;
        const auto [ticket, job] = std::exchange(waiting_, {});
        lock.unlock();
        if (ticket == wantedTicket_)
            run(job, ticket);
    }
}

void Worker::run(const Job& job, int ticket) {
    QElapsedTimer sinceReport;
    sinceReport.start();
    const Progress progress{[&](std::string_view stage, std::uint64_t done, std::uint64_t total) {
        if (ticket != wantedTicket_ || endingSignal != 0)
            throw Cancelled();
        if (!sinceReport.hasExpired(50))
            return;
        sinceReport.restart();
        const int percent = total == 0 ? -1 : static_cast<int>(100 * done / total);
        post(ticket, [this, text = qt(stage), percent] { emit progressed(text, percent); });
    }};
    Finish finish;
    ++runningJobs;
    try {
        finish = job(progress);
    } catch (const std::exception& failure) {
        finish = [this, message = qt(failure.what())] { emit failed(message); };
    }
    --runningJobs;
    endIfSignalled();
    post(ticket, [this, finish = std::move(finish)] {
        isBusy_ = false;
        finish();
        emit busyChanged();
    });
}

} // namespace fuselens::ui
