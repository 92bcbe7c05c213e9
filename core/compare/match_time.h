// A MatchTime is how long the nodes of a match take, and how long their replacement does, or the sum of several such.
#pragma once

#include <array>
#include <string>
#include <vector>

namespace fuselens {

/// Times are in seconds.
struct MatchTime {
    enum class Verdict { NotTimed, Faster, NoClearDifference, Slower };

    double before = 0;
    double after = 0;
    /// The 95% confidence interval of `change`. That of a sum is the sum of the intervals, which errs on the wide side.
    std::array<double, 2> interval{};
    /// A change up to this size counts as none, however sure it is. Two loads of the same graph can differ that much.
    double negligible = 0;
    /// How many of the matches were timed, how many of those are slower, and how many were not timed.
    std::size_t timed = 0;
    std::size_t slower = 0;
    std::size_t untimed = 0;
    /// Why the first match that was not timed was not.
    std::string note;

    /// Takes the times of rounds in which both forms ran.
    static MatchTime of(const std::vector<double>& before, const std::vector<double>& after);
    /// The mean of two measurements of one match, with an interval that holds both of theirs.
    static MatchTime ofBoth(const MatchTime& first, const MatchTime& second);
    static MatchTime notTimed(std::string reason) { return {.untimed = 1, .note = std::move(reason)}; }
    void add(const MatchTime& other);

    double change() const { return after - before; }
    /// Faster or slower only if all of the interval lies beyond what is negligible.
    Verdict verdict() const;
    /// The change if it is clear, and else 0.
    double clearChange() const;
    /// "−0.4 ms".
    std::string changeText() const;
    /// "0.9 ms → 0.5 ms, faster", or "not timed: it is too large".
    std::string text() const;
};

std::string_view nameOf(MatchTime::Verdict verdict);

} // namespace fuselens
