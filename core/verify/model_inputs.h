#pragma once

#include "core/graph/model.h"
#include "core/verify/runtime.h"

namespace fuselens {

/// The sizes of a model's open dimensions for one run, by name. "" stands for those without a name.
using Sizes = std::map<std::string, std::int64_t>;

/// Sizes to try in turn until the model runs. They differ from round to round, and `fixed` ones stay.
std::vector<Sizes> sizeCandidates(const Model& model, int round, const Sizes& fixed);

/// The rows of the smallest table that `input` indexes, looking through reshapes and casts.
std::optional<std::int64_t> rowsIndexedBy(const Model& model, ValueId input);

/// Inputs that make sense for the model: token ids within their table, positions that count up, and random floats.
/// With `variant` 0 nothing is padded, with 1 masks are padded on the right, and with 2 on the left; conditions
/// alternate. Inputs in `given` are taken as they are, and those with a default keep it.
Feed generateInputs(const Model& model, const Sizes& sizes, const Feed& given, int variant, int draw);

/// "batch=2, seq=7".
std::string sizesText(const Sizes& sizes);

/// The sizes that the user, the given tensors or the second model's inputs prescribe for the first. Throws Error if the
/// first has no such size or input.
Sizes fixedSizes(const Model& first, const Model& second, const Sizes& dims, const Feed& inputs);

/// The first of the `candidates` for which `run` throws no Refusal. Throws Error about `subject` if there is none.
Sizes firstThatRuns(const std::vector<Sizes>& candidates, std::string_view subject,
                    const std::function<void(const Sizes&)>& run);

} // namespace fuselens
