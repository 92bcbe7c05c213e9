# The wings of the interface, from the ground up. docs/architecture.md says what each is for.
add_wing(canvas USES fuselens_core Qt6::Widgets Qt6::Svg)
add_wing(document USES fuselens_canvas)
add_wing(report USES fuselens_document pantor::inja)
add_wing(dialogs USES fuselens_document)
add_wing(panels USES fuselens_dialogs fuselens_report)
add_wing(window USES fuselens_panels)
target_compile_definitions(fuselens_canvas PUBLIC FUSELENS_VERSION="${PROJECT_VERSION}")
foreach(wing IN ITEMS report dialogs window)
    target_compile_options(fuselens_${wing} PRIVATE -O0) # only wiring, which would take twice as long to compile
endforeach()

add_library(fuselens_ui STATIC)
target_link_libraries(fuselens_ui PUBLIC ${wings})
foreach(wing IN LISTS wings)
    string(REPLACE fuselens_ "" folder ${wing})
    file(GLOB headers CONFIGURE_DEPENDS ${folder}/*.h)
    set(mocs "")
    qt_wrap_cpp(mocs ${headers} OPTIONS --no-notes) # AUTOMOC would read all of Qt's headers for each of ours
    target_sources(${wing} PRIVATE ${mocs})
endforeach()

file(GLOB_RECURSE resources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/*)
qt_add_resources(fuselens_ui resources BASE ${PROJECT_SOURCE_DIR}/resources FILES ${resources})
