#include "ui/document/run.h"

#include "ui/document/document.h"

namespace fuselens::ui {

ComparisonOptions Run::optionsWith(const Progress& progress) const {
    ComparisonOptions own = options;
    own.run.progress = progress;
    return own;
}

void Run::start(Document& document, const Worker::Job& job) const {
    document.jobs().run([job, wanted = version, &history = document.history()](const Progress& progress) {
        return [&history, wanted, finish = job(progress)] {
            if (wanted == history.version())
                finish();
        };
    });
}

} // namespace fuselens::ui
