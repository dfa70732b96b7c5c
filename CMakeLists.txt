cmake_minimum_required(VERSION 3.25)

find_program(CCACHE ccache)
if(CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER AND NOT DEFINED ENV{CMAKE_CXX_COMPILER_LAUNCHER})
  # With a base folder, one clone's cached objects serve the next.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${CMAKE_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2" CACHE STRING "Flags of the optimised build; assertions stay on")
set(CMAKE_BUILD_TYPE Release CACHE STRING "Kind of build")

project(Howdah VERSION 0.1.0 LANGUAGES CXX)

option(HOWDAH_WERROR "Treat compiler warnings as errors" OFF)
option(HOWDAH_TESTS "Define the test and benchmark targets" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)
include(cmake/Sanitizers.cmake)

foreach(folder common ha namenode secondary_namenode client datanode mapreduce web cli)
  if(EXISTS ${CMAKE_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
include(cmake/Install.cmake)
if(HOWDAH_TESTS)
  add_subdirectory(tests EXCLUDE_FROM_ALL)
endif()
