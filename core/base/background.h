// A Background runs tasks one after another on a thread of its own, while its owner does something else.
//
// A Progress belongs to one thread. So a task gets one that only cancels it, and the owner reports while it waits:
//
//     std::future<int> sum = background.start([](const Progress& progress) { return longSum(progress); });
//     const int result = await(std::move(sum), progress);
#pragma once

#include "core/base/progress.h"

#include <condition_variable>
#include <future>
#include <mutex>
#include <queue>
#include <thread>

namespace fuselens {

/// The destructor drops the tasks that have not begun, cancels the one that has, and waits for it.
class Background {
public:
    template <typename Task, typename Result = std::invoke_result_t<Task, const Progress&>>
    std::future<Result> start(Task task) {
        std::packaged_task<Result(const Progress&)> packaged(std::move(task));
        std::future<Result> result = packaged.get_future();
        add(std::move(packaged));
        return result;
    }

private:
    using Job = std::move_only_function<void(const Progress&)>;

    void add(Job job);
    void serve(const std::stop_token& stop);

    std::mutex mutex_;
    std::condition_variable_any hasWork_;
    std::queue<Job> waiting_;
    /// It starts with the first task.
    std::jthread thread_;
};

/// Returns what the task returned, or throws what it threw. `progress` is called several times a second until then.
template <typename Result>
Result await(std::future<Result> result, const Progress& progress) {
    while (result.wait_for(std::chrono::milliseconds(50)) == std::future_status::timeout)
        progress("Waiting", 0, 0);
    return result.get();
}

} // namespace fuselens
