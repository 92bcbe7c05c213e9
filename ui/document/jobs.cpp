#include "ui/document/jobs.h"

#include "ui/canvas/text.h"

#include <algorithm>

namespace fuselens::ui {

Jobs::Jobs() {
    connect(&worker_, &Worker::progressed, this, &Jobs::progressed);
    connect(&worker_, &Worker::failed, this, &Jobs::failed);
    connect(&worker_, &Worker::busyChanged, this, &Jobs::busyChanged);
    connect(&worker_, &Worker::busyChanged, this, &Jobs::startWaiting);
}

void Jobs::run(const Worker::Job& job, bool writes) {
    whenIdle([this, job] { worker_.start(job); }, writes);
}

void Jobs::write(const std::filesystem::path& path, const std::function<void(const Progress&)>& job,
                 const std::function<void()>& then) {
    const auto writing = [=, this](const Progress& progress) {
        job(progress);
        return [=, this] {
            emit noted("Wrote " + qt(path.string()));
            if (then)
                then();
        };
    };
    run(writing, true);
}

void Jobs::whenIdle(const std::function<void()>& action, bool writes) {
    if (isRunning()) {
        waiting_.emplace_back(action, writes);
        emit noted("This starts once the running job has ended.");
        return;
    }
    isWriting_ = writes;
    action();
}

void Jobs::cancel() {
    emit noted("Cancelled.");
    worker_.cancel();
}

bool Jobs::isWriting() const {
    return (isRunning() && isWriting_) || std::ranges::any_of(waiting_, &Waiting::writes);
}

void Jobs::startWaiting() {
    while (!isRunning() && !waiting_.empty()) {
        const Waiting next = waiting_.front();
        waiting_.pop_front();
        whenIdle(next.action, next.writes);
    }
}

} // namespace fuselens::ui
