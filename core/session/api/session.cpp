// This file implements the library's public Session and Rule on top of EditSession.
#include "fuselens/session.h"

#include "core/compare/match_checker.h"
#include "core/model/proto/schema.h"
#include "core/session/edit_session.h"
#include "core/session/survey/survey.h"

#include <algorithm>

namespace fuselens {
namespace {

const Facts& factsOfHandle(const Site& site, const Pattern& handle) {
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
        made.push_back(
            r.makeNode({.op = node.op, .domain = node.domain, .attributes = attributes, .opset = node.opset}, inputs));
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
    return nameOf(factsOfHandle(site_, handle).type);
}

std::optional<Integers> Rule::Values::shape(const Pattern& handle) const {
    return factsOfHandle(site_, handle).shape.transform([](const Shape& dims) {
        return Integers(std::from_range,
                        dims | std::views::transform([](const Dim& dim) { return dim.value().value_or(-1); }));
    });
}

std::optional<double> Rule::Values::number(const Pattern& handle) const {
    return factsOfHandle(site_, handle).number();
}

struct Session::State {
    EditSession session;

    static Report perform(std::shared_ptr<const State>& state, const Step& step) {
        EditSession next = state->session;
        const Outcome outcome = next.perform(step);
        state = std::make_shared<State>(std::move(next));
        return {outcome.leftOut.empty() && outcome.unchecked.empty(), outcome.summary()};
    }
};

Session::Session(const std::filesystem::path& model, const std::string& target)
    : state_(std::make_shared<State>(EditSession(EditSession::read(model, target), std::make_shared<MatchChecker>()))) {
}

void Session::add(const Rule& rule) {
    EditSession next = state_->session;
    if (const Fusion* other = next.registry().findFusion(rule.name); other && other->phase == Phase::Own)
        throw Error("there is a rule {} already", quote(rule.name));
    const Condition isRight = [rule](const Site& site) {
        const std::string reason = rule.objection ? rule.objection(Rule::Values(site)) : "";
        return reason.empty() ? MaybeObjection() : Objection{Sentence::plain(reason), site.result};
    };
    auto registry = std::make_shared<Registry>(next.registry());
    registry->add(
        Fusion{.name = rule.name, .pattern = rule.pattern, .where = {isRight}, .replacement = [rule](Rewrite& r) {
                   return emit(r, rule);
               }});
    next.use(registry);
    state_ = std::make_shared<State>(std::move(next));
}

std::vector<Session::Match> Session::matches() const {
    const EditSession& session = state_->session;
    const Survey survey(session.revision(), session.registry().fusions());
    std::vector<Match> all;
    for (const Finding* finding : survey.listed()) {
        Match& match = all.emplace_back(finding->key.fusion->name, session.model()[finding->key.result].name);
        for (const NodeId id : finding->nodes)
            match.nodes.push_back(session.model().label(id));
        match.reason = finding->reason;
        match.id = finding->key.result.index;
    }
    return all;
}

Session::Report Session::apply(const Match& match) {
    const EditSession& session = state_->session;
    if (!session.model().has(ValueId{match.id}))
        throw Error("the model has no value {}", quote(match.result));
    return State::perform(
        state_, steps::ApplyMatches::of(session.model(), {{&session.registry().fusion(match.fusion), {match.id}}}));
}

Session::Report Session::applyAll(const std::vector<std::string>& fusions) {
    return State::perform(state_, fusions.empty() ? steps::ApplyAll::byDefault(state_->session.registry().fusions())
                                                  : steps::ApplyAll{fusions});
}

Session::Report Session::verify() const {
    const Comparison comparison = state_->session.verify();
    return {comparison.check.answer == CheckResult::Answer::Same, comparison.summary(state_->session.model())};
}

std::string Session::save(const std::filesystem::path& path) const {
    std::string leftOut;
    for (EditSession session = state_->session;;)
        try {
            return leftOut + session.exportTo(path, {}).summary();
        } catch (const WrongExport& wrong) {
            const auto& [fusion, node, check] = wrong.culprit().doubt;
            leftOut += formatted("Left out {} at {}: with it, the whole model {}\n", fusion, quote(node), check.text());
            session.takeBack(wrong.culprit());
        }
}

} // namespace fuselens
