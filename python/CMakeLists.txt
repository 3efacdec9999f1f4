# The extension module. pip builds it through pyproject.toml.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(wavesmith_python STABLE_ABI NB_SUPPRESS_WARNINGS module.cpp instruction.cpp binary.cpp programs.cpp)
if(TARGET nanobind-static-abi3)
  set(nanobind_library nanobind-static-abi3)
else()
  set(nanobind_library nanobind-static)
endif()
# Debian 12's robin-map, which the library uses, is too old for nanobind. It brings its own.
target_include_directories(${nanobind_library} BEFORE PRIVATE ${nanobind_ROOT}/../ext/robin_map/include)
target_compile_options(${nanobind_library} PRIVATE -Wno-shadow)
set_target_properties(wavesmith_python PROPERTIES OUTPUT_NAME _core)
target_link_libraries(wavesmith_python PRIVATE wavesmith_core)
target_link_options(wavesmith_python PRIVATE LINKER:--exclude-libs,ALL)

# The command is the program itself, so that it starts without an interpreter.
if(SKBUILD)
  install(TARGETS wavesmith_python DESTINATION wavesmith)
  install(TARGETS wavesmith_program DESTINATION ${SKBUILD_SCRIPTS_DIR})
  file(GLOB nanobind_licence ${nanobind_ROOT}/../../nanobind-*.dist-info/LICENSE ${nanobind_ROOT}/../../nanobind-*.dist-info/licenses/LICENSE)
  wavesmith_install_notices(${SKBUILD_METADATA_DIR}/licenses ${nanobind_licence})
endif()
