#include "core/edits/sizes/element_counts.h"

#include <algorithm>
#include <utility>

namespace fuselens {
namespace {

/// Limits the counts that are kept for the model's inputs, and those that a value inherits from upstream.
constexpr std::size_t mostCounts = 32;

bool mayReduce(const Node& node) {
    return node.op.starts_with("Reduce") || node.op.starts_with("Arg") || node.op.starts_with("Global") ||
           node.op.contains("MatMul") || node.is("Gemm") || node.is("Einsum") || node.is("TopK");
}

} // namespace

std::vector<ElementCount> ElementCounts::countsOf(ValueId value, bool areWhollyOpen) const {
    const Shape old = shapeIn(old_, value);
    const Shape now = shapeIn(now_, value);
    std::vector<ElementCount> counts;
    for (std::size_t length = 1; old.size() == now.size() && length <= now.size(); ++length)
        for (std::size_t first = 0; first + length <= now.size(); ++first) {
            const auto open = dynamicAxes_.lengthsIn({now.begin() + first, now.begin() + first + length});
            const auto number = product({old.begin() + first, old.begin() + first + length}).value();
            if (number && open > 0 && (!areWhollyOpen || std::cmp_equal(open, length)))
                counts.push_back({value, first, first + length - 1, *number});
        }
    return counts;
}

void ElementCounts::note(ValueId value) {
    const Shape shape = shapeIn(now_, value);
    for (const ElementCount& count : countsOf(value, true)) {
        if (count.firstAxis == count.lastAxis && now_[value].graph == Model::mainGraph)
            holders_[{shape.size(), count.firstAxis, count.old}] = value;
        if (!now_[value].producer && ofInputs_.size() < mostCounts)
            ofInputs_.push_back(count);
    }
    const Node* node = now_.producerOf(value);
    if (!node || !node->input(0) || !node->bodies().empty())
        return;
    std::vector<ElementCount> counts;
    if (mayReduce(*node) && dynamicAxes_.lengthsIn(shape) < dynamicAxes_.lengthsIn(shapeIn(now_, node->input(0))))
        for (ElementCount& count : counts = countsOf(node->input(0), false))
            count.isReduced = true;
    if (now_.operatorOf(*node).has(trait::elementwise | trait::movesElements | trait::computesNothing | trait::reduces))
        for (const ValueId input : node->inputs)
            for (const ElementCount& count :
                 reduced_.contains(input) ? reduced_.at(input) : std::vector<ElementCount>())
                if (counts.size() < mostCounts && !std::ranges::contains(counts, count))
                    counts.push_back(count);
    reduced_.erase(value);
    if (!counts.empty())
        reduced_[value] = std::move(counts);
}

std::vector<ElementCount> ElementCounts::candidatesFor(const Node& node) const {
    std::vector<ElementCount> counts;
    for (const ValueId input : node.inputs)
        if (reduced_.contains(input))
            counts.append_range(reduced_.at(input));
    for (const ValueId input : node.inputs | std::views::filter(&ValueId::operator bool))
        counts.append_range(countsOf(input, true));
    counts.append_range(ofInputs_);
    return counts;
}

ValueId ElementCounts::holderOf(std::size_t rank, std::size_t axis, std::int64_t oldSize) const {
    const auto found = holders_.find({rank, axis, oldSize});
    return found == holders_.end() ? ValueId() : found->second;
}

} // namespace fuselens
