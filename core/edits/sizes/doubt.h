// A model of fixed sizes does not always say what it means at another. A Div by 6 after a sum over six tokens may take
// their mean, or divide by 6 whatever their number. Only the user can tell.
#pragma once

#include "core/base/error.h"
#include "core/model/graph/ids.h"

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <vector>

namespace fuselens {

/// What a constant that may be the old size is meant to do at another.
enum class Meaning {
    /// It stays the number that it is.
    Keep,
    /// It takes the new size, or keeps its distance from the end.
    Follow,
    /// It grows in proportion.
    Scale,
};
inline constexpr std::array<std::string_view, 3> meaningNames{"keep", "follow", "scale"};

/// A node with such a constant.
struct SizeDoubt {
    NodeId node;
    /// What the user's answer calls the node.
    std::string name;
    /// "the Div node “mean” has a constant of 6, which may be the size of axis 1 of “x”".
    std::string finding;
    /// What each possible answer does, as in "it takes that size".
    std::map<Meaning, std::string> effects;
    std::optional<Meaning> answer;
};

/// The user has to answer some doubts. The message spells out the flags that do.
class UnansweredDoubts : public Error {
public:
    UnansweredDoubts(const std::string& question, std::vector<SizeDoubt> doubts)
        : Error("{}", question), doubts_(std::make_shared<std::vector<SizeDoubt>>(std::move(doubts))) {}

    /// Also those that have an answer.
    const std::vector<SizeDoubt>& doubts() const { return *doubts_; }

private:
    std::shared_ptr<const std::vector<SizeDoubt>> doubts_;
};

} // namespace fuselens
