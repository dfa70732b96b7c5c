// The secret that a cluster's daemons share. Every token's password derives from it.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "common/config.h"

namespace howdah::auth {

// Cheap to copy; threads may share one.
class ClusterKey {
 public:
  // A key of these bytes, which may be any secret.
  explicit ClusterKey(std::string_view secret);

  // Reads the file `howdah.cluster.key.file` (default: cluster.key in the configuration folder).
  // Refuses a file that other users may read or write.
  static ClusterKey Load(const Config& config);
  // As Load, but first creates a missing file, with mode 0600.
  static ClusterKey LoadOrCreate(const Config& config);

  // HMAC-SHA256, 32 bytes. A signature made for one `purpose` is worthless for any other.
  std::string Sign(std::string_view purpose, std::string_view message) const;
  // Compares in constant time.
  bool Verify(std::string_view purpose, std::string_view message, std::string_view signature) const;

 private:
  class Hmac;
  std::shared_ptr<const Hmac> hmac_;
};

}  // namespace howdah::auth
