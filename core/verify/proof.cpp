#include "core/verify/proof.h"

#include "core/base/text.h"
#include "core/graph/facts.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <ranges>

namespace fuselens {
namespace {

constexpr int mostDraws = 5;

/// How one output has fared over the draws so far.
class Record {
public:
    Proof proof;
    bool settled = false;

    void add(const Tensor& want, const Tensor& got, double tolerance) {
        const auto describe = [](const Tensor& t) {
            return nameOf(t.type) + " " + shapeText(Shape(std::from_range, t.dims));
        };
        if (want.type != got.type || want.dims != got.dims)
            settle({Proof::Answer::Differs, 0, std::format("{} became {}", describe(want), describe(got))});
        else if (want.type == ElementType::Unknown)
            settle({Proof::Answer::NotChecked, 0, "it is not a tensor of numbers"});
        else if (want.bytes() == got.bytes())
            settle({Proof::Answer::Same});
        else if (!isNumeric(want.type))
            settle({Proof::Answer::Differs});
        else
            addNumbers(want.type, want.numbers(), got.numbers(), tolerance);
    }

private:
    void settle(Proof answer) {
        proof = std::move(answer);
        settled = true;
    }

    void addNumbers(ElementType type, const std::vector<double>& want, const std::vector<double>& got,
                    double tolerance) {
        double squares = 0;
        std::size_t ordinary = 0;
        for (const double number : want)
            if (std::abs(number) < 1e30) { // masks hold the lowest float
                squares += number * number;
                ++ordinary;
            }
        const double typical = std::sqrt(squares / static_cast<double>(std::max(ordinary, 1UZ)));
        // Quantised values may round either way, and the smallest float16 steps are absolute.
        const double step = type == ElementType::Int8 || type == ElementType::UInt8 ? 1 : 0;
        const double floor = type == ElementType::Float16 ? 0x1p-22 : 1e-30;
        alwaysOff_.resize(want.size(), true);
        std::size_t off = 0;
        double error = 0;
        for (std::size_t i = 0; i < want.size(); ++i) {
            const bool equal = want[i] == got[i] || (std::isnan(want[i]) && std::isnan(got[i]));
            double difference = equal ? 0 : std::abs(want[i] - got[i]);
            difference = std::isnan(difference) ? HUGE_VAL : difference;
            const double allowed = isFloating(type) ? tolerance * (std::abs(want[i]) + typical) + floor : step;
            const bool isOff = difference > allowed || std::isinf(difference);
            alwaysOff_[i] = alwaysOff_[i] && isOff;
            off += isOff ? 1 : 0;
            error = std::max(error, difference);
        }
        widelyOff_ += off * 20 > want.size() ? 1 : 0;
        smallestError_ = std::min(smallestError_, error);
        if (off == 0)
            settle({Proof::Answer::Same, error});
        else if (++draws_ == mostDraws && (widelyOff_ > mostDraws / 2 || std::ranges::contains(alwaysOff_, true)))
            settle({Proof::Answer::Differs, error});
        else if (draws_ == mostDraws)
            settle({Proof::Answer::Same, smallestError_, "a few elements are ill-conditioned"});
    }

    std::vector<bool> alwaysOff_;
    int draws_ = 0;
    int widelyOff_ = 0;
    double smallestError_ = HUGE_VAL;
};

} // namespace

std::string_view nameOf(Proof::Answer answer) {
    constexpr std::array names{"same", "differs", "not checked"};
    return names.at(static_cast<std::size_t>(answer));
}

std::string Proof::text() const {
    if (answer == Answer::NotChecked)
        return "not checked: " + note;
    std::string result = answer == Answer::Same ? "same result" : "differs";
    if (error > 0)
        result += std::format("{} {:.2g}", answer == Answer::Same ? ", within" : " by", error);
    return note.empty() ? result : std::format("{} ({})", result, note);
}

void Proof::merge(const Proof& other) {
    const auto gravity = [](Answer a) { return a == Answer::Differs ? 2 : static_cast<int>(a == Answer::NotChecked); };
    if (gravity(other.answer) > gravity(answer) || (other.answer == answer && note.empty())) {
        answer = other.answer;
        note = other.note;
    }
    error = std::max(error, other.error);
}

double toleranceFor(ElementType type) {
    // No finer than 1e-4 even for float64, since patterns accept √2 as 1.4142.
    return std::max(1e-4, 20 * roundingOf(type));
}

std::vector<Proof> compareDraws(const std::function<OutputPair(int draw)>& run, double tolerance) {
    std::vector<Record> records;
    for (int draw = 0; draw == 0 || !std::ranges::all_of(records, &Record::settled); ++draw) {
        const auto [want, got] = run(draw);
        records.resize(want.size());
        for (std::size_t i = 0; i < records.size(); ++i)
            if (!records[i].settled)
                records[i].add(want[i], got.at(i), tolerance);
    }
    return records | std::views::transform(&Record::proof) | std::ranges::to<std::vector>();
}

} // namespace fuselens
