#include "core/base/background.h"

namespace fuselens {

void Background::add(Job job) {
    if (!thread_.joinable())
        thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
    const std::scoped_lock lock(mutex_);
    waiting_.push(std::move(job));
    hasWork_.notify_one();
}

void Background::serve(const std::stop_token& stop) {
    const Progress cancelling{[&stop](auto... /*reported*/) {
        if (stop.stop_requested())
            throw Cancelled();
    }};
    while (true) {
        std::unique_lock lock(mutex_);
        hasWork_.wait(lock, stop, [this] { return !waiting_.empty(); });
        if (stop.stop_requested())
            return;
        Job job = std::move(waiting_.front());
        waiting_.pop();
        lock.unlock();
        job(cancelling);
    }
}

} // namespace fuselens
