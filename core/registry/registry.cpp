#include "core/registry/registry.h"

#include "core/base/built_in.h"
#include "core/base/error.h"

#include <algorithm>

namespace fuselens {

const RegistryPtr& Registry::builtIn() {
    static const RegistryPtr shared = [] {
        auto registry = std::make_shared<Registry>();
        registry->operators_ = Operators::builtIn();
        for (const std::string_view file : Target::builtInFiles())
            registry->addTarget(file);
        std::vector<Fusion> fusions = BuiltIn<Fusion>::all();
        std::ranges::sort(fusions, {}, &Fusion::name);
        for (Fusion& fusion : fusions)
            registry->add(std::move(fusion));
        return registry;
    }();
    return shared;
}

void Registry::add(Operator entry) {
    auto operators = std::make_shared<Operators>(*operators_);
    operators->add(std::move(entry));
    operators_ = std::move(operators);
}

void Registry::add(Fusion fusion) {
    std::erase_if(fusions_, [&](const auto& other) { return other->name == fusion.name; });
    const auto place = std::ranges::upper_bound(fusions_, fusion.turn, {}, &Fusion::turn);
    fusions_.insert(place, std::make_shared<const Fusion>(std::move(fusion)));
}

void Registry::addTarget(std::string_view json) {
    auto added =
        std::make_shared<const Target>(Target::parse(json, [this](const std::string& name) { return target(name); }));
    std::erase_if(targets_, [&](const TargetPtr& other) { return other->name == added->name; });
    const auto place = std::ranges::upper_bound(targets_, added->name, {}, &Target::name);
    targets_.insert(place, std::move(added));
}

std::vector<const Fusion*> Registry::fusions() const {
    std::vector<const Fusion*> all;
    all.reserve(fusions_.size());
    for (const auto& fusion : fusions_)
        all.push_back(fusion.get());
    return all;
}

const Fusion* Registry::findFusion(std::string_view name) const {
    const auto found = std::ranges::find(fusions_, name, &Fusion::name);
    return found == fusions_.end() ? nullptr : found->get();
}

const Fusion& Registry::fusion(std::string_view name) const {
    if (const Fusion* found = findFusion(name))
        return *found;
    throw Error("there is no fusion {}", quote(name));
}

const TargetPtr& Registry::target(std::string_view name) const {
    const auto found = std::ranges::find(targets_, name, &Target::name);
    if (found == targets_.end())
        throw Error("there is no target {}", quote(name));
    return *found;
}

} // namespace fuselens
