# Each unit is compiled as one file. The fusions are in small ones, so that a change to one is quick to try.
add_unit(fuselens_base base/*.cpp)
add_unit(fuselens_graph graph/*.cpp operators/*.cpp shapes/*.cpp edit/*.cpp)
add_unit(fuselens_picture inspect/*.cpp layout/*.cpp preview/*.cpp)
add_unit(fuselens_files proto/*.cpp io/*.cpp runtime/*.cpp verify/*.cpp)
add_unit(fuselens_engine targets/*.cpp match/*.cpp fusions/parts/*.cpp registry/registry.cpp steps/*.cpp survey/*.cpp
    profile/*.cpp session/*.cpp api/*.cpp)
add_unit(fuselens_convert convert/*.cpp support/*.cpp)
add_unit(fuselens_by_hand by_hand/*.cpp by_hand/sizes/*.cpp)
add_unit(fuselens_numbers values/*.cpp shrink/*.cpp weights/*.cpp)
add_unit(fuselens_fusions fusions/*.cpp)
add_unit(fuselens_rules rules/*.cpp)
add_unit(fuselens_texts registry/fusion_files.cpp)
set(units fuselens_base fuselens_graph fuselens_picture fuselens_files fuselens_engine fuselens_fusions fuselens_rules
    fuselens_convert fuselens_by_hand fuselens_numbers fuselens_texts)

# The targets' files become part of the library, hosts first.
set(built_in_targets "")
foreach(name IN ITEMS ort-cpu ort-cuda ort-directml onnx tensorrt)
    file(READ targets/${name}.json text)
    string(APPEND built_in_targets "R\"json(${text})json\",\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS targets/${name}.json)
endforeach()
file(CONFIGURE OUTPUT generated/built_in_targets.inc CONTENT "@built_in_targets@" @ONLY)
file(READ targets/ort-releases.json text)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS targets/ort-releases.json)
file(CONFIGURE OUTPUT generated/ort_releases.inc CONTENT "R\"json(@text@)json\"\n" @ONLY)
target_include_directories(fuselens_engine PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

# So do the fusions' files: a rule to be compiled at the start, and each to be shown in the window.
file(GLOB fusion_files CONFIGURE_DEPENDS fusions/*.rule fusions/*.cpp)
set(built_in_fusions "")
foreach(file IN LISTS fusion_files)
    file(READ ${file} text)
    cmake_path(GET file FILENAME name)
    string(APPEND built_in_fusions "{\"${name}\", R\"file(${text})file\"},\n")
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${fusion_files})
file(CONFIGURE OUTPUT generated/built_in_fusions.inc CONTENT "@built_in_fusions@" @ONLY)
target_include_directories(fuselens_texts PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

# These hold the loops over all nodes. Elsewhere -O2 buys little, and takes a third longer to compile than -O1.
foreach(unit IN ITEMS fuselens_graph fuselens_files fuselens_engine)
    target_compile_options(${unit} PRIVATE $<$<CONFIG:Release>:-O2>)
endforeach()

target_compile_options(fuselens_numbers PRIVATE $<$<CONFIG:Release>:-O3>) # loops over all elements

find_library(GRAPHVIZ_DOT_LAYOUT gvplugin_dot_layout HINTS ${Graphviz_LIBRARY_DIRS} PATH_SUFFIXES graphviz REQUIRED)
find_library(LIBDEFLATE deflate REQUIRED)
foreach(unit IN LISTS units)
    target_link_libraries(${unit} PUBLIC ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf PkgConfig::Graphviz
        nlohmann_json::nlohmann_json)
endforeach()
add_library(fuselens_core SHARED)
target_link_libraries(fuselens_core PRIVATE ${units} ${GRAPHVIZ_DOT_LAYOUT} ${LIBDEFLATE})
cmake_path(GET GRAPHVIZ_DOT_LAYOUT PARENT_PATH graphviz_plugins)
target_link_options(fuselens_core PRIVATE LINKER:-Bsymbolic-functions) # calls within the library are direct
target_link_options(fuselens_core INTERFACE LINKER:-rpath-link,${graphviz_plugins}:${graphviz_plugins}/..)

# The child processes, which hold what may crash or never end. The core looks for them beside itself.
add_executable(fuselens-checker io/checker_main.cpp)
target_link_libraries(fuselens-checker PRIVATE fuselens_base ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
add_executable(fuselens-runner runtime/runner_main.cpp)
find_library(ONNXRUNTIME onnxruntime REQUIRED)
find_path(ONNXRUNTIME_HEADERS onnxruntime_cxx_api.h PATH_SUFFIXES onnxruntime onnxruntime/core/session REQUIRED)
target_link_libraries(fuselens-runner PRIVATE fuselens_base ${ONNXRUNTIME})
target_include_directories(fuselens-runner SYSTEM PRIVATE ${ONNXRUNTIME_HEADERS})
foreach(child IN ITEMS fuselens-checker fuselens-runner)
    set_target_properties(${child} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
    add_dependencies(fuselens_core ${child})
endforeach()
