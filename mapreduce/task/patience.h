#pragma once

#include "common/config.h"

namespace howdah::mapreduce {

// A job shows that its NameNode exists. So a process or a connection that starts on its behalf waits for one
// that is restarting, instead of using up the job's attempts within a second.
inline Config WithPatience(Config config) {
  constexpr const char* kKey = "howdah.client.retry.first-call";
  if (!config.Has(kKey)) config.Set(kKey, "true");
  return config;
}

}  // namespace howdah::mapreduce
