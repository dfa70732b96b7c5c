# Instruments all of our code, for scripts/sanitize. Libraries stay as Debian built them.
set(HOWDAH_SANITIZE "" CACHE STRING "What Clang's -fsanitize gets, such as address,undefined or thread")
if(HOWDAH_SANITIZE)
  add_compile_options(-fsanitize=${HOWDAH_SANITIZE} -fno-sanitize-recover=undefined -fno-omit-frame-pointer
    -gline-tables-only -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${HOWDAH_SANITIZE})
  # Instrumentation keeps unused code that the linker otherwise drops, and some of that writes JSON.
  link_libraries(Boost::json)
endif()
