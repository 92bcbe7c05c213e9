#include "core/fuse/fusion_files.h"

namespace fuselens {

std::vector<std::pair<std::string_view, std::string_view>> builtInFusionFiles() {
    return {
#include "built_in_fusions.inc"
    };
}

} // namespace fuselens
