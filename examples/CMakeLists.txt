# A project of its own, which uses an installed Wavesmith or, given WAVESMITH_SOURCE, builds it along.
cmake_minimum_required(VERSION 3.25)
project(wavesmith_examples C CXX)

if(WAVESMITH_SOURCE)
  add_subdirectory(${WAVESMITH_SOURCE} wavesmith EXCLUDE_FROM_ALL)
else()
  find_package(wavesmith 0.1 REQUIRED)
endif()

add_executable(tour_cpp cpp/tour.cpp)
target_link_libraries(tour_cpp PRIVATE wavesmith::wavesmith)

add_executable(tour_c c/tour.c)
target_link_libraries(tour_c PRIVATE wavesmith::static)
