#include "core/compare/match_time.h"

#include "core/run/measures/latency.h"

#include <algorithm>
#include <cmath>

namespace fuselens {

MatchTime MatchTime::of(const std::vector<double>& before, const std::vector<double>& after) {
    constexpr double negligibleShare = 0.05;
    constexpr double negligibleSeconds = 3e-6;
    const double median = Latency::of(before).median;
    Latency paired;
    paired.compare(after, before);
    MatchTime time{.before = median,
                   .after = median * paired.ratio,
                   .interval = {median * (paired.ratioInterval[0] - 1), median * (paired.ratioInterval[1] - 1)},
                   .negligible = std::max(negligibleShare * median, negligibleSeconds),
                   .timed = 1};
    time.slower = time.verdict() == Verdict::Slower ? 1 : 0;
    return time;
}

MatchTime MatchTime::ofBoth(const MatchTime& first, const MatchTime& second) {
    MatchTime time{
        .before = (first.before + second.before) / 2,
        .after = (first.after + second.after) / 2,
        .interval = {std::min(first.interval[0], second.interval[0]), std::max(first.interval[1], second.interval[1])},
        .negligible = (first.negligible + second.negligible) / 2,
        .timed = 1};
    time.slower = time.verdict() == Verdict::Slower ? 1 : 0;
    return time;
}

void MatchTime::add(const MatchTime& other) {
    before += other.before;
    after += other.after;
    interval = {interval[0] + other.interval[0], interval[1] + other.interval[1]};
    negligible += other.negligible;
    timed += other.timed;
    slower += other.slower;
    untimed += other.untimed;
    if (note.empty())
        note = other.note;
}

MatchTime::Verdict MatchTime::verdict() const {
    if (timed == 0)
        return Verdict::NotTimed;
    if (interval[0] > negligible)
        return Verdict::Slower;
    return interval[1] < -negligible ? Verdict::Faster : Verdict::NoClearDifference;
}

double MatchTime::clearChange() const {
    return verdict() == Verdict::Faster || verdict() == Verdict::Slower ? change() : 0;
}

std::string MatchTime::changeText() const {
    return (change() < 0 ? "−" : "+") + durationText(std::abs(change()));
}

std::string MatchTime::text() const {
    if (timed == 0)
        return "not timed: " + note;
    std::string text = formatted("{} → {}, {}", durationText(before), durationText(after), nameOf(verdict()));
    if (slower > 0 && verdict() != Verdict::Slower)
        text += formatted("; {} slower", counted(slower, "match is", "matches are"));
    return untimed == 0 ? text : formatted("{}; {} not timed", text, untimed);
}

std::string_view nameOf(MatchTime::Verdict verdict) {
    constexpr std::array names{"not timed", "faster", "no clear difference", "slower"};
    return names.at(static_cast<std::size_t>(verdict));
}

} // namespace fuselens
