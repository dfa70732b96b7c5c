set(targets target.cc argument_target.cc line_target.cc record_target.cc reply_target.cc stored_targets.cc
  text_targets.cc wire_targets.cc)
add_executable(fuzz_driver driver.cc ${targets})
target_link_libraries(fuzz_driver PRIVATE howdah_mapreduce howdah_namenode)
target_compile_options(fuzz_driver PRIVATE -O0)
add_dependencies(tests fuzz_driver)

# The target `libfuzzer`, for scripts/fuzz. Clang compiles only the targets and the parsers, into build/fuzz.
# Their objects come first in the link, so the ordinary libraries supply only the rest.
file(GLOB codecs RELATIVE ${CMAKE_SOURCE_DIR} ${CMAKE_SOURCE_DIR}/common/compression/*.cc)
set(parsers ${codecs}
  client/glob.cc client/path.cc client/hdfs/attribute_values.cc client/shell/mode.cc
  common/byte_coding.cc common/config.cc common/net.cc common/percent_coding.cc common/text.cc
  common/writable.cc common/http/url.cc
  common/auth/delegation_token.cc common/auth/host_list.cc common/auth/key_file.cc common/auth/name_rules.cc
  common/auth/sasl.cc common/auth/token.cc common/auth/token_file.cc
  common/rpc/client_connection.cc common/rpc/client_login.cc common/rpc/framing.cc common/rpc/server_login.cc
  common/rpc/session.cc
  common/transfer/chunk_checksums.cc common/transfer/connection.cc common/transfer/operation.cc
  common/transfer/packet.cc ha/link.cc ha/rules.cc ha/segment.cc namenode/store/edit.cc
  mapreduce/api/cells.cc mapreduce/api/parse.cc mapreduce/task/run.cc
  mapreduce/formats/sequence_file_reader.cc mapreduce/formats/split_reader.cc mapreduce/formats/text_lines.cc
  mapreduce/formats/writable_text.cc
  mapreduce/streaming/aggregate.cc mapreduce/streaming/command.cc mapreduce/streaming/java_hash.cc
  mapreduce/streaming/key_fields.cc)
list(TRANSFORM targets PREPEND tests/fuzz/)
set(folder ${CMAKE_BINARY_DIR}/fuzz)
file(MAKE_DIRECTORY ${folder}/objects)
set(clang clang++-19 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
set(objects)
foreach(source ${parsers} ${targets})
  string(MAKE_C_IDENTIFIER ${source} name)
  set(object ${folder}/objects/${name}.o)
  # Unoptimised, they compile several times faster, and no check is optimised away. Only GCC would define
  # __SANITIZE_ADDRESS__ itself.
  add_custom_command(OUTPUT ${object} DEPENDS ${CMAKE_SOURCE_DIR}/${source} DEPFILE ${object}.d
    COMMAND ${clang} -std=c++20 -O0 -g1 -D_GLIBCXX_ASSERTIONS -D__SANITIZE_ADDRESS__
      -I${CMAKE_SOURCE_DIR} -isystem ${HOWDAH_GENERATED} -MD -MF ${object}.d -c ${CMAKE_SOURCE_DIR}/${source} -o ${object})
  list(APPEND objects ${object})
endforeach()

set(libraries)
howdah_gather_libraries(howdah_mapreduce howdah_ha)
set(own ${libraries})
list(FILTER own INCLUDE REGEX "^howdah_")
list(TRANSFORM libraries REPLACE "^howdah_.*" "$<TARGET_FILE:\\0>")
add_custom_command(OUTPUT ${folder}/libfuzzer DEPENDS ${objects} ${own}
  COMMAND ${clang} -fuse-ld=mold ${objects} ${libraries} -o ${folder}/libfuzzer)
add_custom_target(libfuzzer DEPENDS ${folder}/libfuzzer)
add_dependencies(libfuzzer ${own})
