// What a survey can say about a choice that the user is about to make, or wonders about.
#pragma once

#include "core/session/survey/survey.h"

namespace fuselens {

/// Says which other applicable findings could no longer be applied after `matches`. Empty if there are none.
std::string lossText(const Survey& survey, const std::vector<MatchKey>& matches);

/// What one fusion has to say about one node.
struct Reply {
    const Fusion* fusion = nullptr;
    std::string sentence;
};

/// For each fusion of the survey, closest first: that the node is in one of its matches, or why not.
std::vector<Reply> whyNotHere(const Survey& survey, NodeId node);

} // namespace fuselens
