// The questions that the user must answer to make a size dynamic. A Div by 6 after a sum over six tokens may take their
// mean, or divide by 6 whatever their number, and the model does not say which.
#pragma once

#include "core/base/error.h"
#include "core/model/graph/ids.h"

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <vector>

namespace fuselens {

/// How a constant that may stand for the old size should behave when the size changes.
enum class Meaning {
    /// The constant does not change.
    Keep,
    /// The constant becomes the new size, or keeps its distance from the end of the axis.
    Follow,
    /// The constant grows in proportion to the size.
    Scale,
};
inline constexpr std::array<std::string_view, 3> meaningNames{"keep", "follow", "scale"};

/// The question about one node that has such a constant.
struct SizeDoubt {
    NodeId node;
    /// The node's key in `SetShapes::baked`.
    std::string name;
    /// For example, "the Div node “mean” has a constant of 6, which may be the size of axis 1 of “x”".
    std::string finding;
    /// What each possible answer does, as in "it takes that size".
    std::map<Meaning, std::string> effects;
    std::optional<Meaning> answer;
};

/// Thrown while some doubts have no answer. The message lists the command-line flags that answer them.
class UnansweredDoubts : public Error {
public:
    UnansweredDoubts(const std::string& question, std::vector<SizeDoubt> doubts)
        : Error("{}", question), doubts_(std::make_shared<std::vector<SizeDoubt>>(std::move(doubts))) {}

    /// All doubts, including the answered ones.
    const std::vector<SizeDoubt>& doubts() const { return *doubts_; }

private:
    std::shared_ptr<const std::vector<SizeDoubt>> doubts_;
};

} // namespace fuselens
