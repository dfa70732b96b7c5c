file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_executable(howdah ${sources})
target_link_libraries(howdah PRIVATE howdah_client howdah_datanode howdah_mapreduce_commands howdah_namenode
  howdah_secondary_namenode howdah_web Boost::json)
# The daemons free on one thread what they allocate on another, which is slow with glibc's allocator.
# A sanitizer brings its own.
if(NOT HOWDAH_SANITIZE)
  target_link_libraries(howdah PRIVATE PkgConfig::Jemalloc)
endif()
