// A model does not say which sizes it accepts, so Dimensions proposes candidates and the caller runs them in turn. Each
// dynamic axis gets a role (batch, length, image side, cache length) from its name or position. The graph's size
// constraints then fix some axes, tie some together, and make some the sum of others. A candidate gives sizes to the
// axes by one Scheme and one unit, and is then corrected to satisfy those constraints.
//
// Small, distinct sizes come first, because they are fast and expose mixed-up axes. For example, the inputs ids[batch,
// seq] and cache[batch, past] start with batch=2, seq=7, past=9, and mask[batch, total] gets total=16. Later candidates
// use multiples of 8, 32, 64 and so on, equal sizes, or a batch of one.
#include "core/run/samples/sizes.h"

#include "core/run/samples/size_constraints.h"

#include <algorithm>
#include <set>

namespace fuselens {

std::string dimensionName(const Value& input, std::size_t axis) {
    const std::string name = (*input.facts.shape)[axis].name();
    return name.empty() ? formatted("{}[{}]", input.name, axis) : name;
}

std::string sizesText(const Sizes& sizes) {
    constexpr std::size_t shown = 8;
    if (sizes.empty())
        return "the declared sizes";
    const auto entry = [](const auto& size) { return formatted("{}={}", printable(size.first), size.second); };
    return joined(sizes | std::views::take(shown), ", ", entry) + (sizes.size() > shown ? ", …" : "");
}

Sizes fixedSizes(const Model& first, const Model& second, const Sizes& dims, const Feed& inputs) {
    Sizes fixed = dims;
    std::map<std::string, const Value*> own;
    for (const ValueId id : first[Model::mainGraph].inputs)
        own[first[id].name] = &first[id];
    const auto take = [&](const Value& input, const Shape& shape) {
        for (std::size_t axis = 0; axis < shape.size() && std::cmp_less(axis, input.facts.rank().value_or(0)); ++axis)
            if (!(*input.facts.shape)[axis].value() && shape[axis].value())
                fixed[dimensionName(input, axis)] = *shape[axis].value();
    };
    for (const ValueId id : second[Model::mainGraph].inputs)
        if (own.contains(second[id].name))
            take(*own[second[id].name], second[id].facts.shape.value_or(Shape()));
    for (const auto& [name, tensor] : inputs) {
        if (!own.contains(name))
            throw Error("there is no input {}; there are {}", quote(name), joined(own | std::views::keys, ", ", quote));
        if (own[name]->facts.type != tensor->type)
            throw Error("the input {} is {}, and its file holds {}", quote(name), own[name]->facts.text(),
                        nameOf(tensor->type));
        take(*own[name], Shape(std::from_range, tensor->dims));
    }
    if (dims.empty())
        return fixed;
    const Sizes open = Dimensions(first, {}).candidates(0).front();
    for (const std::string& name : dims | std::views::keys)
        if (!open.contains(name))
            throw Error("no input has a dimension called {}{}", quote(name),
                        open.empty() ? "" : "; there are " + joined(open | std::views::keys, ", ", quote));
    return fixed;
}

Dimensions::Dimensions(const Model& model, Sizes fixed) : fixed_(std::move(fixed)) {
    std::set<std::string> seen;
    const Model named = withInputSizes(model, [&](const Value& input, std::size_t axis) {
        const std::string name = dimensionName(input, axis);
        if (seen.insert(name).second)
            open_.push_back({name, roleOf(input, axis), axis + 1 == input.facts.shape->size(),
                             roleOf(input, axis) == AxisRole::Past || (*input.facts.shape)[axis].least() == 0});
        return Dim::named(name);
    });
    for (const ValueId id : named[Model::mainGraph].inputs)
        if (!named[id].stored && named[id].facts.shape)
            shapes_.push_back(*named[id].facts.shape);
    learnConstraints(named);
    const std::map<std::string, bool> joined = concatenatedLengths(named);
    for (Dimension& dimension : open_)
        if (joined.contains(dimension.name) && dimension.role != AxisRole::Past)
            dimension.mayBeEmpty = joined.at(dimension.name);
}

void Dimensions::learnConstraints(const Model& model) {
    const auto rootOf = [this](std::string name) {
        while (equalTo_.contains(name))
            name = equalTo_[name];
        return name;
    };
    const auto isFree = [this](const std::string& name) { return !name.empty() && !fixed_.contains(name); };
    for (const auto& [a, b] : openConstraints(model)) {
        std::string one = rootOf(a.name());
        std::string other = rootOf(b.name());
        if (isFree(other))
            std::swap(one, other);
        const auto number = a.value() ? a.value() : b.value();
        if (isFree(one) && number > 0)
            fixed_[one] = *number;
        else if (isFree(one) && !other.empty() && one != other)
            equalTo_[one] = other;
        else if (const Dim& sum = a.name().empty() ? a : b;
                 isFree(one) && other.empty() && !sum.value() &&
                 sum == std::ranges::fold_left(sum.symbols(), Dim(), std::plus()))
            sums_[one].assign_range(sum.symbols() | std::views::transform(&Dim::name));
    }
    for (std::string& root : equalTo_ | std::views::values)
        root = rootOf(root);
}

std::vector<Sizes> Dimensions::candidates(int round) const {
    using enum Scheme;
    std::vector<Sizes> all;
    // Some models need multiples, a minimum length, sizes that agree, or a batch of one.
    for (const std::int64_t unit : {1, 8, 32, 64, 128, 256, 512, 1024, 4096, 16384})
        for (const Scheme scheme : {AllDistinct, SharedBatch, InnerAsBatch, Equal, OneBatch})
            if (Sizes sizes = choose(scheme, unit, round);
                (unit == 1 || areSmall(sizes)) && !std::ranges::contains(all, sizes))
                all.push_back(std::move(sizes));
    return all;
}

Sizes Dimensions::choose(Scheme scheme, std::int64_t unit, int round) const {
    Sizes sizes;
    std::int64_t batches = 0;
    std::int64_t others = 0;
    for (const auto& [name, role, isLastAxis, mayBeEmpty] : open_) {
        std::int64_t& size = sizes[name];
        const std::int64_t step = role == AxisRole::Side ? std::max(unit, 8Z << round) : unit;
        if (role == AxisRole::Batch || (scheme == Scheme::InnerAsBatch && role == AxisRole::Length && !isLastAxis)) {
            size = scheme == Scheme::OneBatch ? 1 : 2 + round;
            size += scheme == Scheme::AllDistinct ? round * (batches++ % 3) : 0;
        } else if (scheme == Scheme::Equal) {
            size = std::max(unit, 4Z) * (1 + round);
        } else {
            size = step > 1 ? step * (1 + round + (others + round) % 2) : 7 + 3Z * round + 2 * (others % 8);
            ++others;
        }
    }
    return constrained(std::move(sizes));
}

Sizes Dimensions::constrained(Sizes sizes) const {
    for (auto& [name, size] : sizes)
        size = fixed_.contains(name) ? fixed_.at(name) : size;
    // The length of a decoder's mask is that of its cache and its new tokens together.
    const auto firstSize = [&](const auto& test) {
        const auto found = std::ranges::find_if(open_, test);
        return found == open_.end() ? 0 : sizes.at(found->name);
    };
    const std::int64_t total =
        firstSize([](const Dimension& one) { return one.mayBeEmpty && one.role != AxisRole::Total; }) +
        firstSize([](const Dimension& one) { return !one.mayBeEmpty && one.role == AxisRole::Length; });
    for (const Dimension& dimension : open_)
        if (dimension.role == AxisRole::Total && total > 0 && !fixed_.contains(dimension.name))
            sizes[dimension.name] = total;
    for (const auto& [name, root] : equalTo_)
        if (sizes.contains(name) && sizes.contains(root))
            sizes[name] = sizes[root];
    const auto isKnown = [&](const std::string& name) { return sizes.contains(name); };
    for (const auto& [name, parts] : sums_)
        if (isKnown(name) && std::ranges::all_of(parts, isKnown) && !std::ranges::contains(parts, name))
            sizes[name] = std::ranges::fold_left(parts, 0Z,
                                                 [&](std::int64_t sum, const auto& part) { return sum + sizes[part]; });
    return sizes;
}

Sizes Dimensions::withEmptyCaches(const Sizes& sizes) const {
    Sizes changed = sizes;
    for (const Dimension& dimension : open_)
        if (dimension.mayBeEmpty)
            changed[dimension.name] = 0;
    return constrained(std::move(changed));
}

bool Dimensions::areSmall(const Sizes& sizes) const {
    constexpr std::int64_t mostElements = 1 << 21;
    return std::ranges::all_of(shapes_, [&](const Shape& shape) {
        double count = 1;
        for (const Dim& dim : shape)
            count *= static_cast<double>(dim.value() ? *dim.value() : sizes.at(dim.name()));
        return count <= mostElements || Facts{.shape = shape}.sizes();
    });
}

Sizes Dimensions::with(const Sizes& sizes, AxisRole role, std::int64_t size) const {
    Sizes changed = sizes;
    for (const Dimension& dimension : open_)
        if (dimension.role == role)
            changed[dimension.name] = size;
    changed = constrained(std::move(changed));
    return size <= 1 || areSmall(changed) ? changed : sizes;
}

Sizes batchOfOne(const Model& model) {
    Sizes sizes;
    for (const ValueId id : model[Model::mainGraph].inputs)
        for (const auto [axis, size] : std::views::enumerate(model[id].facts.shape.value_or(Shape())))
            if (!size.value() && !model[id].stored && roleOf(model[id], axis) == AxisRole::Batch)
                sizes[dimensionName(model[id], axis)] = 1;
    return sizes;
}

Sizes decoderSizes(const Model& model, std::int64_t tokens, std::int64_t past) {
    Sizes sizes;
    bool hasPast = false;
    for (const ValueId id : model[Model::mainGraph].inputs)
        for (std::size_t axis = 0; !model[id].stored && std::cmp_less(axis, model[id].facts.rank().value_or(0));
             ++axis) {
            const std::string name = (*model[id].facts.shape)[axis].name();
            const AxisRole role = roleOf(model[id], axis);
            hasPast |= role == AxisRole::Past;
            if (name.empty() || (role == AxisRole::Length && mentions(name, {"encoder"})) || role == AxisRole::Side)
                continue;
            const std::map<AxisRole, std::int64_t> byRole{{AxisRole::Batch, 1},
                                                          {AxisRole::Length, tokens},
                                                          {AxisRole::Past, past},
                                                          {AxisRole::Total, past + tokens}};
            sizes[name] = byRole.at(role);
        }
    return hasPast ? sizes : Sizes();
}

Sizes firstThatRuns(const std::vector<Sizes>& candidates, std::string_view subject,
                    const std::function<void(const Sizes&)>& run) {
    std::string firstRefusal;
    for (const Sizes& sizes : candidates)
        try {
            run(sizes);
            return sizes;
        } catch (const LoadRefusal& refusal) {
            throw Error("{} does not load. {}", subject, refusal.what());
        } catch (const Refusal& refusal) {
            firstRefusal = firstRefusal.empty() ? refusal.what() : firstRefusal;
        }
    throw NoSizeRuns(subject, candidates.front(), firstRefusal);
}

} // namespace fuselens
