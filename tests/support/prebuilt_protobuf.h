// Under ThreadSanitizer, protobuf gives each message another member, which the prebuilt libonnx knows nothing of.
// This header comes first in such a build, and hides the sanitizer from protobuf.
#pragma once

#include <absl/base/config.h>

#undef ABSL_HAVE_THREAD_SANITIZER
