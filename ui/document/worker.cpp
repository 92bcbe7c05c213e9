#include "ui/document/worker.h"

#include "ui/text.h"

#include <QElapsedTimer>

namespace fuselens::ui {

Worker::Worker() {
    thread_.setMaxThreadCount(1);
}

Worker::~Worker() {
    ++wantedTicket_;
    thread_.waitForDone();
}

void Worker::start(Job job) {
    thread_.clear();
    thread_.start([this, job = std::move(job), ticket = ++wantedTicket_] { run(job, ticket); });
    isBusy_ = true;
    emit busyChanged();
}

void Worker::cancel() {
    ++wantedTicket_;
    isBusy_ = false;
    emit busyChanged();
}

void Worker::post(int ticket, Finish action) {
    const auto deliver = [this, ticket, action = std::move(action)] {
        if (ticket == wantedTicket_)
            action();
    };
    QMetaObject::invokeMethod(this, deliver, Qt::QueuedConnection);
}

void Worker::run(const Job& job, int ticket) {
    QElapsedTimer sinceReport;
    sinceReport.start();
    const Progress progress{[&](std::string_view stage, std::uint64_t done, std::uint64_t total) {
        if (ticket != wantedTicket_)
            throw Cancelled();
        if (!sinceReport.hasExpired(50))
            return;
        sinceReport.restart();
        const int percent = total == 0 ? -1 : static_cast<int>(100 * done / total);
        post(ticket, [this, text = qt(stage), percent] { emit progressed(text, percent); });
    }};
    Finish finish;
    try {
        finish = job(progress);
    } catch (const std::exception& failure) {
        finish = [this, message = qt(failure.what())] { emit failed(message); };
    }
    post(ticket, [this, finish = std::move(finish)] {
        isBusy_ = false;
        finish();
        emit busyChanged();
    });
}

} // namespace fuselens::ui
