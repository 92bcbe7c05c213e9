#include "core/fuse/registry.h"

#include "core/base/built_in.h"
#include "core/base/error.h"
#include "core/fuse/built_in_rules.h"
#include "core/fuse/order.h"
#include "core/fuse/rules/compile.h"
#include "core/model/proto/schema.h"
#include "core/model/targets/releases.h"

#include <algorithm>
#include <mutex>

namespace fuselens {

const RegistryPtr& Registry::builtIn() {
    static const RegistryPtr shared = [] {
        auto registry = std::make_shared<Registry>();
        registry->operators_ = Operators::builtIn();
        for (const std::string_view file : Target::builtInFiles())
            registry->addTarget(file);
        std::vector<Fusion> fusions = BuiltIn<Fusion>::all();
        for (const std::string_view text : builtInRules())
            for (rules::Rule& rule : rules::parse(text))
                fusions.push_back(rules::compile(std::move(rule), {*registry->operators_}));
        std::ranges::sort(fusions, {}, &Fusion::name);
        for (Fusion& fusion : fusions) {
            fusion.rank = rankOfBuiltIn(fusion.name);
            fusion.isThreadSafe = true;
            registry->add(std::move(fusion));
        }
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
    insert(std::make_shared<const Fusion>(std::move(fusion)));
}

void Registry::insert(const std::shared_ptr<const Fusion>& fusion) {
    std::erase_if(fusions_, [&](const auto& other) { return other->name == fusion->name; });
    fusions_.insert(std::ranges::upper_bound(fusions_, fusion->turn(), {}, &Fusion::turn), fusion);
}

void Registry::addRules(const std::string& source, const std::string& text) {
    rules::Vocabulary vocabulary{*operators_};
    for (const TargetPtr& target : targets_) {
        vocabulary.kernels.append_range(target->kernels | std::views::keys);
        vocabulary.kernels.append_range(target->fused | std::views::keys);
    }
    Registry next = *this;
    std::erase_if(next.fusions_, [&](const auto& fusion) { return fusion->source == source; });
    // A built-in fusion comes back once the rule that took its place has gone.
    for (const auto& fusion : builtIn()->fusions_)
        if (findFusion(fusion->name) && !next.findFusion(fusion->name))
            next.insert(fusion);
    try {
        for (rules::Rule& rule : rules::parse(text)) {
            // The same rule may arrive twice, from its file and from a recipe.
            if (const Fusion* other = next.findFusion(rule.name);
                other && !other->source.empty() && other->text != rule.text)
                throw rules::Mistake(rule.place, "there is a rule {} already{}", quote(rule.name),
                                     other->source == source ? "" : ", in " + printable(other->source));
            Fusion fusion = rules::compile(std::move(rule), vocabulary);
            fusion.source = source;
            next.add(std::move(fusion));
        }
    } catch (const rules::Mistake& mistake) {
        throw FaultyRules(source, mistake.what(), mistake.place.line, mistake.place.column);
    }
    next.ruleTexts_[source] = text;
    if (text.empty())
        next.ruleTexts_.erase(source);
    *this = std::move(next);
}

void Registry::addTarget(std::string_view json) {
    add(Target::parse(json, [this](const std::string& name) { return target(name); }));
}

namespace {

/// Throws Error for a misspelt operator or attribute in a user's target, whose row would silently apply to no node.
/// Operators of domains other than ONNX's and ONNX Runtime's are the user's own, and are not checked.
void requireKnownNames(const Target& own, const Target& cpu) {
    const auto attributesOf = [&](const std::string& op) -> std::optional<std::vector<std::string>> {
        const std::size_t dot = op.rfind('.');
        const std::string domain = dot == std::string::npos ? "" : op.substr(0, dot);
        if (const auto signature = signatureOf(domain, op.substr(dot + 1)))
            return std::vector(std::from_range, signature->attributes | std::views::keys);
        const auto known = attributesInOnnxRuntime(op);
        if (!known && !cpu.kernels.contains(op) &&
            (domain.empty() || domain.starts_with("ai.onnx") || domain == microsoftDomain))
            throw Error("ONNX has no operator {}", quote(op));
        return known;
    };
    std::ranges::for_each(own.kernels | std::views::keys, attributesOf);
    std::ranges::for_each(own.fused | std::views::keys, attributesOf);
    std::ranges::for_each(own.lostAt | std::views::keys, attributesOf);
    for (const std::string& form : own.slow | std::views::keys)
        if (!cpu.slow.contains(form))
            attributesOf(form);
    // One row may be for several operators, of which only some have the attribute.
    std::map<std::pair<std::string, std::string>, bool> isKnown;
    for (const auto& [op, restrictions] : own.restrictions)
        for (const auto known = attributesOf(op); const Restriction& restriction : restrictions)
            for (const std::string& name : restriction.attributes)
                isKnown[{restriction.needs, name}] |= !known || std::ranges::contains(*known, name);
    for (const auto& [row, has] : isKnown)
        if (!has)
            throw Error("no operator of the restriction {} has an attribute {}", quote(row.first), quote(row.second));
}

} // namespace

std::string Registry::addOwnTarget(const std::string& json) {
    Target own = Target::parse(json, [](const std::string& name) { return builtIn()->target(name); });
    if (own.name.empty() || std::ranges::contains(builtIn()->targets_, own.name, &Target::name))
        throw Error("it needs a name that no built-in target has, and not {}", quote(own.name));
    requireKnownNames(own, *builtIn()->target(Target::cpu));
    own.ownText = json;
    std::string name = own.name;
    add(std::move(own));
    return name;
}

void Registry::add(Target target) {
    auto added = std::make_shared<const Target>(std::move(target));
    std::erase_if(targets_, [&](const TargetPtr& other) { return other->name == added->name; });
    const auto place = std::ranges::upper_bound(targets_, added->name, {}, &Target::name);
    targets_.insert(place, std::move(added));
}

std::vector<const Fusion*> Registry::fusions() const {
    return {std::from_range, fusions_ | std::views::transform([](const auto& fusion) { return fusion.get(); })};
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
    if (const auto found = std::ranges::find(targets_, name, &Target::name); found != targets_.end())
        return *found;
    const Target* base = baseTarget(name);
    if (!base || !base->ownText.empty())
        throw Error("there is no target {}. There are {}", quote(name),
                    printable(joined(targets_, ", ", &Target::name), 1000));
    // Targets at a release are made when they are first named, and are the same for all registries.
    static std::mutex mutex;
    static std::map<std::string, TargetPtr, std::less<>> made;
    const std::scoped_lock lock(mutex);
    if (!made.contains(name))
        made.emplace(name, std::make_shared<Target>(base->at(name.substr(base->name.size() + 1))));
    return made.find(name)->second;
}

const Target* Registry::baseTarget(std::string_view name) const {
    const auto found = std::ranges::find(targets_, name.substr(0, name.rfind('@')), &Target::name);
    return found == targets_.end() ? nullptr : found->get();
}

std::string Registry::targetFor(const RuntimeChoice& runtime, std::string wanted) const {
    if (wanted.empty())
        wanted =
            std::ranges::contains(targets_, runtime.targetName(), &Target::name) ? runtime.targetName() : Target::cpu;
    const Target& entry = *target(wanted);
    const bool isOlder = runtime.isOnnxRuntime() && !runtime.python.empty() &&
                         Release::named(runtime.about.version).index < Release::newest().index;
    const bool takesRelease = entry.usesOnnxRuntime() && !entry.release && entry.ownText.empty();
    return isOlder && takesRelease ? target(wanted + "@" + runtime.about.version)->name : entry.name;
}

std::string readTarget(const std::filesystem::path& path) {
    return withFileInErrors("read", path, [&] {
        constexpr std::uint64_t largest = 10'000'000;
        const InputFile file(path);
        if (file.size() > largest)
            throw Error("it is over {}, too large for a target", byteSize(largest));
        std::string text = file.read(0, file.size());
        Registry().addOwnTarget(text);
        return text;
    });
}

std::string readRules(const std::filesystem::path& path) {
    return withFileInErrors("read", path, [&] {
        const InputFile file(path);
        if (file.size() > rules::largestText)
            throw Error("it is over {}, the limit for rules", byteSize(rules::largestText));
        return file.read(0, file.size());
    });
}

void writeRules(std::string_view text, const std::filesystem::path& path) {
    withFileInErrors("write", path, [&] {
        OutputFile file(path);
        file.write(text);
        file.commit();
    });
}

} // namespace fuselens
