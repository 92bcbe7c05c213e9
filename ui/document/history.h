// The undo stack. It keeps the whole session after each step, and knows which version of the model has been saved.
#pragma once

#include "core/session/edit_session.h"

#include <QUndoStack>

namespace fuselens::ui {

class History : public QUndoStack {
    Q_OBJECT

public:
    /// Starts anew from a session without steps.
    void restart(EditSession session);
    /// Pushes sessions of which each has one step more than the one before. If the first branches off from an earlier
    /// point of the history, the steps after that point are undone first.
    void add(const std::vector<EditSession>& sessions);

    const EditSession& session() const { return state_.session; }
    /// Identifies the model. Each new model gets a larger number; a setting, such as the target, keeps the number.
    int version() const { return state_.version; }
    /// Whether the model differs from what was last opened or exported.
    bool isModified() const { return state_.version != savedVersion_; }
    /// Records which version is on disk. 0 means that none is.
    void markSaved(int version);

signals:
    /// A step has been added, undone or redone.
    void sessionChanged();
    void modifiedChanged();

private:
    struct State {
        EditSession session{Revision()};
        int version = 0;
    };
    class Command;

    State state_;
    int lastVersion_ = 0;
    int savedVersion_ = 0;
};

} // namespace fuselens::ui
