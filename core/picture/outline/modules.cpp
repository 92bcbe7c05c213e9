#include "core/picture/outline/modules.h"

#include "core/base/text.h"
#include "core/model/proto/schema.h"

#include <algorithm>
#include <set>
#include <span>

namespace fuselens {
namespace {

using ModulePath = std::vector<std::string>;

constexpr std::size_t deepestPath = 16;
constexpr std::size_t fewestRepeats = 2;
/// Names without a dot need more repeats, since "fc1" and "fc2" are just steps of one block.
constexpr std::size_t fewestWithoutDot = 4;

bool isDigit(char c) {
    return c >= '0' && c <= '9';
}

/// PyTorch lists the scopes from the outside in, such as "['', 'model', 'model.layers.0', 'add_3']".
ModulePath pathFromScopes(std::string_view scopes) {
    const std::size_t end = scopes.rfind("', '");
    const std::size_t start = end == std::string_view::npos || end == 0 ? end : scopes.rfind('\'', end - 1);
    ModulePath path;
    if (start >= end)
        return path;
    for (const auto part :
         scopes.substr(start + 1, end - start - 1) | std::views::split('.') | std::views::take(2 * deepestPath))
        if (const std::string_view word(part); !path.empty() && std::ranges::all_of(word, isDigit))
            path.back() += "." + printable(word, 60);
        else
            path.push_back(printable(word, 60));
    return path;
}

/// Returns "layers.*" for "layers.12", and "" for a name that does not end in a number.
std::string wildcardOf(const std::string& name) {
    return name.empty() || !isDigit(name.back()) ? "" : name.substr(0, name.find_last_not_of("0123456789") + 1) + "*";
}

/// The bounds of the longest run of blocks that have the same operators in the same order. Each block starts at an
/// occurrence of `anchor`, which it may hold several times.
std::vector<std::size_t> longestRun(const std::vector<std::string_view>& operators, std::string_view anchor) {
    std::vector<std::size_t> places;
    for (const auto [place, op] : std::views::enumerate(operators))
        if (op == anchor)
            places.push_back(place);
    std::vector<std::size_t> best{0, 0};
    for (std::size_t stride = 1; stride <= 4; ++stride) {
        std::vector<std::size_t> run;
        const auto endRun = [&] {
            if (run.size() > fewestRepeats && run.back() - run.front() > best.back() - best.front())
                best = run;
        };
        for (const std::size_t place : places | std::views::stride(stride)) {
            const auto block = [&](std::size_t from, std::size_t to) {
                return std::span(operators).subspan(from, to - from);
            };
            if (run.size() >= 2 && !std::ranges::equal(block(run[0], run[1]), block(run.back(), place))) {
                endRun();
                run = {run.back()};
            }
            run.push_back(place);
        }
        endRun();
    }
    return best;
}

/// For a graph without module names, puts the longest run of repeated blocks in modules "block.1", "block.2" and so on.
void nameRepeatedBlocks(const Model& model, const std::vector<NodeId>& nodes, std::vector<ModulePath>& paths) {
    std::vector<std::string_view> operators;
    std::map<std::string_view, std::size_t> counts;
    for (const NodeId id : nodes)
        ++counts[operators.emplace_back(model[id].op)];
    std::vector<std::pair<std::size_t, std::string_view>> anchors;
    for (const auto& [op, count] : counts)
        if (count > fewestRepeats)
            anchors.emplace_back(count, op);
    std::ranges::sort(anchors);
    std::vector<std::size_t> best{0, 0};
    for (const std::string_view anchor : anchors | std::views::values | std::views::take(16))
        if (auto run = longestRun(operators, anchor); run.back() - run.front() > best.back() - best.front())
            best = std::move(run);
    for (std::size_t block = 1; block < best.size(); ++block)
        for (std::size_t place = best[block - 1]; place < best[block]; ++place)
            paths[place] = {formatted("block.{}", block)};
}

} // namespace

ModulePath modulePathOf(const Model& model, NodeId id) {
    while (model[id].origin && !model[id].origin->replaced.empty())
        id = model[id].origin->replaced.front();
    if (const std::string scopes = metadataOf(model[id], "pkg.torch.onnx.name_scopes"); !scopes.empty())
        return pathFromScopes(scopes);
    const std::string_view name = model[id].name;
    ModulePath path;
    for (const auto part : name.substr(0, name.rfind('/') + 1) | std::views::split('/') | std::views::take(deepestPath))
        if (!part.empty())
            path.push_back(printable(std::string_view(part), 60));
    return path;
}

std::string Modules::Module::title() const {
    return path.substr(path.rfind('/') + 1) + (repeats > 0 ? formatted(" ×{}", repeats) : "");
}

Modules::Modules(const Model& model, const std::vector<NodeId>& nodes) : moduleOf_(model.nodeIdLimit()) {
    const auto operations = nodes | std::views::filter([&](NodeId id) { return !model[id].is("Constant"); }) |
                            std::ranges::to<std::vector>();
    std::vector<ModulePath> paths(
        std::from_range, operations | std::views::transform([&](NodeId id) { return modulePathOf(model, id); }));
    if (std::ranges::all_of(paths, &ModulePath::empty))
        nameRepeatedBlocks(model, operations, paths);

    std::map<std::string, std::set<std::string>> siblings;
    for (const ModulePath& path : paths)
        for (std::string parent; const std::string& name : path) {
            if (const std::string wildcard = wildcardOf(name); !wildcard.empty())
                siblings[(parent + '/').append(wildcard)].insert(name);
            (parent += '/') += name;
        }

    std::unordered_map<std::string, int> byPath;
    const auto enter = [&](int parent, const std::string& name) {
        const auto [entry, isNew] = byPath.try_emplace(modules_[parent].path + '/' + name, modules_.size());
        if (isNew)
            modules_.push_back({entry->first, parent});
        ++modules_[entry->second].nodeCount;
        return entry->second;
    };
    modules_.front().nodeCount = operations.size();
    for (const auto [id, path] : std::views::zip(operations, paths)) {
        int& module = moduleOf_[id.index];
        for (std::string parent; const std::string& name : path) {
            if (const auto found = siblings.find(parent + '/' + wildcardOf(name));
                found != siblings.end() &&
                found->second.size() >= (found->first.ends_with(".*") ? fewestRepeats : fewestWithoutDot)) {
                module = enter(module, wildcardOf(name));
                modules_[module].repeats = found->second.size();
            }
            module = enter(module, name);
            (parent += '/') += name;
        }
    }
}

} // namespace fuselens
