add_executable(fuselens main.cpp arguments.cpp describe.cpp fuse.cpp report.cpp verify.cpp)
target_link_libraries(fuselens PRIVATE fuselens_ui CLI11::CLI11 nlohmann_json::nlohmann_json)
