cmake_minimum_required(VERSION 3.28)
project(Fuselens VERSION 0.3.0 DESCRIPTION "Inspect and optimize ONNX graphs" LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)
set(CMAKE_ADD_CUSTOM_COMMAND_DEPENDS_EXPLICIT_ONLY ON) # so that the window compiles beside the core
set(CMAKE_AUTOGEN_ORIGIN_DEPENDS OFF) # so that lint can run moc without a build
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/fuselens) # as in an install
add_compile_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers)
add_compile_options(-fno-semantic-interposition) # lets the shared library inline its own functions
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON) # or protobuf would call the program's unoptimised copies of std::string
# GCC misreads std::variant in these two.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized;-Wno-dangling-pointer>")

find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX 1.24 CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Graphviz REQUIRED IMPORTED_TARGET libgvc libcgraph)
pkg_check_modules(Sound REQUIRED IMPORTED_TARGET sndfile soxr)
find_package(Qt6 6.8 REQUIRED COMPONENTS Svg Widgets)
find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(inja CONFIG REQUIRED)
find_package(miniz CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)

# Most of the time of a build goes into the same headers and templates, so the files of a wing are compiled as one.
# Names that are private to a file must therefore differ within its unit. Lint compiles each file alone.
option(FUSELENS_UNITS "Compile the files of each wing as one" ON)
if(FUSELENS_UNITS)
    add_compile_options("$<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1000000>") # collects its garbage less often
endif()
set(CMAKE_UNITY_BUILD ${FUSELENS_UNITS})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# add_wing(NAME USES TARGETS...) makes the target fuselens_NAME of all files under the folder NAME, other than the main
# ones of programs. Its include path is a folder that holds nothing but a link to the wing. So the compiler finds only
# the headers of the wing and of those that it uses, and an include in the wrong direction does not build.
function(add_wing name)
    cmake_parse_arguments(PARSE_ARGV 1 wing "" "" USES)
    cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME parent)
    set(view ${PROJECT_BINARY_DIR}/wings/${name})
    file(MAKE_DIRECTORY ${view}/${parent})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${view}/${parent}/${name} SYMBOLIC)
    file(GLOB_RECURSE files CONFIGURE_DEPENDS ${name}/*.cpp)
    list(FILTER files EXCLUDE REGEX "_main.cpp$")
    add_library(fuselens_${name} OBJECT ${files})
    target_include_directories(fuselens_${name} PUBLIC ${view})
    target_link_libraries(fuselens_${name} PUBLIC ${wing_USES})
    set(wings ${wings} fuselens_${name} PARENT_SCOPE)
endfunction()

# compile_in(TARGET WINGS...) compiles the wings' files as part of TARGET, which saves parsing their headers again. Each
# wing is still preprocessed on its own, which is enough to refuse an include in the wrong direction.
function(compile_in target)
    foreach(wing IN LISTS ARGN)
        get_target_property(files ${wing} SOURCES)
        target_sources(${target} PRIVATE ${files})
        target_compile_options(${wing} PRIVATE -E)
        set_target_properties(${wing} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
        add_dependencies(${target} ${wing})
    endforeach()
    list(REMOVE_ITEM wings ${ARGN})
    set(wings ${wings} PARENT_SCOPE)
endfunction()

add_subdirectory(core)
add_subdirectory(ui)
add_subdirectory(app)
add_subdirectory(packaging)

option(BUILD_TESTING "Build the tests" ON)
if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
endif()
