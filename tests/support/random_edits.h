#pragma once

#include "core/session/survey/survey.h"

#include <random>

namespace fuselens::tests {

/// A user who does anything: applies matches, leaves them alone, edits by hand and undoes.
class RandomEdits {
public:
    RandomEdits(Revision start, unsigned seed) : history_{std::move(start)}, random_(seed) {}

    const Revision& revision() const { return history_.back(); }
    struct Change {
        std::string text;
        /// Whether it worked out facts, starting from fresh ones. A match keeps what was known instead.
        bool infers = false;
    };

    /// Makes one change, given a survey of the present revision.
    Change next(const Survey& survey);

private:
    /// Throws Error if what was drawn is not possible.
    Change change(Revision& revision, const Survey& survey);
    std::string editByHand(Model& model);

    template <typename Item>
    Item oneOf(const std::vector<Item>& items);

    std::vector<Revision> history_;
    std::mt19937 random_;
    int names_ = 0;
};

} // namespace fuselens::tests
