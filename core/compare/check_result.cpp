#include "core/compare/check_result.h"

#include "core/base/text.h"

#include <algorithm>
#include <array>
#include <vector>

namespace fuselens {

std::string_view nameOf(CheckResult::Answer answer) {
    constexpr std::array names{"same", "differs", "not checked"};
    return names.at(static_cast<std::size_t>(answer));
}

std::string CheckResult::text() const {
    if (answer == Answer::NotChecked)
        return "not checked: " + note;
    std::string result = answer == Answer::Same ? "same result" : "differs";
    if (error > 0)
        result += formatted("{} {:.2g}", answer == Answer::Same ? ", within" : " by", error);
    return note.empty() ? result : formatted("{} ({})", result, note);
}

std::string CheckResult::figures() const {
    std::vector<std::string> parts;
    if (relativeError)
        parts.push_back(formatted("relative error {:.2g}", *relativeError));
    if (cosine)
        parts.push_back("cosine " + cosineText(*cosine));
    if (noise)
        parts.push_back(formatted("noise {:.2g}", *noise));
    return joined(parts, ", ");
}

void CheckResult::merge(const CheckResult& other) {
    const auto severity = [](Answer a) { return a == Answer::Differs ? 2 : static_cast<int>(a == Answer::NotChecked); };
    if (severity(other.answer) > severity(answer) || (other.answer == answer && note.empty()) ||
        (other.answer == Answer::Differs && cosine && (!other.cosine || other.relativeError > relativeError))) {
        answer = other.answer;
        note = other.note;
    }
    error = std::max(error, other.error);
    relativeError = std::max(relativeError, other.relativeError);
    noise = std::max(noise, other.noise);
    if (!cosine || (other.cosine && other.cosine < cosine))
        cosine = other.cosine;
}

} // namespace fuselens
