// Under ThreadSanitizer, protobuf gives each message another member, which the prebuilt libonnx knows nothing of.
// This header comes first in every file of such a build, and hides the sanitizer from protobuf.
#pragma once

#if __has_include(<absl/base/config.h>)
#include <absl/base/config.h>
#undef ABSL_HAVE_THREAD_SANITIZER
#endif
