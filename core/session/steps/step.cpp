#include "core/session/steps/step.h"

namespace fuselens {
namespace {

using namespace steps;

struct Describer {
    std::string operator()(const SetTarget& step) const { return formatted("Target {}", printable(step.target)); }
    std::string operator()(const UseTarget& /*step*/) const { return "Use a target from a file"; }
    std::string operator()(const Edit& step) const { return step.description(); }
    std::string operator()(const KeepOpset& step) const { return step.keep ? "Keep the opset" : "Allow a newer opset"; }
    std::string operator()(const FreezeInitializers& /*step*/) const { return "Treat input defaults as constants"; }
    std::string operator()(const FixDimension& step) const {
        return formatted("Fix {} at {}", printable(step.name), step.size);
    }
    std::string operator()(const UseRules& step) const {
        return formatted("{} the rules of {}", step.text.empty() ? "Drop" : "Use",
                         printable(step.source.substr(step.source.rfind('/') + 1)));
    }
    std::string operator()(const ApplyAll& step) const {
        return step.fusions.size() == 1 ? "Apply all " + step.fusions.front() : "Apply all";
    }
    std::string operator()(const ApplyMatches& step) const {
        if (step.places.size() == 1)
            return formatted("Apply {} at {}", step.places.front().fusion, printable(step.places.front().value));
        return formatted("Apply {} matches", step.places.size());
    }
    std::string operator()(const Except& step) const {
        return formatted("Never {} at {}", step.place.fusion, printable(step.place.value));
    }
    std::string operator()(const Allow& step) const {
        return formatted("Allow {} at {}", step.place.fusion, printable(step.place.value));
    }
};

} // namespace

ApplyAll ApplyAll::byDefault(const std::vector<const Fusion*>& fusions) {
    return {withoutAssumptions(fusions), std::vector<std::string>()};
}

ApplyMatches ApplyMatches::of(const Model& model, const std::vector<MatchKey>& matches) {
    ApplyMatches step;
    for (const MatchKey& match : matches)
        step.places.push_back(MatchPlace::of(model, match));
    return step;
}

std::string describe(const Step& step) {
    return std::visit(Describer(), step);
}

std::string refusalOf(const Edit& edit, const Error& cause) {
    return formatted("{} is refused: {}", quote(edit.description()), cause.what());
}

bool appliesMatches(const Step& step) {
    return std::holds_alternative<ApplyAll>(step) || std::holds_alternative<ApplyMatches>(step);
}

std::optional<Step> asTaken(const Step& step, const Outcome& outcome) {
    if (appliesMatches(step) && !outcome.changesModel())
        return {};
    if (!std::holds_alternative<ApplyMatches>(step))
        return step;
    ApplyMatches applied;
    for (const Outcome::Applied& match : outcome.trail)
        applied.places.push_back(match.place);
    return applied;
}

bool isSetting(const Step& step) {
    return std::holds_alternative<SetTarget>(step) || std::holds_alternative<KeepOpset>(step) ||
           std::holds_alternative<Except>(step) || std::holds_alternative<Allow>(step) ||
           std::holds_alternative<UseRules>(step) || std::holds_alternative<UseTarget>(step);
}

std::vector<Step> settingSteps(const Revision& from, const Revision& to) {
    std::vector<Step> steps;
    if (const std::string& text = to.targetEntry().ownText; !text.empty() && text != from.targetEntry().ownText)
        steps.emplace_back(UseTarget{text});
    else if (from.target != to.target)
        steps.emplace_back(SetTarget{to.target});
    if (from.keepOpset != to.keepOpset)
        steps.emplace_back(KeepOpset{to.keepOpset});
    for (const auto& [source, text] : to.registry->ruleTexts())
        if (!from.registry->ruleTexts().contains(source) || from.registry->ruleTexts().at(source) != text)
            steps.emplace_back(UseRules{source, text});
    return steps;
}

} // namespace fuselens
