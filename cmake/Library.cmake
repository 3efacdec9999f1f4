# Everything under src/ but the command line. wavesmith_core, with the internal headers, is for this project alone.
find_package(fmt REQUIRED)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/")
add_library(wavesmith_core STATIC ${library_sources})
wavesmith_unite_folders(wavesmith_core)
# The same objects serve the program, both libraries and the Python module.
set_target_properties(wavesmith_core PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_compile_options(wavesmith_core PRIVATE -fno-semantic-interposition -ffunction-sections)
add_dependencies(wavesmith_core wavesmith_isa_tables)
target_include_directories(wavesmith_core PUBLIC
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${WAVESMITH_GENERATED})

# Without optimisation, these headers are most of the work of compiling.
if(WAVESMITH_SANITIZE)
  set(WAVESMITH_COMMON_HEADERS <algorithm> <charconv> <cmath> <functional> <map> <memory> <optional> <span> <string> <vector>)
  target_precompile_headers(wavesmith_core PRIVATE ${WAVESMITH_COMMON_HEADERS})
endif()

# Debian has no static fmt, so base/format.cpp compiles its one source file.
target_include_directories(wavesmith_core SYSTEM PUBLIC $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)

# Of msgpack-c only the writer is used, which is all in its headers.
find_package(PkgConfig REQUIRED)
pkg_check_modules(YAML REQUIRED yaml-0.1)
pkg_check_modules(MD REQUIRED libmd)
pkg_search_module(MSGPACK REQUIRED msgpack-c msgpack)
target_include_directories(wavesmith_core SYSTEM PRIVATE ${YAML_INCLUDE_DIRS} ${MD_INCLUDE_DIRS} ${MSGPACK_INCLUDE_DIRS})

# utfcpp is all in its headers too. Its target's name depends on its version.
find_path(UTFCPP_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)
target_include_directories(wavesmith_core SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR})

# The linker needs xxHash, compressed offload bundles zlib and zstd, and demangling libiberty.
find_package(tsl-robin-map REQUIRED)
set(WAVESMITH_DEPENDENCIES ${YAML_LDFLAGS} ${MD_LDFLAGS} xxhash z zstd iberty)
target_link_libraries(wavesmith_core PUBLIC tsl::robin_map ${WAVESMITH_DEPENDENCIES})
set_source_files_properties(src/api/cpp/version.cpp PROPERTIES COMPILE_DEFINITIONS WAVESMITH_VERSION="${PROJECT_VERSION}")

# Code that runs once for a file or a message is compiled for size, as the command line is.
foreach(folder analysis/mending api/c assembler/kernel base/io disassembler/diff emulator emulator/launch
        object/container object/container/host report)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${folder}/*.cpp)
  list(APPEND cold_sources ${sources})
endforeach()
foreach(file analysis/findings analysis/launch analysis/launchable analysis/rule_table api/cpp/analyze
        api/cpp/disassemble api/cpp/visit assembler/directives/abi_info assembler/directives/recovered
        disassembler/recover/alone disassembler/recover/debug disassembler/recover/expressions
        disassembler/recover/line_directives disassembler/recover/pins object/kernel/describe object/kernel/pal_stages)
  list(APPEND cold_sources ${PROJECT_SOURCE_DIR}/src/${file}.cpp)
endforeach()
if(NOT CMAKE_UNITY_BUILD)  # a file with its own options stays out of its unit
  set_source_files_properties(${cold_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)
endif()

# The emulator's loops over lanes must vectorise, and give the same bits whether or not the host can fuse.
file(GLOB alu_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/emulator/alu/*.cpp)
set(vectorising -fno-math-errno -fno-trapping-math $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>)
set_source_files_properties(${alu_sources} PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS
  "-ffp-contract=off;$<$<CONFIG:Release,RelWithDebInfo>:${vectorising}>")

# What users link: wavesmith::wavesmith is the shared library, and wavesmith::static the archive.
add_library(wavesmith_shared SHARED $<TARGET_OBJECTS:wavesmith_core>)
add_library(wavesmith_static STATIC $<TARGET_OBJECTS:wavesmith_core>)
add_library(wavesmith::wavesmith ALIAS wavesmith_shared)
add_library(wavesmith::static ALIAS wavesmith_static)
foreach(library wavesmith_shared wavesmith_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME wavesmith LINKER_LANGUAGE CXX)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_compile_features(${library} INTERFACE cxx_std_20)
endforeach()

set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
set_target_properties(wavesmith_shared PROPERTIES
  EXPORT_NAME wavesmith VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${exports})
target_link_libraries(wavesmith_shared PRIVATE ${WAVESMITH_DEPENDENCIES})
target_link_options(wavesmith_shared PRIVATE LINKER:--version-script=${exports} LINKER:--gc-sections)

# A program in C does not bring the C++ runtime itself.
set(WAVESMITH_RUNTIME ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER WAVESMITH_RUNTIME INCLUDE REGEX "c\\+\\+|^m$")
set_target_properties(wavesmith_static PROPERTIES EXPORT_NAME static)
target_link_libraries(wavesmith_static PRIVATE ${WAVESMITH_DEPENDENCIES} ${WAVESMITH_RUNTIME})
