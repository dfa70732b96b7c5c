# One program per folder: unit/NAME tests the library howdah_NAME and can reach nothing above it.
add_library(unit_main OBJECT main.cc)
target_link_libraries(unit_main PUBLIC Catch2::Catch2 rapidcheck)
# Test code compiles several times faster unoptimised.
target_compile_options(unit_main PUBLIC -O0)

foreach(part common ha namenode client datanode mapreduce)
  file(GLOB sources CONFIGURE_DEPENDS ${part}/*.cc)
  if(sources)
    add_executable(unit_${part} ${sources})
    target_link_libraries(unit_${part} PRIVATE unit_main howdah_${part})
    add_dependencies(tests unit_${part})
  endif()
endforeach()
