#include "core/optimize/evidence.h"

#include "core/shrink/search/budgets.h"

#include <algorithm>

namespace fuselens {
namespace {

using Row = std::vector<std::string>;

std::string lossText(const Optimization& found, const Candidate& candidate) {
    const auto figure = candidate.figureOf(found.measure());
    if (figure)
        return traitsOf(found.measure()).text(*figure);
    return candidate.rounding ? "not measured" : "same";
}

std::string limitsText(const Optimization& found) {
    const std::string size = found.maxBytes ? "a size of at most " + byteSize(*found.maxBytes) : "";
    return budgetsText(found.budgets) + (found.budgets.empty() || size.empty() ? "" : " and ") + size;
}

/// Whether the candidate's figures meet the limits, and only the margin for unseen inputs does not.
bool isTooClose(const Optimization& found, const Candidate& candidate) {
    if (candidate.meetsBudgets || candidate.bytes > found.maxBytes.value_or(UINT64_MAX))
        return false;
    const Quality& quality = *candidate.rounding->quality;
    return std::ranges::all_of(quality.figures, [&](const Quality::Figure& figure) { return quality.meets(figure); });
}

/// "12 gelu, 6 attention", with the small simplifications counted together.
std::string fusionsText(const EditSession& now, const EditSession& start) {
    std::vector<std::string> parts;
    std::size_t minor = 0;
    for (const auto& before = start.record().applied; const auto& [name, total] : now.record().applied) {
        const std::size_t count = total - (before.contains(name) ? before.at(name) : 0);
        const Fusion* fusion = now.registry().findFusion(name);
        if (fusion && fusion->isMinor && fusion->phase != Phase::Tuning)
            minor += count;
        else if (count > 0)
            parts.push_back(formatted("{} {}", count, name));
    }
    if (minor > 0)
        parts.push_back(counted(minor, "simplification"));
    return joined(parts, ", ");
}

/// The first and the last column hold words, and the others figures.
std::string aligned(const std::vector<Row>& rows) {
    const auto lengthOf = [](const std::string& text) {
        return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
    };
    std::vector<std::ptrdiff_t> widths(rows.front().size());
    for (const Row& row : rows)
        for (auto [width, cell] : std::views::zip(widths, row))
            width = std::max(width, lengthOf(cell));
    std::string text;
    for (const Row& row : rows) {
        for (const auto [column, cell] : std::views::enumerate(row)) {
            const std::string gap(widths[column] - lengthOf(cell), ' ');
            text += "  " + (column == 0 || column + 1 == std::ssize(row) ? cell + gap : gap + cell);
        }
        text.resize(text.find_last_not_of(' ') + 1);
        text += '\n';
    }
    return text;
}

} // namespace

std::string speedText(double speed) {
    return formatted("{:.{}f}×", speed, speed < 10 ? 2 : 0);
}

std::string headlineOf(const Optimization& found, const Candidate& candidate) {
    const std::string speed = candidate.timing ? speedText(candidate.timing->speed()) + " as fast, " : "";
    const std::string loss = formatted("{}: {}", traitsOf(found.measure()).title, lossText(found, candidate));
    return formatted("{}{}, {}", speed, byteSize(candidate.bytes), candidate.rounding ? loss : "same results");
}

std::string conclusionOf(const Optimization& found) {
    if (!found.chosen)
        return formatted("No model{} has {}.", found.isComplete ? "" : " so far", limitsText(found));
    const Candidate& best = found.candidates[*found.chosen];
    if (best.isSlower())
        return formatted("What you asked for makes it slower than the source: {}.", headlineOf(found, best));
    if (*found.chosen == 0)
        return "Nothing pays, so the graph stays as it is.";
    if (best.timing && !best.timing->isFaster() && !best.isClearlySmallerThan(found.candidates.front()))
        return "Nothing makes it clearly faster or smaller. The result is simpler, and gives the same results.";
    return formatted("The result: {}.", headlineOf(found, best));
}

std::string verdictOn(const Optimization& found, std::size_t candidate) {
    const Candidate& one = found.candidates.at(candidate);
    if (candidate == found.chosen)
        return "chosen";
    if (!one.assumes.empty())
        return "offered";
    if (one.meetsBudgets)
        return one.isSlower() ? "slower than the source" : "";
    if (one.bytes > found.maxBytes.value_or(UINT64_MAX))
        return "too large";
    return isTooClose(found, one) ? "too close to the budget" : "misses the budget";
}

std::vector<Row> tableOf(const Optimization& found) {
    const bool rounds = std::ranges::any_of(found.candidates, &Candidate::rounds);
    std::vector<Row> rows{{""}};
    if (!found.workloads.empty())
        rows.front().emplace_back("speed");
    rows.front().append_range(found.workloads.size() == 1 ? Row{"time"} : found.workloads);
    rows.front().append_range(Row{"size", rounds ? traitsOf(found.measure()).title : "results", ""});
    for (const auto [index, one] : std::views::enumerate(found.candidates)) {
        Row& row = rows.emplace_back(Row{one.name});
        if (one.timing)
            row.push_back(speedText(one.timing->speed()));
        for (std::size_t workload = 0; workload < found.workloads.size(); ++workload)
            row.push_back(durationText(found.secondsOf(one, workload)));
        row.append_range(Row{byteSize(one.bytes), lossText(found, one), verdictOn(found, index)});
    }
    return rows;
}

std::vector<std::string> gainsOf(const Optimization& found, const Candidate& candidate) {
    const Candidate& source = found.candidates.front();
    const Candidate& fused = candidate.rounding ? found.candidates[found.exact] : candidate;
    const auto gainText = [](const Candidate& from, const Candidate& to) {
        return formatted("{} → {}{}", byteSize(from.bytes), byteSize(to.bytes),
                         to.timing ? ", " + speedText(to.timing->speed() / from.timing->speed()) + " as fast" : "");
    };
    std::vector<std::string> lines;
    const Outcome& record = found.sessionOf(fused).record();
    const Outcome& earlier = found.sessionOf(source).record();
    for (const Outcome::Edited& edit : record.edits | std::views::drop(earlier.edits.size()))
        lines.push_back(formatted("First: {}.", edit.description));
    if (const std::string fusions = fusionsText(found.sessionOf(fused), found.start); !fusions.empty())
        lines.push_back(formatted("Fusing: {} → {}, {} ({}).", source.model.operatorCount(),
                                  counted(fused.model.operatorCount(), "node"), gainText(source, fused), fusions));
    for (const auto& [doubts, before, what] : {std::tuple{&record.leftOut, &earlier.leftOut, "Left out"},
                                               {&record.unchecked, &earlier.unchecked, "Applied without a check"}})
        if (const std::size_t count = doubts->size() - before->size(); count > 0)
            lines.push_back(formatted("{}: {}, such as {} at {} ({}).", what, counted(count, "match", "matches"),
                                      doubts->back().fusion, quote(doubts->back().node), doubts->back().check.text()));
    if (const auto& rounding = candidate.rounding) {
        lines.push_back(formatted("Rounding: {} ({}).", gainText(fused, candidate), rounding->formsText()));
        if (!rounding->weakness().empty())
            lines.push_back(formatted("The evidence for its loss is weak, since {}.", rounding->weakness()));
    }
    if (!candidate.assumes.empty())
        lines.push_back(formatted("It assumes that {}.", printable(candidate.assumes, 1000)));
    if (found.traces > 0)
        lines.push_back(
            formatted("The exporter's stack traces, which may hold paths of its machine, are dropped from {}. "
                      "Module names stay.",
                      counted(found.traces, "node")));
    return lines;
}

std::vector<std::string> methodOf(const Optimization& found) {
    std::vector<std::string> lines;
    for (const auto& [change, timing, isTaken] : found.trials)
        lines.push_back(formatted("Tried {}, and {}. Change in time: {}.", change, isTaken ? "took that" : "left that",
                                  timing.total.changeText()));
    for (const Candidate& one : found.candidates)
        if (!one.assumes.empty())
            lines.push_back(formatted(
                "--{} {}, if {}.", one.name,
                one.timing ? formatted("would make the exact model {} as fast",
                                       speedText(one.timing->speed() / found.candidates[found.exact].timing->speed()))
                           : "would fuse more",
                printable(one.assumes, 1000)));
    if (std::ranges::any_of(found.candidates, [&](const Candidate& one) { return isTooClose(found, one); }))
        lines.emplace_back("The budget needs a margin for unseen inputs. More inputs would narrow it, and might admit "
                           "a candidate that is too close now.");
    if (found.workloads.empty())
        lines.push_back(
            formatted("Nothing was timed, so the target's table has chosen the fusions: {}.", found.whyUntimed));
    else if (found.workloads.size() == 1)
        lines.push_back(formatted("Timed with {}.", found.workloads.front()));
    else
        lines.emplace_back("The speed is that of a prompt together with a reply of as many tokens.");
    return lines;
}

std::string summaryOf(const Optimization& found) {
    std::string text = aligned(tableOf(found)) + conclusionOf(found) + "\n";
    if (!found.isComplete)
        text += "The search was stopped, so a longer one may find more.\n";
    const Candidate* best = found.chosen ? &found.candidates[*found.chosen] : nullptr;
    for (const Row& lines : {best ? gainsOf(found, *best) : Row(), methodOf(found)})
        for (const std::string& line : lines)
            text += line + "\n";
    return best && best->rounding ? text + best->rounding->quality->summary() : text;
}

} // namespace fuselens
