howdah_library(howdah_datanode USES howdah_client PkgConfig::RocksDB)
