#include "fuselens/session.h"

#include "core/base/text.h"
#include "core/fusions/catalogue.h"
#include "core/io/read.h"
#include "core/io/schema.h"
#include "core/io/write.h"
#include "core/recipe/survey.h"
#include "core/verify/compare_models.h"
#include "core/verify/prover.h"

#include <algorithm>

namespace fuselens {
namespace {

const Facts& factsOf(const Site& site, const Pattern& handle) {
    static const Facts unknown;
    return site.has(handle) ? site.facts(handle) : unknown;
}

Operand emit(Rewrite& r, const Rule& rule) {
    std::vector<Operand> made;
    for (const Rule::NewNode& node : rule.replacement(Rule::Values(r))) {
        std::vector<Operand> inputs;
        for (const auto& input : node.inputs)
            if (const auto* handle = std::get_if<Pattern>(&input))
                inputs.emplace_back(*handle);
            else if (const auto index = static_cast<std::size_t>(std::get<int>(input)); index < made.size())
                inputs.push_back(made[index]);
            else
                throw Error("in the rule {}, {} reads a node that does not come before it", quote(rule.name), node.op);
        const Node kind{.op = node.op, .domain = node.domain, .opset = std::max(node.opset, r.opset())};
        if (const std::size_t required = requiredInputs(kind); inputs.size() < required)
            throw Error("in the rule {}, {} gets {} and needs {}", quote(rule.name), node.op,
                        counted(inputs.size(), "input"), required);
        std::vector<Attribute> attributes;
        for (const auto& entry : node.attributes)
            attributes.push_back(
                std::visit([&](const auto& content) { return Attribute{entry.first, content}; }, entry.second));
        made.push_back(r.make({node.op, node.domain, node.opset}, inputs, attributes));
    }
    if (made.empty())
        throw Error("the rule {} makes no node", quote(rule.name));
    return made.back();
}

} // namespace

bool Rule::Values::has(const Pattern& handle) const {
    return site_.has(handle);
}

std::string Rule::Values::type(const Pattern& handle) const {
    return nameOf(factsOf(site_, handle).type);
}

std::optional<Integers> Rule::Values::shape(const Pattern& handle) const {
    return factsOf(site_, handle).shape.transform([](const Shape& dims) {
        return Integers(std::from_range,
                        dims | std::views::transform([](const Dim& dim) { return dim.value().value_or(-1); }));
    });
}

std::optional<double> Rule::Values::number(const Pattern& handle) const {
    return factsOf(site_, handle).number();
}

struct Session::State {
    Model original;
    Workpiece work;
    std::vector<std::shared_ptr<const Fusion>> rules;
    std::shared_ptr<Prover> prover = std::make_shared<Prover>();

    std::vector<const Fusion*> fusions() const {
        std::vector<const Fusion*> all(std::from_range,
                                       rules | std::views::transform([](const auto& rule) { return rule.get(); }));
        for (const Fusion* fusion : catalogue())
            if (!std::ranges::contains(rules, fusion->name, &Fusion::name))
                all.push_back(fusion);
        return all;
    }

    const Fusion* named(const std::string& name) const {
        for (const Fusion* fusion : fusions())
            if (fusion->name == name)
                return fusion;
        throw Error("there is no fusion {}", quote(name));
    }

    static Report perform(std::shared_ptr<const State>& state, const Step& step) {
        auto next = std::make_shared<State>(*state);
        const Outcome outcome = fuselens::perform(next->work, step, next->prover.get());
        state = std::move(next);
        return {outcome.leftOut.empty() && outcome.unchecked.empty(), outcome.summary()};
    }
};

Session::Session(const std::filesystem::path& model, const std::string& target) {
    if (!targetNamed(target))
        throw Error("there is no target {}", quote(target));
    const Model opened = readModel(model);
    state_ = std::make_shared<State>(opened, Workpiece{opened, *targetNamed(target)});
}

void Session::add(const Rule& rule) {
    if (std::ranges::contains(state_->rules, rule.name, &Fusion::name))
        throw Error("there is a rule {} already", quote(rule.name));
    const Condition isRight = [rule](const Site& site) {
        const std::string reason = rule.objection ? rule.objection(Rule::Values(site)) : "";
        return reason.empty() ? Verdict() : Objection{reason, site.result};
    };
    auto next = std::make_shared<State>(*state_);
    next->rules.push_back(std::make_shared<Fusion>(
        Fusion{.name = rule.name, .pattern = rule.pattern, .where = {isRight}, .replacement = [rule](Rewrite& r) {
                   return emit(r, rule);
               }}));
    state_ = std::move(next);
}

std::vector<Session::Match> Session::matches() const {
    const Model& model = state_->work.model;
    std::vector<Match> all;
    for (const Finding& finding : Survey(state_->work, state_->fusions()).findings())
        all.push_back(
            {finding.key.fusion->name,
             model[finding.key.result].name,
             {std::from_range, finding.nodes | std::views::transform([&](NodeId id) { return model.label(id); })},
             finding.reason,
             finding.key.result.index});
    return all;
}

Session::Report Session::apply(const Match& match) {
    if (!state_->work.model.has(ValueId{match.id}))
        throw Error("the model has no value {}", quote(match.result));
    return State::perform(state_,
                          steps::ApplyMatches::of(state_->work.model, {{state_->named(match.fusion), {match.id}}}));
}

Session::Report Session::applyAll(const std::vector<std::string>& fusions) {
    const auto named = fusions |
                       std::views::transform([this](const std::string& name) { return state_->named(name); }) |
                       std::ranges::to<std::vector>();
    return State::perform(state_, steps::ApplyAll{named.empty() ? withoutAssumptions(state_->fusions()) : named});
}

Session::Report Session::verify() const {
    const Comparison comparison = compareModels(state_->original, state_->work.model);
    return {comparison.proof.answer == Proof::Answer::Same, comparison.summary(state_->work.model)};
}

std::string Session::save(const std::filesystem::path& path) const {
    return exportModel(state_->work.model, state_->original, path).summary();
}

} // namespace fuselens
