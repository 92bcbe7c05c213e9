#include "core/compare/tally.h"

#include "core/base/hash.h"
#include "core/compare/judge.h"
#include "core/compare/reach.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace fuselens {
namespace {

using enum CheckResult::Answer;

struct Fingerprint {
    /// Covers only finite elements other than 0, so that NaNs and zeros that move around do not count as variation.
    std::size_t hash = 0;
    bool hasNumbers = false;
    bool isUniform = true;

    static Fingerprint of(const Tensor& tensor) {
        if (!isNumeric(tensor.type))
            return {std::hash<std::string>()(tensor.bytes()), tensor.count() > 0, false};
        Fingerprint fingerprint;
        double last = 0;
        for (std::size_t index = 0; const double number : tensor.numbers()) {
            if (++index; !std::isfinite(number))
                continue;
            fingerprint.hash += number == 0 ? 0 : mix(index, std::bit_cast<std::uint64_t>(number));
            fingerprint.isUniform &= !fingerprint.hasNumbers || number == last;
            fingerprint.hasNumbers = true;
            last = number;
        }
        return fingerprint;
    }
};

} // namespace

Tally::Tally(const Model& first, const Model& second, const Difference& difference) {
    std::array<std::set<NodeId>, 2> changed;
    for (const Difference::Entry& entry : difference.entries) {
        changed[0].insert_range(entry.first);
        changed[1].insert_range(entry.second);
    }
    std::set<std::string> affected = outputsDependingOn(first, [&](NodeId id) { return changed[0].contains(id); });
    affected.merge(outputsDependingOn(second, [&](NodeId id) { return changed[1].contains(id); }));
    const bool affectsAll =
        std::ranges::contains(difference.entries, Difference::Entry::Kind::Interface, &Difference::Entry::kind);

    const auto isFed = [&](ValueId id) {
        return id && first[id].kind == Value::Kind::Input && !first[id].stored && first[id].graph == Model::mainGraph;
    };
    const auto readsInput = [&](NodeId id) {
        return !first[id].is("Shape") && !first[id].is("Size") && std::ranges::any_of(first[id].inputs, isFed);
    };
    const std::set<std::string> following = outputsDependingOn(first, readsInput, true);
    for (const ValueId id : first[Model::mainGraph].outputs)
        records_.push_back(
            {first[id].name, affectsAll || affected.contains(first[id].name), following.contains(first[id].name)});
}

void Tally::add(const Sizes& sizes, const Outputs& want, const std::vector<CheckResult>& checks) {
    ++runs_;
    auto round = std::ranges::find(rounds_, sizes, &Comparison::Round::sizes);
    if (round == rounds_.end()) {
        round = rounds_.insert(round, {sizes});
        for (const auto& [output, check] : std::views::zip(records_, checks))
            round->outputs.push_back({output.name, check});
    }
    for (auto [record, inRound, tensor, check] : std::views::zip(records_, round->outputs, want, checks)) {
        if (check.answer == NotChecked) {
            record.obstacle = check.note;
            if (check.cosine)
                mergeInto(record.noisy, check);
            continue;
        }
        mergeInto(record.check, check);
        if (inRound.check.answer == NotChecked)
            inRound.check = check;
        inRound.check.merge(check);
        record.hasElements |= tensor.count() > 0;
        if (const Fingerprint fingerprint = record.varies ? Fingerprint() : Fingerprint::of(tensor);
            fingerprint.hasNumbers) {
            // A single result cannot show that it follows the inputs, but a flat one suggests that it does not.
            const auto [earlier, isFirst] = record.hashes.try_emplace(tensor.dims, fingerprint.hash);
            record.hasNumbers = true;
            record.varies = earlier->second != fingerprint.hash;
            record.isFlat &= fingerprint.isUniform && (tensor.count() > 1 || fingerprint.hash == 0);
            record.repeats |= !isFirst;
        }
    }
}

bool Tally::isAllNoise() const {
    return runs_ > 1 &&
           std::ranges::all_of(records_, [](const Record& record) { return !record.check && record.noisy; });
}

bool Tally::hasRun(const Sizes& sizes) const {
    return std::ranges::contains(rounds_, sizes, &Comparison::Round::sizes);
}

bool Tally::differs(std::size_t output) const {
    return records_[output].check && records_[output].check->answer == Differs;
}

CheckResult Tally::verdictOn(std::size_t output) const {
    const Record& record = records_[output];
    if (!record.check && record.noisy && isAudited_) {
        CheckResult check = *record.noisy;
        check.answer = Same;
        check.note = "rounding alone changes it as much, and each difference gives the same result when run alone";
        return check;
    }
    if (!record.check)
        return record.noisy.value_or(CheckResult{NotChecked, 0, record.obstacle});
    CheckResult check = *record.check;
    if (check.answer == Differs || !record.isAffected)
        return check;
    std::string reason = inconclusiveReason_;
    if (!record.hasNumbers)
        reason =
            record.hasElements ? "it is NaN or infinite for every input tried" : "it is empty for every input tried";
    else if (record.followsInputs && !record.varies && (record.repeats || record.isFlat))
        reason = "it does not change with the inputs tried, so it may be dead or saturated";
    if (!reason.empty()) {
        check.answer = NotChecked;
        check.note = reason;
    }
    return check;
}

Comparison Tally::result() const {
    Comparison comparison{.rounds = rounds_, .runs = runs_};
    for (std::size_t i = 0; i < records_.size(); ++i) {
        const CheckResult check = verdictOn(i);
        comparison.outputs.push_back({records_[i].name, check});
        comparison.check.merge(check);
        for (Comparison::Round& round : comparison.rounds) {
            CheckResult& own = round.outputs[i].check;
            own.noise = own.noise ? own.noise : check.noise;
            if (check.answer == NotChecked || (own.answer == NotChecked && own.note.empty())) {
                own.answer = NotChecked;
                own.note = check.answer == NotChecked ? check.note : "it was known to differ by then";
            }
        }
    }
    return comparison;
}

} // namespace fuselens
