#include "core/fuse/built_in_rules.h"

namespace fuselens {

std::vector<std::string_view> builtInRules() {
    return {
#include "built_in_rules.inc"
    };
}

} // namespace fuselens
