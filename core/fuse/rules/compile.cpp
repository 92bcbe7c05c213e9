#include "core/fuse/rules/compile.h"

#include "core/fuse/match/conditions.h"
#include "core/fuse/rules/emitter.h"
#include "core/fuse/rules/predicates.h"
#include "core/fuse/rules/spelling.h"

namespace fuselens::rules {

Fusion compile(Rule rule, const Vocabulary& vocabulary) {
    if (!vocabulary.kernels.empty()) {
        std::vector<std::string> known = vocabulary.kernels;
        known.append_range(vocabulary.operators.byName() | std::views::keys);
        checkSpelling(rule, known);
    }
    const auto scope = std::make_shared<const Scope>(std::move(rule));
    const Rule& written = scope->rule();
    Fusion fusion{.name = written.name,
                  .phase = written.phase,
                  .rank = written.rank,
                  .formula = written.formula,
                  .assumes = written.assumes,
                  .pattern = *written.results.front().handle,
                  .throughCasts = written.casts.has_value(),
                  .hallmarks = scope->hallmarks(),
                  .text = written.text};
    for (const Expression& result : written.results | std::views::drop(1))
        fusion.companions.push_back(*result.handle);
    for (const Expression& condition : written.given)
        fusion.given.push_back(conditionOf(condition, *scope));
    for (const Expression& condition : written.where)
        fusion.where.push_back(conditionOf(condition, *scope));
    if (written.casts)
        fusion.where.emplace_back([handle = scope->value(*written.casts).handle](const Site& site) {
            return site.has(handle) ? patterns::castsKeepPrecisionOf(handle)(site) : MaybeObjection();
        });
    const Emitter emitter(scope, vocabulary.operators);
    fusion.where.append_range(scope->implied());
    fusion.where.append_range(emitter.needs());
    fusion.becomes = written.becomes.empty() ? emitter.becomes() : written.becomes;
    fusion.replacement = emitter;
    return fusion;
}

} // namespace fuselens::rules
