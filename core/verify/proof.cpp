#include "core/verify/proof.h"

#include "core/base/text.h"

#include <algorithm>
#include <array>
#include <format>
#include <vector>

namespace fuselens {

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

std::string Proof::figures() const {
    std::vector<std::string> parts;
    if (relativeError)
        parts.push_back(std::format("relative error {:.2g}", *relativeError));
    if (cosine)
        parts.push_back(std::format("cosine {:.6g}", *cosine));
    if (noise)
        parts.push_back(std::format("noise {:.2g}", *noise));
    return joined(parts, ", ");
}

void Proof::merge(const Proof& other) {
    const auto gravity = [](Answer a) { return a == Answer::Differs ? 2 : static_cast<int>(a == Answer::NotChecked); };
    if (gravity(other.answer) > gravity(answer) || (other.answer == answer && note.empty())) {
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
