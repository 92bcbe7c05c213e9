#include "core/session/steps/outcome.h"

#include "core/base/text.h"

#include <algorithm>

namespace fuselens {

void Outcome::record(const MatchCheck& checked) {
    if (checked.check.answer == CheckResult::Answer::Differs) {
        leftOut.push_back(checked);
        return;
    }
    if (checked.check.answer == CheckResult::Answer::NotChecked)
        unchecked.push_back(checked);
    else
        ++confirmed;
    largestError = std::max(largestError, checked.check.error);
}

void Outcome::merge(const Outcome& later) {
    for (const auto& [fusion, count] : later.applied)
        applied[fusion] += count;
    unchecked.append_range(later.unchecked);
    leftOut.append_range(later.leftOut);
    slower = later.slower;
    trail.append_range(later.trail);
    excepted.insert_range(later.excepted);
    skipped.append_range(later.skipped);
    edits.append_range(later.edits);
    dropped = dropped + later.dropped;
    confirmed += later.confirmed;
    largestError = std::max(largestError, later.largestError);
}

std::string Outcome::droppedText() const {
    std::vector<std::string> parts;
    const auto add = [&](std::size_t count, const char* one, const char* many) {
        if (count > 0)
            parts.push_back(counted(count, one, many));
    };
    add(dropped.unreadWeights, "unread constant", "unread constants");
    add(dropped.equalWeights, "copy of a weight", "copies of weights");
    if (!parts.empty())
        parts.back() += formatted(" ({})", byteSize(dropped.bytes));
    add(dropped.functions, "uncalled function", "uncalled functions");
    add(dropped.imports, "unused opset import", "unused opset imports");
    return parts.empty() ? "" : "Dropped " + joined(parts, ", ");
}

std::string Outcome::summary() const {
    const auto entry = [](const auto& fusion) { return formatted("{} {}", fusion.second, fusion.first); };
    std::string text;
    for (const Edited& edit : edits) {
        text += formatted("{}. {}\n", edit.description, edit.claim);
        if (edit.check)
            text += formatted("Check: {}\n", edit.check->text());
        for (const std::string& warning : edit.warnings)
            text += formatted("Warning: {}\n", warning);
    }
    if (!applied.empty() || edits.empty())
        text += formatted("Applied {}\n", applied.empty() ? "nothing" : joined(applied, ", ", entry));
    if (dropped != Dropped())
        text += droppedText() + "\n";
    if (confirmed > 0)
        text += formatted("{} the same result; the largest difference is {:.2g}\n",
                          counted(confirmed, "match gives", "matches give"), largestError);
    constexpr std::size_t listed = 10;
    for (const auto& [matches, verb] : {std::pair{&leftOut, "Left out"}, {&unchecked, "Applied"}}) {
        for (const MatchCheck& match : *matches | std::views::take(listed))
            text += formatted("{} {} at {}: {}\n", verb, match.fusion, quote(match.node), match.check.text());
        if (matches->size() > listed)
            text += formatted("… and {} more\n", matches->size() - listed);
    }
    for (const MatchPlace& place : excepted | std::views::take(listed))
        text += formatted("Left {} alone\n", place.text());
    if (excepted.size() > listed)
        text += formatted("… and {} more\n", excepted.size() - listed);
    if (!skipped.empty())
        text += formatted("Passed over {} of the recipe that no longer had a place, such as {}\n",
                          counted(skipped.size(), "match", "matches"), skipped.front().text());
    return text;
}

} // namespace fuselens
