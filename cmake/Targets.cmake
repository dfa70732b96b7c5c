# Compiler settings, and the functions that turn a folder into a target.
# Designated initialisers that leave fields at their defaults are the house style.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
if(HOWDAH_WERROR)
  add_compile_options(-Werror)
endif()
add_link_options(-Wl,--as-needed -Wl,--gc-sections)
find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()

set(HOWDAH_GENERATED ${CMAKE_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${HOWDAH_GENERATED})
include_directories(${CMAKE_SOURCE_DIR})
include_directories(SYSTEM ${HOWDAH_GENERATED})

# howdah_library(NAME [EXCLUDE regex] [USES library...])
# A static library of every .cc and .proto file in this folder and below it.
function(howdah_library name)
  cmake_parse_arguments(arg "" EXCLUDE USES ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cc)
  if(arg_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX ${arg_EXCLUDE})
  endif()
  file(GLOB_RECURSE protos CONFIGURE_DEPENDS RELATIVE ${CMAKE_SOURCE_DIR} *.proto)
  foreach(proto ${protos})
    string(REGEX REPLACE "\\.proto$" ".pb" stem ${HOWDAH_GENERATED}/${proto})
    add_custom_command(
      OUTPUT ${stem}.cc ${stem}.h
      COMMAND protobuf::protoc --cpp_out=${HOWDAH_GENERATED} -I${CMAKE_SOURCE_DIR} ${CMAKE_SOURCE_DIR}/${proto}
      DEPENDS ${CMAKE_SOURCE_DIR}/${proto})
    # Protobuf's checks of itself slow every message down.
    set_source_files_properties(${stem}.cc PROPERTIES COMPILE_DEFINITIONS NDEBUG)
    list(APPEND sources ${stem}.cc)
  endforeach()
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${arg_USES})
endfunction()
