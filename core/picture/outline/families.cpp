#include "core/picture/outline/families.h"

#include "core/base/text.h"

namespace fuselens {

std::vector<Family> familiesOf(const Model& model, const std::vector<ValueId>& values, const Folding& folding) {
    constexpr std::size_t smallest = 4;
    const auto stemOf = [&](ValueId id) {
        const std::string_view name = model[id].name;
        const std::size_t digit = name.find_first_of("0123456789");
        return name.substr(0, digit == std::string_view::npos ? 0 : digit);
    };
    std::unordered_map<std::string_view, std::vector<ValueId>> byStem;
    for (const ValueId id : values)
        byStem[stemOf(id)].push_back(id);

    std::vector<Family> families;
    for (const ValueId id : values) {
        const std::vector<ValueId>& members = byStem[stemOf(id)];
        const std::string title = printable(stemOf(id)) + "*";
        if (stemOf(id).empty() || members.size() < smallest || !folding.isFolded(title, true))
            families.push_back({.values = {id}});
        else if (id == members.front())
            families.push_back({title, formatted("{} ×{}", title, members.size()), members});
    }
    return families;
}

} // namespace fuselens
