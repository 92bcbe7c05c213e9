#include "core/base/parallel.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace fuselens {

void forEachInParallel(std::size_t count, const std::function<void(std::size_t)>& task, const Progress& progress) {
    std::atomic<std::size_t> next = 0;
    const auto work = [&](const Progress& own) {
        try {
            for (std::size_t index = next++; index < count; index = next++) {
                own("Computing", index, count);
                task(index);
            }
        } catch (...) {
            next = count;
            throw;
        }
    };
    std::vector<std::future<void>> helpers;
    while (helpers.size() + 1 < std::min<std::size_t>(count, std::thread::hardware_concurrency()))
        helpers.push_back(std::async(std::launch::async, work, Progress()));
    work(progress);
    for (std::future<void>& helper : helpers)
        helper.get();
}

} // namespace fuselens
