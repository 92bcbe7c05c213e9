#pragma once

#include "ui/document/worker.h"

#include <deque>
#include <filesystem>

namespace fuselens::ui {

/// The work that the user has asked for and waits for, with progress and Cancel. A job that is asked for while another
/// runs waits for its turn.
class Jobs : public QObject {
    Q_OBJECT

public:
    Jobs();

    void run(const Worker::Job& job, bool writes = false);
    /// The same for work that writes `path`. `then` is called if it succeeds.
    void write(const std::filesystem::path& path, const std::function<void(const Progress&)>& job,
               const std::function<void()>& then = {});
    /// Calls `action` now, or once the jobs before it have ended.
    void whenIdle(const std::function<void()>& action, bool writes = false);
    /// Stops the running job. Those that wait go on.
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
    /// Of the job that was started last.
    bool isWriting_ = false;
    Worker worker_;
};

} // namespace fuselens::ui
