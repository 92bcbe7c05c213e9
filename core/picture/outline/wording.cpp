#include "core/picture/outline/wording.h"

#include "core/base/text.h"
#include "core/model/transaction/assumptions.h"
#include "core/picture/outline/modules.h"

#include <algorithm>
#include <set>

namespace fuselens {

std::string readableValueOf(const Attribute& attribute) {
    // ONNX stores element types and flags as plain integers, but uses each of these names in only one sense.
    static constexpr std::array<std::string_view, 7> types{
        "to", "dtype", "output_dtype", "output_datatype", "stash_type", "precision", "softmax_precision"};
    static constexpr std::array<std::string_view, 21> flags{"allowzero",
                                                            "antialias",
                                                            "ceil_mode",
                                                            "channels_last",
                                                            "count_include_pad",
                                                            "exclude_outside",
                                                            "exclusive",
                                                            "fmod",
                                                            "interleaved",
                                                            "is_causal",
                                                            "keepdims",
                                                            "largest",
                                                            "noop_with_empty_axes",
                                                            "reverse",
                                                            "saturate",
                                                            "select_last_index",
                                                            "sorted",
                                                            "training_mode",
                                                            "transA",
                                                            "transB",
                                                            "upper"};
    const auto* number = std::get_if<std::int64_t>(&attribute.value);
    if (number && *number > 0 && *number < 256 && std::ranges::contains(types, attribute.name))
        return nameOf(static_cast<ElementType>(*number));
    if (number && (*number == 0 || *number == 1) && std::ranges::contains(flags, attribute.name))
        return *number == 1 ? "yes" : "no";
    return attribute.text();
}

std::string shortName(std::string_view name) {
    if (constexpr std::string_view ending = "_output_0"; name.ends_with(ending) && name != ending)
        name.remove_suffix(ending.size());
    if (const std::size_t last = name.rfind('/'); last != std::string_view::npos && last > 0)
        name.remove_prefix(name.rfind('/', last - 1) + 1);
    return printable(name);
}

SizeNames::SizeNames(const Model& model) : replacements_{{"batch_size", "batch"}, {"sequence_length", "seq"}} {
    constexpr std::size_t longest = 14;
    constexpr std::size_t mostReplacements = 64;
    std::vector<std::string> names;
    for (const std::string& name : openDimensions(model))
        names.push_back(printable(name, 40));
    // Of two names that start alike, the longer must be replaced first.
    std::ranges::stable_sort(names, std::greater(), &std::string::size);
    for (const std::string& name : names)
        if (const std::string text = abbreviate(name);
            text.size() > longest && replacements_.size() < mostReplacements) {
            const std::string number = text.substr(text.find_last_not_of("0123456789") + 1);
            replacements_.emplace_back(text, number.empty() || number.size() > 4 ? printable(text, longest - 2)
                                                                                 : "d" + number);
        }
    std::set<std::string> seen;
    const auto areDistinct = [&] {
        seen.clear();
        return std::ranges::all_of(names,
                                   [&](const std::string& name) { return seen.insert(abbreviate(name)).second; });
    };
    for (const std::size_t count : {2UZ, 0UZ})
        if (!areDistinct())
            replacements_.resize(count);
}

std::string SizeNames::abbreviate(std::string text) const {
    for (const auto& [name, brief] : replacements_)
        for (std::size_t at = text.find(name); at != std::string::npos; at = text.find(name, at + brief.size()))
            text.replace(at, name.size(), brief);
    return text;
}

std::string placeOf(const Model& model, NodeId node, const std::vector<NodeId>& others) {
    const std::vector<std::string> path = modulePathOf(model, node);
    std::vector<bool> isShown(path.size());
    bool sharesModule = path.empty();
    for (const NodeId other : others) {
        const std::vector<std::string> theirs = modulePathOf(model, other);
        if (const auto fork = std::ranges::mismatch(path, theirs).in1; fork != path.end())
            isShown[fork - path.begin()] = true;
        else
            sharesModule |= other != node;
    }
    // A numbered block is always named, and so is the module just inside the innermost such block.
    std::size_t inner = path.size() - 1;
    for (std::size_t depth = 0; depth < path.size(); ++depth)
        if (!path[depth].empty() && std::isdigit(static_cast<unsigned char>(path[depth].back())) != 0) {
            isShown[depth] = true;
            inner = depth + 1;
        }
    std::vector<std::string> words;
    if (const Graph& graph = model[model[node].graph]; graph.kind != Graph::Kind::Main)
        words.push_back(printable(graph.name));
    for (std::size_t depth = 0; depth < path.size(); ++depth)
        if (isShown[depth] || depth == inner)
            words.push_back(path[depth]);
    if (const std::string label = model.label(node); sharesModule)
        words.push_back(label.substr(path.empty() ? 0 : label.rfind('/') + 1));
    return joined(words, " · ");
}

} // namespace fuselens
