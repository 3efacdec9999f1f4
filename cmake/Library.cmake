# Everything under src/ but the command line.
find_package(fmt REQUIRED)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/")
add_library(wavesmith_core STATIC ${library_sources})
# The same objects serve the program, both libraries and the Python module.
set_target_properties(wavesmith_core PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_compile_options(wavesmith_core PRIVATE -fno-semantic-interposition)
add_dependencies(wavesmith_core wavesmith_isa_tables)
target_include_directories(wavesmith_core PUBLIC
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${WAVESMITH_GENERATED})

# Debian has no static fmt, so base/format.cpp compiles its one source file.
target_include_directories(wavesmith_core SYSTEM PUBLIC $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)

# Of msgpack-c only the writer is used, which is all in its headers.
find_package(PkgConfig REQUIRED)
pkg_check_modules(YAML REQUIRED yaml-0.1)
pkg_check_modules(MD REQUIRED libmd)
pkg_search_module(MSGPACK REQUIRED msgpack-c msgpack)
target_include_directories(wavesmith_core SYSTEM PRIVATE ${YAML_INCLUDE_DIRS} ${MD_INCLUDE_DIRS} ${MSGPACK_INCLUDE_DIRS})
target_link_libraries(wavesmith_core PRIVATE ${YAML_LDFLAGS} ${MD_LDFLAGS})

# The linker needs xxHash, compressed offload bundles zlib and zstd, and demangling libiberty.
find_package(tsl-robin-map REQUIRED)
target_link_libraries(wavesmith_core PUBLIC tsl::robin_map xxhash z zstd iberty)
