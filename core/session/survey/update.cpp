// This file builds a Survey. Matching a large model again after every edit would be too slow, so the matcher reads the
// model through a log, and each value keeps its read set. After an edit, only the values whose read sets changed are
// stale. An update has six stages, each of which tells the next what it changed: match at the stale values, hide
// matches that lie inside larger ones, choose among matches that compete for the same nodes, seek near misses where no
// match is, choose among those too, and patch the sorted list. A first survey is the same update with every value
// stale.
//
// Example: fusing one Gelu makes stale only the few values whose matching had read its nodes. All other layers keep
// their findings.
#include "core/base/sort_unique.h"
#include "core/fuse/match/site_index.h"
#include "core/session/survey/survey.h"

#include <atomic>
#include <future>
#include <unordered_set>

namespace fuselens {

class Survey::Update {
public:
    Update(Survey& survey, const Progress& progress)
        : survey_(survey), known_(survey.known_), progress_(progress), model_(survey.revision_.model) {
        for (const bool minor : {false, true})
            for (const Fusion* fusion : survey.fusions_)
                if (fusion->isMinor == minor)
                    ranks_.emplace(fusion, static_cast<int>(ranks_.size()));
        for (const Fusion* fusion : survey.fusions_)
            turns_.emplace(fusion, std::pair(fusion->turn(), turns_.size()));
    }

    /// Returns the nodes whose findings have changed.
    std::vector<NodeId> run(const std::vector<ValueId>& stale) {
        findMatches(stale);
        hideNestedMatches();
        chooseMatches();
        findNearMisses();
        chooseNearMisses();
        return updateList();
    }

private:
    /// The matches at one value, and the pieces of the model that were read to find them.
    struct Scan {
        std::vector<Results::Found> matches;
        std::vector<Piece> read;
    };

    /// The fusions whose pattern may end in the node that gives the value. One that only helps other targets is left
    /// out, unless it was asked about alone.
    const std::vector<const Fusion*>& fusionsEndingAt(ValueId value) {
        static const std::vector<const Fusion*> none;
        const Node* node = logged_.has(value) && !logged_[value].stored ? logged_.producerOf(value) : nullptr;
        if (!node)
            return none;
        const auto [entry, isNew] = fusionsByOperator_.try_emplace(node->fullOp());
        if (isNew)
            for (const Fusion* fusion : survey_.fusions_)
                if (fusion->pattern->mayEndIn(node, *model_.operators()) &&
                    (fusion->suits(survey_.revision_.targetEntry()) || survey_.fusions_.size() == 1))
                    entry->second.push_back(fusion);
        return entry->second;
    }

    /// Adds the value to `involved` for the nodes of its matches and near misses, or removes it.
    void indexNodes(ValueId value, bool adds) {
        const auto note = [&](const std::vector<NodeId>& nodes) {
            for (const NodeId node : nodes)
                if (std::vector<ValueId>& values = known_.involved.edit(node); !adds)
                    std::erase(values, value);
                else if (values.empty() || values.back() != value)
                    values.push_back(value);
        };
        const Results& results = known_.results.get(value);
        for (const Results::Found& found : results.matches)
            note(found.match->nodes);
        if (results.misses)
            for (const Results::Missed& missed : *results.misses) {
                note(missed.attempt->nodes);
                note(missed.attempt->hallmarks);
            }
    }

    std::vector<ValueId> resultsOf(const std::vector<NodeId>& nodes) const {
        std::vector<ValueId> values;
        for (const NodeId node : nodes)
            if (model_.has(node))
                for (const ValueId output : model_[node].outputs)
                    if (output)
                        values.push_back(output);
        return values;
    }

    /// Whether the node is in a match that is shown, other than tidying.
    bool isTaken(NodeId node) const {
        for (const ValueId value : known_.involved.get(node))
            for (const Results::Found& found : known_.results.get(value).matches)
                if (found.isShown && !found.match->key.fusion->isMinor && found.match->has(node))
                    return true;
        return false;
    }

    void forgetMisses(ValueId value) {
        if (!known_.results.get(value).misses)
            return;
        indexNodes(value, false);
        for (const Results::Missed& missed : *known_.results[value].misses)
            contested_.append_range(missed.attempt->hallmarks);
        known_.results.edit(value).misses.reset();
        indexNodes(value, true);
        changed_.push_back(value);
    }

    /// All fusions are tried at one value after another, while that part of the model is in the cache.
    Scan scanAt(ValueId value, Finder& finder) {
        Scan scan;
        const std::vector<const Fusion*>& fusions = fusionsEndingAt(value);
        const OperatorDigest before = fusions.empty() ? OperatorDigest() : operatorsBefore(logged_, value);
        for (const Fusion* fusion : fusions)
            if (auto match = fusion->pattern->mayFit(before) ? finder.at(logged_, {fusion, value}) : std::nullopt) {
                const MatchPlace* exclusion = survey_.revision_.excluded.against(logged_, *match);
                scan.matches.push_back(
                    {std::make_shared<Match>(std::move(*match)), exclusion ? std::optional(*exclusion) : std::nullopt});
            }
        scan.read = log_.take();
        return scan;
    }

    void store(ValueId value, Scan scan) {
        forgetMisses(value);
        indexNodes(value, false);
        for (const Results::Found& found : scan.matches)
            rematched_.append_range(found.match->nodes);
        for (const Results::Found& old : known_.results.get(value).matches) {
            rematched_.append_range(old.match->nodes);
            retaken_.append_range(old.match->nodes);
        }
        if (!scan.matches.empty() || !known_.results.get(value).matches.empty())
            known_.results.edit(value).matches = std::move(scan.matches);
        indexNodes(value, true);
        known_.readSets.clear(value);
        known_.readSets.add(value, scan.read);
        changed_.push_back(value);
    }

    void findMatches(const std::vector<ValueId>& stale) {
        // A helper thread works from the other end of the list until the two meet.
        const bool isShared = stale.size() > 2000 && std::ranges::all_of(survey_.fusions_, &Fusion::isThreadSafe);
        std::atomic<std::ptrdiff_t> unclaimed = std::ssize(stale);
        Finder second = known_.finder;
        std::vector<Scan> helperScans;
        auto helper = std::async(isShared ? std::launch::async : std::launch::deferred, [&] {
            for (Update own(survey_, progress_); unclaimed-- > 0;)
                helperScans.push_back(own.scanAt(stale[stale.size() - 1 - helperScans.size()], second));
        });
        try {
            for (std::size_t done = 0; unclaimed-- > 0; ++done) {
                progress_("Matching", done, (isShared ? 1 : 2) * stale.size());
                store(stale[done], scanAt(stale[done], known_.finder));
            }
        } catch (...) {
            unclaimed = 0;
            throw;
        }
        helper.get();
        known_.finder.learnFrom(second);
        for (; !helperScans.empty(); helperScans.pop_back())
            store(stale[stale.size() - helperScans.size()], std::move(helperScans.back()));
    }

    void hideNestedMatches() {
        // Like a blocked match, an excluded one hides no match that Apply all would apply.
        const auto isHidden = [&](const Results::Found& inner) {
            for (const ValueId value : known_.involved.get(inner.match->patch.site))
                for (const Results::Found& outer : known_.results.get(value).matches)
                    if (hides(*outer.match, outer.isPassedOver(), *inner.match, inner.isPassedOver()))
                        return true;
            return false;
        };
        std::vector<ValueId> values = resultsOf(rematched_);
        values.append_range(changed_);
        sortUnique(values);
        for (const ValueId value : values)
            for (std::size_t index = 0; index < known_.results.get(value).matches.size(); ++index)
                if (const Results::Found& found = known_.results[value].matches[index];
                    found.isShown == isHidden(found)) {
                    retaken_.append_range(found.match->nodes);
                    known_.results.edit(value).matches[index].isShown ^= true;
                    changed_.push_back(value);
                }
        sortUnique(retaken_);
    }

    /// Whether Apply all would apply the match, if no other were in its way.
    static bool contends(const Results::Found& found) {
        return found.isShown && !found.isPassedOver() && found.match->key.fusion->assumes.empty();
    }

    /// The first match that Apply all takes before it comes to this one, and that needs a node which this one removes.
    /// Tidying is no rival, since other fusions match before it as well as after it.
    MatchKey rivalOf(const Match& match) const {
        std::pair best(turns_.at(match.key.fusion), MatchKey());
        for (const NodeId node : match.nodes | std::views::filter([&](NodeId id) { return !match.keeps(id); }))
            for (const ValueId value : known_.involved.get(node))
                for (const Results::Found& found : known_.results.get(value).matches)
                    if (const MatchKey key = found.match->key; key.fusion != match.key.fusion &&
                                                               key.fusion->phase != Phase::Tidying && contends(found) &&
                                                               !found.rival.fusion && found.match->has(node))
                        best = std::min(best, std::pair(turns_.at(key.fusion), key));
        return best.second;
    }

    /// A match that yields to a rival is itself none, which may free a later one. So each round looks around the
    /// changes of the round before. There are at most as many rounds as fusions.
    void chooseMatches() {
        for (std::vector<NodeId> nodes = retaken_; !nodes.empty();) {
            std::vector<ValueId> values;
            for (const NodeId node : std::exchange(nodes, {}))
                if (const std::vector<ValueId>& here = known_.involved.get(node);
                    !here.empty() && (values.empty() || here.size() > 1 || here.front() != values.back()))
                    values.append_range(here);
            sortUnique(values);
            for (const ValueId value : values)
                for (std::size_t index = 0; index < known_.results.get(value).matches.size(); ++index) {
                    const Results::Found& found = known_.results[value].matches[index];
                    if (const MatchKey rival = contends(found) ? rivalOf(*found.match) : MatchKey();
                        rival != found.rival) {
                        nodes.append_range(found.match->nodes);
                        known_.results.edit(value).matches[index].rival = rival;
                        changed_.push_back(value);
                    }
                }
            sortUnique(nodes);
        }
    }

    /// Whether a near miss is of use to anyone. A built-in simplification has no formula that the model's author may
    /// have meant, so its near miss counts only if a remedy may exist: it reads an input with a default, or needs sizes
    /// that have names. Whoever asks about one fusion alone hears of all.
    bool isWorthListing(const Attempt& miss) const {
        const Fusion& fusion = *miss.fusion;
        if ((fusion.phase != Phase::Tidying && fusion.phase < Phase::Leftovers) || !fusion.source.empty() ||
            !fusion.assumes.empty() || survey_.fusions_.size() == 1)
            return true;
        if (const ValueId fault = miss.objection.value;
            fault && logged_[fault].stored && !logged_[fault].facts.constant)
            return true;
        const auto& shape = logged_[miss.result].facts.shape;
        return miss.objection.isUnknown && shape &&
               std::ranges::none_of(*shape, [](const Dim& size) { return size.text() == "?"; });
    }

    void findNearMisses() {
        std::vector<ValueId> values = resultsOf(retaken_);
        values.append_range(changed_);
        sortUnique(values);
        for (std::size_t done = 0; const ValueId value : values) {
            progress_("Matching", values.size() + done++, 2 * values.size());
            if (!model_.has(value) || !model_[value].producer || isTaken(model_[value].producer)) {
                forgetMisses(value);
                continue;
            }
            if (known_.results.get(value).misses)
                continue;
            std::vector<Results::Missed> misses;
            for (const Fusion* fusion : fusionsEndingAt(value))
                if (AttemptPtr attempt = nearMissAt(logged_, {fusion, value}); attempt && isWorthListing(*attempt)) {
                    contested_.append_range(attempt->hallmarks);
                    misses.push_back({std::move(attempt)});
                }
            indexNodes(value, false);
            known_.results.edit(value).misses = std::move(misses);
            indexNodes(value, true);
            known_.readSets.add(value, log_.take());
        }
    }

    /// Each site gets one near miss, that of its closest fusion. Attempts that share a hallmark are decided together.
    void chooseNearMisses() {
        struct Candidate {
            const Attempt* attempt;
            std::size_t index;
        };
        std::vector<Candidate> candidates;
        std::unordered_set<const Attempt*> seen;
        std::unordered_set<NodeId> visited;
        for (contested_.append_range(retaken_); !contested_.empty();) {
            const NodeId node = contested_.back();
            contested_.pop_back();
            for (const ValueId value : known_.involved.get(node)) {
                const auto& misses = known_.results[value].misses;
                for (std::size_t index = 0; misses && index < misses->size(); ++index)
                    if (const Attempt* attempt = (*misses)[index].attempt.get();
                        std::ranges::contains(attempt->hallmarks, node) && seen.insert(attempt).second) {
                        candidates.push_back({attempt, index});
                        std::ranges::copy_if(attempt->hallmarks, std::back_inserter(contested_),
                                             [&](NodeId other) { return visited.insert(other).second; });
                    }
            }
        }
        std::ranges::sort(candidates, [this](const Candidate& a, const Candidate& b) {
            return std::tuple(b.attempt->closeness, rankOf(a.attempt->fusion), a.attempt->result) <
                   std::tuple(a.attempt->closeness, rankOf(b.attempt->fusion), b.attempt->result);
        });
        std::unordered_set<NodeId> claimed;
        for (const auto& [attempt, index] : candidates) {
            const bool isShown = std::ranges::none_of(
                attempt->hallmarks, [&](NodeId node) { return claimed.contains(node) || isTaken(node); });
            if (isShown)
                claimed.insert_range(attempt->hallmarks);
            if (std::exchange((*known_.results.edit(attempt->result).misses)[index].isShown, isShown) != isShown)
                changed_.push_back(attempt->result);
        }
    }

    std::vector<NodeId> updateList() {
        std::vector<NodeId> nodes;
        std::vector<const Finding*>& listed = known_.listed;
        std::vector<const Finding*> added;
        const auto placeOf = [&](const Finding* finding) {
            return std::ranges::lower_bound(listed, finding, Finding::precedes);
        };
        sortUnique(changed_);
        for (const ValueId value : changed_) {
            const Results& results = known_.results.get(value);
            std::vector<std::shared_ptr<const Finding>> findings;
            const auto add = [&](Finding finding) {
                finding.fusionRank = rankOf(finding.key.fusion);
                nodes.append_range(finding.nodes);
                added.push_back(findings.emplace_back(std::make_shared<Finding>(std::move(finding))).get());
            };
            for (const Results::Found& found : results.matches)
                if (found.rival.fusion)
                    add(Finding::alternative(found.match, found.rival));
                else if (found.isShown)
                    add(found.exclusion ? Finding::of(found.match, *found.exclusion) : Finding::of(found.match));
            for (const Results::Missed& missed : results.misses.value_or(std::vector<Results::Missed>()))
                if (missed.isShown)
                    add(Finding::of(*missed.attempt));
            for (const auto& old : results.findings) {
                nodes.append_range(old->nodes);
                listed.erase(placeOf(old.get()));
            }
            if (!findings.empty() || !results.findings.empty())
                known_.results.edit(value).findings = std::move(findings);
        }
        std::ranges::sort(added, Finding::precedes);
        for (const Finding* finding : added)
            listed.insert(placeOf(finding), finding);
        return nodes;
    }

    int rankOf(const Fusion* fusion) const { return ranks_.at(fusion); }

    Survey& survey_;
    Knowledge& known_;
    const Progress& progress_;
    const Model& model_;
    ReadLog log_;
    /// Fusions read the model through this copy, which logs each read.
    const Model logged_ = model_.loggingTo(&log_);
    /// The place of each fusion in the list, and in the order of Apply all.
    std::unordered_map<const Fusion*, int> ranks_;
    std::unordered_map<const Fusion*, std::pair<std::pair<Phase, int>, std::size_t>> turns_;
    std::unordered_map<std::string, std::vector<const Fusion*>> fusionsByOperator_;

    /// The values whose results have changed.
    std::vector<ValueId> changed_;
    /// The nodes whose matches have changed, and those for which `isTaken` may have changed.
    std::vector<NodeId> rematched_;
    std::vector<NodeId> retaken_;
    /// The hallmark nodes of the near misses that were added or removed.
    std::vector<NodeId> contested_;
};

Survey::Survey(Revision revision, std::vector<const Fusion*> fusions, const Survey* earlier, const Progress& progress)
    : revision_(std::move(revision)), fusions_(std::move(fusions)), known_{Finder(revision_.searchOptions())} {
    if (const auto stale = earlier ? staleSince(*earlier) : std::nullopt) {
        known_ = earlier->known_;
        changedNodes_ = Update(*this, progress).run(*stale);
    } else {
        const Model& model = revision_.model;
        known_.finder.subexpressions().moveTo(model);
        std::vector<ValueId> results;
        for (const ValueId id : model.values())
            if (model[id].producer)
                results.push_back(id);
        Update(*this, progress).run(results);
    }
    numberFusions(earlier);
}

std::optional<std::vector<ValueId>> Survey::staleSince(const Survey& earlier) const {
    const Model& model = revision_.model;
    const Revision& then = earlier.revision_;
    if (fusions_ != earlier.fusions_ || revision_.searchOptions() != then.searchOptions() ||
        &model.source() != &then.model.source() || model.operators() != then.model.operators() ||
        model.graphs().size() != then.model.graphs().size())
        return {};
    const std::size_t many = 256 + std::min(model.valueIdLimit() / 4, 20'000UZ);
    const Changes changes = model.changesSince(then.model);
    Finder finder = earlier.known_.finder;
    if (changes.nodes.size() > many || !finder.opsetObstaclesHold(model, changes.nodes))
        return {};

    finder.subexpressions().moveTo(model);
    std::vector<ValueId> stale = earlier.known_.readSets.touchedBy(changes);
    stale.append_range(changes.values);
    stale.append_range(finder.subexpressions().affectedBy(changes));
    if (revision_.excluded != then.excluded)
        for (const ExcludedMatches* exclusions : {&revision_.excluded, &then.excluded}) {
            for (const NodeId node : exclusions->nodes())
                stale.append_range(earlier.known_.involved.get(node));
            for (const MatchPlace& place : exclusions->places())
                stale.append_range(place.valuesIn(model));
        }
    sortUnique(stale);
    return stale.size() > many ? std::nullopt : std::optional(std::move(stale));
}

} // namespace fuselens
