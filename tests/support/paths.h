// Only paths.cpp knows where the checkout is, so that ccache serves all else in any checkout.
#pragma once

namespace fuselens::tests {

extern const char* const projectFolder;
extern const char* const buildFolder;
extern const char* const environmentFolder;
extern const char* const fuselensProgram;

} // namespace fuselens::tests
