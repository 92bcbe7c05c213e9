#include "ui/document/history.h"

#include "ui/canvas/text.h"

#include <utility>

namespace fuselens::ui {

/// Sessions are cheap to keep, so undo and redo are both one swap.
class History::Command : public QUndoCommand {
public:
    Command(History& history, const Step& step, State other)
        : QUndoCommand(qt(describe(step))), history_(history), other_(std::move(other)) {}

    void undo() override { redo(); }
    void redo() override {
        std::swap(history_.state_, other_);
        emit history_.modifiedChanged();
        emit history_.sessionChanged();
    }

private:
    History& history_;
    State other_;
};

void History::restart(EditSession session) {
    savedVersion_ = ++lastVersion_;
    state_ = {std::move(session), savedVersion_};
    clear();
}

void History::add(const std::vector<EditSession>& sessions) {
    for (const EditSession& session : sessions) {
        const std::size_t last = session.stepCount() - 1;
        if (std::cmp_not_equal(index(), last))
            setIndex(static_cast<int>(last));
        const Step& step = session.step(last);
        push(new Command(*this, step, {session, isSetting(step) ? state_.version : ++lastVersion_}));
    }
}

void History::markSaved(int version) {
    savedVersion_ = version;
    emit modifiedChanged();
}

} // namespace fuselens::ui
