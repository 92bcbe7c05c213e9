if(NOT TARGET Fuselens::core)
    get_filename_component(fuselens_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
    add_library(Fuselens::core SHARED IMPORTED)
    # The library brings its own C++ runtime, which may be newer than the one that the linker knows.
    set_target_properties(Fuselens::core PROPERTIES
        IMPORTED_LOCATION "${fuselens_prefix}/lib/fuselens/libfuselens_core.so"
        IMPORTED_SONAME libfuselens_core.so
        INTERFACE_INCLUDE_DIRECTORIES "${fuselens_prefix}/include"
        INTERFACE_COMPILE_FEATURES cxx_std_17
        INTERFACE_LINK_OPTIONS LINKER:--allow-shlib-undefined)
    unset(fuselens_prefix)
endif()
