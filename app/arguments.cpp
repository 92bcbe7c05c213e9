#include "app/arguments.h"

#include "core/base/text.h"
#include "core/fusions/catalogue.h"
#include "core/io/npy.h"

#include <algorithm>
#include <charconv>

namespace fuselens::app {

std::vector<const Fusion*> Arguments::fusions() const {
    for (const auto* names : {&only, &skip})
        for (const std::string& name : *names)
            if (!fusionNamed(name))
                throw UsageError("There is no fusion {}. There are {}.", quote(name),
                                 joined(catalogue(), ", ", &Fusion::name));
    std::vector<const Fusion*> chosen = catalogue();
    std::erase_if(chosen, [&](const Fusion* fusion) {
        return (!only.empty() && !std::ranges::contains(only, fusion->name)) ||
               std::ranges::contains(skip, fusion->name);
    });
    return chosen;
}

std::map<std::string, std::int64_t> Arguments::sizes() const {
    std::map<std::string, std::int64_t> sizes;
    for (const std::string& text : dims) {
        const std::size_t equals = text.rfind('=');
        const char* end = std::to_address(text.end());
        std::int64_t size = 0;
        if (equals == std::string::npos || std::from_chars(&text[equals + 1], end, size).ptr != end || size < 1)
            throw UsageError("--dim takes a name and a size of 1 or more, as in batch=2, and not {}.", quote(text));
        sizes[text.substr(0, equals)] = size;
    }
    return sizes;
}

ComparisonOptions Arguments::runOptions(const Progress& progress) const {
    ComparisonOptions options{.dims = sizes(), .progress = progress};
    for (const std::string& text : inputs) {
        const std::size_t equals = text.find('=');
        if (equals == std::string::npos)
            throw UsageError("--input takes a name and a file, as in input_ids=ids.npy, and not {}.", quote(text));
        options.inputs[text.substr(0, equals)] = readNpy(text.substr(equals + 1));
    }
    return options;
}

Workpiece Arguments::prepare(const Model& opened) const {
    Workpiece work{opened, targetNamed(target).value(), keepOpset};
    if (freezeInitializers)
        perform(work, steps::FreezeInitializers(), nullptr);
    for (const auto& [name, size] : sizes())
        perform(work, steps::FixDimension{name, size}, nullptr);
    return work;
}

} // namespace fuselens::app
