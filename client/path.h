// The full name of a file: which file system, and where in it.
#pragma once

#include <compare>
#include <string>
#include <string_view>

namespace howdah {

class Config;

class Path {
 public:
  Path() = default;
  // `location` is absolute, with no empty, "." or ".." component and no trailing slash.
  Path(std::string scheme, std::string authority, std::string location)
      : scheme_(std::move(scheme)), authority_(std::move(authority)), location_(std::move(location)) {}

  // Completes what a user typed. Without a scheme it is on fs.defaultFS. A relative name starts at
  // /user/NAME on a cluster and at the working folder on file://. Throws kInvalidPath, also for "".
  static Path Resolve(std::string_view text, const Config& config);
  // Two questions about what a user typed.
  static bool IsRelative(std::string_view text);
  static bool HasScheme(std::string_view text);

  const std::string& scheme() const { return scheme_; }        // "hdfs" or "file"
  const std::string& authority() const { return authority_; }  // "host:port"; empty for file://
  const std::string& location() const { return location_; }    // "/a/b"

  bool is_root() const { return location_ == "/"; }
  // The last component; empty for the root.
  std::string_view name() const;
  // The root is its own parent.
  Path parent() const;
  // The child called `name`, which is one component, taken literally.
  Path operator/(std::string_view name) const;

  // "hdfs://host:port/a/b" or "file:///a/b". Nothing is percent-encoded, and Resolve reads it back.
  std::string ToString() const;

  auto operator<=>(const Path&) const = default;

 private:
  std::string scheme_;
  std::string authority_;
  std::string location_;
};

}  // namespace howdah
