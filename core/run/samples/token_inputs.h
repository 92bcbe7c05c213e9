// Fills the inputs of a language model that follow from its token ids: masks, positions, token types and an empty
// cache.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// Where the tokens of one run stand in their sequence.
struct TokenPlace {
    /// How many tokens the cache holds.
    std::int64_t past = 0;
    /// If this is more than the tokens, they are padded on the right with the id `padding`.
    std::int64_t length = 0;
    std::int64_t padding = 0;
};

class TokenInputs {
public:
    /// The inputs that could take token ids. If one is called input_ids, that is the only one.
    static std::vector<ValueId> candidatesIn(const Model& model);

    /// `ids` names one of the candidates. The model must outlive this.
    TokenInputs(const Model& model, const std::string& ids);

    /// The inputs for one sequence. The cache is among them only if it is empty.
    Feed feed(Integers ids, const TokenPlace& place) const;

    const std::string& name() const { return model_[ids_].name; }
    /// The rows of the table of tokens, or INT64_MAX if that is unknown.
    std::int64_t vocabulary() const { return vocabulary_; }
    /// The rows of the table of positions, or 0 if that is unknown.
    std::int64_t mostTokens() const;

private:
    bool belongsToIds(const Value& input) const;

    const Model& model_;
    ValueId ids_;
    std::int64_t vocabulary_;
};

} // namespace fuselens
