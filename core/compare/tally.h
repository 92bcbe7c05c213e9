#pragma once

#include "core/compare/compare_models.h"
#include "core/compare/diff/difference.h"

namespace fuselens {

/// Adds up what the runs of a comparison show of each output.
class Tally {
public:
    Tally(const Model& first, const Model& second, const Difference& difference);

    /// `want` holds the first model's outputs.
    void add(const Sizes& sizes, const Outputs& want, const std::vector<CheckResult>& checks);
    /// Makes the touched outputs that seem the same not checked.
    void markInconclusive(const std::string& reason) { inconclusiveReason_ = reason; }
    /// Says that each difference gave the same result alone. That settles the outputs that are too noisy to tell.
    void markAudited() { isAudited_ = true; }

    /// Whether several runs have shown nothing but noise.
    bool isAllNoise() const;
    bool hasRun(const Sizes& sizes) const;
    bool differs(std::size_t output) const;
    Comparison result() const;

private:
    struct Record {
        std::string name;
        /// Whether a difference between the models leads to it.
        bool isAffected = true;
        /// Whether it should change with the elements of the inputs.
        bool followsInputs = true;
        /// Of the runs that could tell, and else why the last one could not.
        std::optional<CheckResult> check;
        std::string obstacle;
        /// Of the runs in which it was within a noise too large to tell by.
        std::optional<CheckResult> noisy;
        /// By shape, the hash of the first result.
        std::map<Integers, std::size_t> hashes;
        bool hasElements = false;
        bool hasNumbers = false;
        /// Whether two results of one shape were unequal, or were there at all, and whether none had unequal elements.
        bool varies = false;
        bool repeats = false;
        bool isFlat = true;
    };

    CheckResult verdictOn(std::size_t output) const;

    std::vector<Record> records_;
    std::vector<Comparison::Round> rounds_;
    std::size_t runs_ = 0;
    std::string inconclusiveReason_;
    bool isAudited_ = false;
};

} // namespace fuselens
