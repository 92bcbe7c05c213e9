find_package(Qt6 REQUIRED COMPONENTS Network Test)

# One program holds all suites, since linking and the heavy headers cost more than the tests do.
file(GLOB_RECURSE suites CONFIGURE_DEPENDS *_test.cpp)
file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_executable(fuselens-tests ${suites} ${support})
set_target_properties(fuselens-tests PROPERTIES AUTOMOC ON RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(fuselens-tests PRIVATE fuselens_ui Qt6::Network Qt6::Test ONNX::onnx ONNX::onnx_proto
    protobuf::libprotobuf)
target_compile_definitions(fuselens-tests PRIVATE
    FUSELENS_ROOT="${PROJECT_SOURCE_DIR}" FUSELENS_PROGRAM="$<TARGET_FILE:fuselens>")
target_compile_options(fuselens-tests PRIVATE -O0)
target_precompile_headers(fuselens-tests PRIVATE <QTest> <filesystem> <format> <random> <ranges>)
add_dependencies(fuselens-tests fuselens)

foreach(file IN LISTS suites)
    get_filename_component(suite ${file} NAME_WE)
    add_test(NAME ${suite} COMMAND fuselens-tests ${suite})
    set_tests_properties(${suite} PROPERTIES ENVIRONMENT QT_QPA_PLATFORM=offscreen TIMEOUT 900)
endforeach()
