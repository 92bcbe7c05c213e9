#pragma once

#include "ui/canvas/marks.h"

namespace fuselens::ui {

/// The places that the user has looked at, for Back and Forward.
class NavigationHistory {
public:
    struct Stop {
        Viewpoint viewpoint;
        /// What was selected on leaving it.
        SelectedItems selection;
    };

    Stop& current() { return stops_[place_]; }
    const Stop& current() const { return stops_[place_]; }

    void visit(Stop stop) {
        stops_.resize(++place_);
        stops_.push_back(std::move(stop));
    }

    /// `direction` is -1 for back and 1 for forward.
    bool canGo(int direction) const { return place_ + direction >= 0 && place_ + direction < std::ssize(stops_); }
    void go(int direction) { place_ += direction; }

private:
    std::vector<Stop> stops_{1};
    int place_ = 0;
};

} // namespace fuselens::ui
