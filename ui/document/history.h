#pragma once

#include "core/session/edit_session.h"

#include <QUndoStack>

namespace fuselens::ui {

/// The session after each step, for undo and redo, and which of its models has been saved.
class History : public QUndoStack {
    Q_OBJECT

public:
    /// Starts anew from a session without steps.
    void restart(EditSession session);
    /// Each of the `sessions` has one step more than the one before it. The first one's follows the steps that it
    /// shares with the present session, and the others are undone.
    void add(const std::vector<EditSession>& sessions);

    const EditSession& session() const { return state_.session; }
    /// Equal while the model stays the same, and larger for each new one.
    int version() const { return state_.version; }
    /// Whether the model differs from what was last opened or exported.
    bool isModified() const { return state_.version != savedVersion_; }
    /// 0 stands for none.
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
