howdah_library(howdah_common USES
  Boost::headers OpenSSL::Crypto PkgConfig::Isal PkgConfig::Sasl Threads::Threads
  fmt::fmt protobuf::libprotobuf-lite pugixml::pugixml spdlog::spdlog)
target_compile_definitions(howdah_common PUBLIC HOWDAH_VERSION="${PROJECT_VERSION}")
