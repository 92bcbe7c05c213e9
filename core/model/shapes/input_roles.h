// Guesses what the inputs of a model are for: masks, positions, token ids and caches. An ONNX file does not say, so the
// guesses come from names and from how the graph uses each input. Inference and input generation both use them.
#pragma once

#include "core/model/graph/draft.h"

namespace fuselens {

enum class AxisRole {
    Batch,
    /// The length of a sequence. For a decoder, that is the number of new tokens.
    Length,
    /// The height or width of an image.
    Side,
    /// The number of tokens in a decoder's cache.
    Past,
    /// Past and new tokens together, as in a decoder's mask.
    Total,
};

/// A guess from the name of the dimension, or else from its position.
AxisRole roleOf(const Value& input, std::size_t axis);
/// True for "past_sequence_length", and false for a sum such as "past_sequence_length + 1".
bool isNameOfCacheLength(const std::string& dimension);

/// Whether the input marks real tokens with 1 and padding with 0.
bool isMask(const Value& input);
/// Whether the input, which holds integers, gives the position of each token.
bool holdsPositions(const Value& input);
/// Whether the input tells a model for sound how many samples make a second.
bool isSampleRate(const Value& input);
/// Whether the input gives the length of each sequence of a batch, without its padding.
bool holdsLengths(const Value& input);
/// Whether the input says which of two sentences each token belongs to.
bool holdsTokenTypes(const Value& input);
/// For an input that holds a part of a decoder's cache: the axis of its tokens.
std::optional<std::size_t> cacheAxisOf(const Value& input);
/// For token ids and other indices: the number of rows in the smallest table that `input` indexes.
std::optional<std::int64_t> rowsIndexedBy(const Model& model, ValueId input);
/// The uses of a value, and of all values that hold its elements in another shape or type.
std::vector<Use> usesOfElements(const Model& model, ValueId value);

/// Inference assumes that the dynamic axes of inputs are at least 1, but a cache starts empty. This allows 0 for every
/// axis that may be the length of a cache. Returns whether that changed an input.
bool letCachesBeEmpty(Draft& model);
/// The named axes along which a Concat joins tensors, each with whether it can be 0 without emptying an output. Empty
/// unless one of them is an axis of an output. This is for checks, which must not rely on the guess above.
std::map<std::string, bool> concatenatedLengths(const Model& model);

} // namespace fuselens
