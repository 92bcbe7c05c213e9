file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(fuselens ${sources})
target_link_libraries(fuselens PRIVATE fuselens_ui absl::strings CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_options(fuselens PRIVATE -Og) # only wiring, and its two libraries are slow to optimise
