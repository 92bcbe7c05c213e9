file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS *.h)
qt_wrap_cpp(mocs ${headers} OPTIONS --no-notes) # AUTOMOC would read all of Qt's headers for each of ours
add_library(fuselens_ui STATIC ${sources} ${mocs})
target_link_libraries(fuselens_ui PUBLIC fuselens_core Qt6::Widgets PRIVATE Qt6::Svg)
target_compile_definitions(fuselens_ui PUBLIC FUSELENS_VERSION="${PROJECT_VERSION}")

file(GLOB_RECURSE resources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/*)
qt_add_resources(fuselens_ui resources BASE ${PROJECT_SOURCE_DIR}/resources FILES ${resources})
