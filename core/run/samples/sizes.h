#pragma once
// The sizes to run a model with.

#include "core/model/graph/model.h"
#include "core/model/shapes/input_roles.h"
#include "core/run/runtime/runtime.h"

namespace fuselens {

/// The sizes of a model's open dimensions for one run, by name.
using Sizes = std::map<std::string, std::int64_t>;

/// What Sizes call an axis of an input: its name, or else as in "x[1]".
std::string dimensionName(const Value& input, std::size_t axis);

/// "batch=2, seq=7".
std::string sizesText(const Sizes& sizes);

/// The sizes that the user, the given tensors or the second model's inputs prescribe for the first. Throws Error if the
/// first has no such size or input.
Sizes fixedSizes(const Model& first, const Model& second, const Sizes& dims, const Feed& inputs);

/// A model's open dimensions, with what each seems to be for and what the graph demands of it.
class Dimensions {
public:
    Dimensions(const Model& model, Sizes fixed);

    /// Sizes to try in turn until the model runs, small ones first. They differ between round 0 and 1.
    std::vector<Sizes> candidates(int round) const;
    /// `sizes`, with those of one role changed as far as they are free.
    Sizes with(const Sizes& sizes, AxisRole role, std::int64_t size) const;
    /// `sizes`, as on a decoder's first step: with 0 for the lengths of caches, as far as they are free.
    Sizes withEmptyCaches(const Sizes& sizes) const;

private:
    struct Dimension {
        std::string name;
        AxisRole role = AxisRole::Length;
        bool isLastAxis = false;
        /// Whether its name or the graph suggests that it is the length of a cache.
        bool mayBeEmpty = false;
    };
    enum class Scheme { AllDistinct, SharedBatch, InnerAsBatch, Equal, OneBatch };

    void learnConstraints(const Model& model);
    Sizes choose(Scheme scheme, std::int64_t unit, int round) const;
    Sizes constrained(Sizes sizes) const;
    bool areSmall(const Sizes& sizes) const;

    std::vector<Dimension> open_;
    /// The shapes of the inputs to generate, with a name for every open size.
    std::vector<Shape> shapes_;
    Sizes fixed_;
    /// Dimensions that must equal another.
    std::map<std::string, std::string> equalTo_;
    /// Dimensions that must be the sum of others.
    std::map<std::string, std::vector<std::string>> sums_;
};

/// For a decoder with a cache, the sizes of one sample with so many new tokens after so many earlier ones. Empty for
/// any other model.
Sizes decoderSizes(const Model& model, std::int64_t tokens, std::int64_t past);

/// A 1 for each dimension that seems to count samples.
Sizes oneSample(const Model& model);

/// Sizes to try in turn, with the most realistic first: one sample of 64 tokens, or one step of a decoder. An image
/// stays small.
std::vector<Sizes> sizesInUse(const Model& model, const Sizes& fixed);

/// A model loads, and fails at all the sizes that were tried.
class NoSizeRuns : public Error {
public:
    NoSizeRuns(std::string_view subject, const Sizes& first, const std::string& cause)
        : Error("{} does not run with {}; it may need other sizes or real inputs. {}", subject, sizesText(first),
                cause),
          cause_(std::make_shared<std::string>(cause)) {}

    /// What the runtime said at the first.
    const std::string& cause() const { return *cause_; }

private:
    std::shared_ptr<const std::string> cause_;
};

/// The first of the `candidates` for which `run` throws no Refusal. Throws NoSizeRuns about `subject` if there is none,
/// and Error if the model does not load.
Sizes firstThatRuns(const std::vector<Sizes>& candidates, std::string_view subject,
                    const std::function<void(const Sizes&)>& run);

} // namespace fuselens
