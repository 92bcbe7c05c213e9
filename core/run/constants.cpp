#include "core/run/constants.h"

#include "core/files/submodel.h"
#include "core/run/loaded_model.h"

namespace fuselens {
namespace {

/// The matcher finds a match several times before applying it, so results are cached, up to this many bytes.
constexpr std::size_t cacheLimit = 1 << 26;

TensorPtr resultOf(const std::string& part) {
    // Always the bundled runtime, so that an export does not depend on where it was checked.
    thread_local const Runtime runtime({.choice = std::make_shared<RuntimeChoice>()});
    thread_local std::unordered_map<std::string, TensorPtr> cache;
    thread_local std::size_t bytes = 0;
    if (bytes > cacheLimit) {
        cache.clear();
        bytes = 0;
    }
    const auto [answer, isNew] = cache.try_emplace(part);
    if (isNew) { // the entry stays null if the run throws
        bytes += part.size();
        answer->second = std::make_shared<Tensor>(LoadedModel({part}, runtime).run({}).at(0));
        bytes += answer->second->byteCount();
    }
    return answer->second;
}

} // namespace

TensorPtr constantFromRuntime(const Model& model, ValueId value) try {
    const Facts& facts = model[value].facts;
    const TensorPtr result =
        resultOf(Runnable::inMemory(anonymousSubmodel(model, {model[value].producer}, {}, {value})).model);
    return result && result->type == facts.type && result->dims == facts.sizes().value_or(result->dims) &&
                   result->count() > 0
               ? result
               : nullptr;
} catch (const Error&) {
    return nullptr;
}

} // namespace fuselens
