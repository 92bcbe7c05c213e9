#include "core/model/operators/lists.h"

#include <algorithm>
#include <array>

namespace fuselens {

std::optional<std::size_t> inputOfList(const Node& node, std::string_view name) {
    if (node.is("Slice")) {
        constexpr std::array<std::string_view, 5> inputs{"data", "starts", "ends", "axes", "steps"};
        return node.opset >= 10 ? std::optional<std::size_t>(std::ranges::find(inputs, name) - inputs.begin())
                                : std::nullopt;
    }
    int since = node.is("Pad") ? 11 : 13;
    if (node.op.starts_with("Reduce") && !node.is("ReduceSum"))
        since = 18;
    return node.opset >= since ? std::optional(1UZ) : std::nullopt;
}

std::optional<Integers> listOf(const Model& model, const Node& node, std::string_view name) {
    if (const auto* list = node.find<Integers>(name))
        return *list;
    const ValueId input = node.input(inputOfList(node, name).value_or(SIZE_MAX));
    return input ? model[input].facts.integers() : Integers();
}

} // namespace fuselens
