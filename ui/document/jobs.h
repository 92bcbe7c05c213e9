// The queue of work that the user has asked for and waits for, such as an export. Jobs run one after another, with a
// progress bar and Cancel.
#pragma once

#include "ui/document/worker.h"

#include <deque>
#include <filesystem>

namespace fuselens::ui {

class Jobs : public QObject {
    Q_OBJECT

public:
    Jobs();

    void run(const Worker::Job& job, bool writes = false);
    /// Runs a job that writes `path`. On success it says so in the status bar, and calls `then`.
    void write(const std::filesystem::path& path, const std::function<void(const Progress&)>& job,
               const std::function<void()>& then = {});
    /// Calls `action` now, or once the jobs before it have ended.
    void whenIdle(const std::function<void()>& action, bool writes = false);
    /// Stops the running job. The waiting jobs still run.
    void cancel();

    bool isRunning() const { return worker_.isBusy(); }
    /// Whether a job that writes a file is running or waiting.
    bool isWriting() const;

signals:
    void busyChanged();
    void progressed(const QString& stage, int percent);
    void noted(const QString& text);
    void failed(const QString& message);

private:
    struct Waiting {
        std::function<void()> action;
        bool writes = false;
    };

    void startWaiting();

    std::deque<Waiting> waiting_;
    /// Whether the job that was started last writes a file.
    bool isWriting_ = false;
    Worker worker_;
};

} // namespace fuselens::ui
