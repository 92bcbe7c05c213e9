#pragma once

#include "core/base/error.h"
#include "core/recipe/step.h"
#include "core/verify/compare_models.h"

namespace fuselens::app {

/// The command line is wrong, rather than a file.
class UsageError : public Error {
public:
    using Error::Error;
};

/// What was typed. Each subcommand takes some of it.
struct Arguments {
    std::string model;
    std::string secondModel;
    std::string output;
    std::string recipe;
    std::string graph;
    std::string fold;
    std::string weights = "auto";
    std::vector<std::string> models;
    std::vector<std::string> nodes;
    std::string target = "ort-cpu";
    std::vector<std::string> only;
    std::vector<std::string> skip;
    /// Each is NAME=VALUE.
    std::vector<std::string> dims;
    std::vector<std::string> inputs;
    bool keepOpset = false;
    bool freezeInitializers = false;
    bool nearMisses = false;
    bool noVerify = false;
    bool json = false;

    /// In the catalogue's order.
    std::vector<const Fusion*> fusions() const;
    std::map<std::string, std::int64_t> sizes() const;
    /// The sizes and the tensors to run with.
    ComparisonOptions runOptions(const Progress& progress) const;
    /// `opened` with the target and the assumptions that were asked for.
    Workpiece prepare(const Model& opened) const;
};

} // namespace fuselens::app
