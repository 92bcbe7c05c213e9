#include "core/shrink/shrinking.h"

#include "core/shrink/search/budgets.h"

#include <algorithm>

namespace fuselens {
namespace {

const char* unitOf(const Shrinking& found) {
    return found.precision == "float16" ? "node" : "layer";
}

/// The commonest comes first.
std::vector<std::pair<std::string, std::size_t>> countsOfForms(const Shrinking& found) {
    std::map<std::string, std::size_t> counts;
    for (const Shrinking::Part& part : found.parts)
        if (part.isLowered)
            counts[part.form] += found.precision == "float16" ? part.nodes.size() : 1;
    std::vector<std::pair<std::string, std::size_t>> sorted(std::from_range, counts);
    std::ranges::stable_sort(sorted, std::greater(), [](const auto& entry) { return entry.second; });
    return sorted;
}

std::string failureText(const Shrinking& found) {
    const std::string lower = found.precision.empty() ? "a lower precision" : found.precision;
    if (found.parts.empty())
        return found.fixed.empty() ? formatted("The model has no weights that can take {}\n", lower)
                                   : formatted("Nothing can take {} safely and with a gain\n", lower);
    if (found.fileBytes == 0)
        return formatted("Nothing can take {} with {}\n", lower, budgetsText(found.budgets));
    return formatted("The smallest model{} has {}, which is {}\n",
                     found.budgets.empty() ? "" : " with " + budgetsText(found.budgets), byteSize(found.fileBytes),
                     found.maxBytes ? "more than " + byteSize(*found.maxBytes) : "no less than now");
}

std::string measuresText(const Shrinking& found) {
    if (!found.quality)
        return "The error was not measured.\n";
    std::string text;
    if (!found.budgets.empty())
        text += formatted("Budget: {}\n", budgetsText(found.budgets));
    if (found.cosine())
        text += formatted("Cosine: 1 → {} at worst, on {}\n", cosineText(*found.cosine()),
                          found.heldOutSets == 0
                              ? "the one set of inputs, which the search used too"
                              : counted(found.heldOutSets, "held-out set of inputs", "held-out sets of inputs"));
    if (!found.standIns.empty())
        text += formatted("An output is empty or no float, so the measures also cover what it is made from: {}{}\n",
                          joined(found.standIns | std::views::take(5), ", ", quote),
                          found.standIns.size() > 5 ? ", …" : "");
    if (std::ranges::contains(found.quality->figures, Measure::Top1, &Quality::Figure::measure) ||
        found.budgets.contains(Measure::Snr))
        text += found.quality->figuresText();
    if (!found.weakness().empty())
        text += formatted("That is weak evidence, since {}. Give {} real inputs.\n", found.weakness(),
                          found.lacksRealInputs ? "several sets of" : "more");
    return text;
}

} // namespace

std::vector<NodeId> Shrinking::lowered() const {
    std::vector<NodeId> nodes;
    for (std::set<NodeId> seen; const Part& part : parts)
        for (const NodeId id : part.nodes)
            if (part.isLowered && seen.insert(id).second)
                nodes.push_back(id);
    return nodes;
}

std::vector<KeptNode> Shrinking::kept() const {
    std::vector<KeptNode> nodes;
    for (const Part& part : parts)
        for (const NodeId id : part.nodes)
            if (!part.isLowered)
                nodes.emplace_back(id, part.reason);
    nodes.append_range(fixed);
    return nodes;
}

std::optional<double> Shrinking::cosine() const {
    std::optional<double> lowest;
    for (const Quality::Figure& figure : quality ? quality->figures : std::vector<Quality::Figure>())
        if (figure.measure == Measure::Cosine)
            lowest = std::min(lowest.value_or(1), figure.value);
    return lowest;
}

std::string Shrinking::formsText() const {
    std::string text;
    for (const auto& [form, count] : countsOfForms(*this))
        text += formatted("{} in {}, ", text.empty() ? counted(count, unitOf(*this)) : formatted("{}", count), form);
    return text + formatted("and {} unchanged", kept().size());
}

std::string Shrinking::title() const {
    const auto [form, count] = countsOfForms(*this).front();
    const std::size_t all = precision == "float16" ? lowered().size() + kept().size() : parts.size();
    return formatted("{}{} in {}", count < all ? formatted("{} of ", count) : "", counted(all, unitOf(*this)), form);
}

std::string Shrinking::weakness() const {
    if (!emptyOutputs.empty())
        return formatted("the output {} is empty for every set", quote(emptyOutputs.front()));
    if (hasGeneratedInputs)
        return lacksRealInputs ? "the inputs were generated" : "some inputs were generated";
    if (heldOutSets == 0)
        return "there is just one set";
    return quality ? shortageOf(*quality, budgets) : "";
}

std::string Shrinking::summary() const {
    if (!isMet)
        return failureText(*this);
    if (!edit)
        return formatted("The model has {}, so nothing is rounded\n", byteSize(fileBytes));
    std::string text =
        formatted("{}\nWeights: {} → {}\n", formsText(), byteSize(before.weightBytes), byteSize(after.weightBytes));
    if (after.latency)
        text += formatted("Latency{}: {} → {}\n  Change: {}\n",
                          timedAfterTokens > 0 ? formatted(" of one token after {}", timedAfterTokens) : "",
                          durationText(before.latency->median), durationText(after.latency->median),
                          after.latency->changeText());
    if (precision == "float16")
        text += "On a CPU, float16 saves space and no time. The error is measured with the rounding of a GPU.\n";
    else if (lacksRealInputs)
        text += "With real inputs, rounding adapts to them and loses less, and convolutions can compute in int8.\n";
    return text + measuresText(*this);
}

} // namespace fuselens
