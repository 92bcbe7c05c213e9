#include "app/names.h"

#include "core/base/text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

namespace fuselens::app {

Names::Names(const Model& model) {
    for (const NodeId id : model.nodes())
        add(model[id].name);
    for (const ValueId id : model.values())
        add(model[id].name);
    for (const auto list : {&Graph::inputs, &Graph::outputs})
        for (const ValueId id : model[Model::mainGraph].*list)
            for (const Dim& size : model[id].facts.shape.value_or(Shape()))
                add(size.name());
    names_.erase("");
}

std::vector<std::string> Names::listIn(const std::string& text) const {
    constexpr std::size_t mostCommas = 64;
    const std::vector<std::string> pieces = absl::StrSplit(text, ',');
    std::vector<std::string> list;
    for (std::span<const std::string> rest = pieces; !rest.empty();) {
        const auto trimmed = [&](std::size_t count) {
            const std::string name = joined(rest.first(count), ",");
            return has(name) ? name : std::string(absl::StripAsciiWhitespace(name));
        };
        std::size_t count = std::min(rest.size(), mostCommas);
        while (count > 1 && !has(trimmed(count)))
            --count;
        if (!trimmed(count).empty())
            list.push_back(trimmed(count));
        rest = rest.subspan(count);
    }
    return list;
}

std::vector<std::string> Names::listsIn(const std::vector<std::string>& texts) const {
    std::vector<std::string> all;
    for (const std::string& text : texts)
        all.append_range(listIn(text));
    return all;
}

std::size_t Names::equalsIn(const std::string& text, bool hasAttribute) const {
    for (std::size_t at = text.rfind('='); at != std::string::npos && at > 0; at = text.rfind('=', at - 1))
        if (has(text.substr(0, hasAttribute ? std::min(at, text.rfind('.', at)) : at)))
            return at;
    return text.find('=');
}

} // namespace fuselens::app
