// Turns text into token ids and back, with the `tokenizers` package of a Python. No C++ library reads every
// tokenizer.json as that package does. tokenizer_main.py is the child process, and describes the messages.
#pragma once

#include "core/base/process.h"
#include "core/base/progress.h"
#include "core/model/graph/tensor.h"

#include <nlohmann/json_fwd.hpp>

namespace fuselens {

/// Every method throws Error.
class Tokenizer {
public:
    /// Starts the first Python that has the package: that of the chosen runtime, that into which Fuselens's wheel is
    /// installed, or `python3` on the PATH.
    Tokenizer(const std::filesystem::path& file, const Progress& progress);

    /// The ids of each text, with special tokens and without padding. A `limit` other than 0 cuts them short.
    std::vector<Integers> encode(const std::vector<std::string>& texts, std::int64_t limit);
    std::string decode(const Integers& ids);
    /// Each token as the vocabulary spells it.
    std::vector<std::string> tokens(const Integers& ids);

    /// The length at which the file cuts texts short, or 0, and the id that it pads with, if it says so.
    std::int64_t ownLimit = 0;
    std::optional<std::int64_t> padding;

private:
    nlohmann::ordered_json ask(const nlohmann::ordered_json& request);

    Progress progress_;
    std::unique_ptr<ChildProcess> child_;
};

} // namespace fuselens
