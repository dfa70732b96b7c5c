#include "client/path.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "common/auth/process_login.h"
#include "common/config.h"
#include "common/error.h"
#include "common/nameservice.h"
#include "common/text.h"

namespace howdah {
namespace {

// The limits of HDFS.
constexpr size_t kLongestPath = 8000;
constexpr size_t kDeepestPath = 1000;
constexpr std::string_view kDefaultPort = "8020";

[[noreturn]] void ThrowInvalid(std::string_view text, std::string_view reason) {
  throw Error(ErrorCode::kInvalidPath, fmt::format("{} is not a valid path: {}", Quoted(text), reason));
}

struct Uri {
  std::string scheme;
  std::string authority;
  std::string location;
};

// A colon ends a scheme only if a slash follows it, so "12:30.log" is a name.
size_t SchemeLength(std::string_view text) {
  const size_t slash = text.find('/');
  const bool has_scheme =
      slash != std::string_view::npos && slash > 1 && text[slash - 1] == ':' &&
      std::ranges::all_of(text.substr(0, slash - 1), [](unsigned char c) { return std::isalnum(c) != 0; });
  return has_scheme ? slash - 1 : 0;
}

Uri Parse(std::string_view text) {
  const size_t scheme_length = SchemeLength(text);
  if (scheme_length == 0) return {.location = std::string(text)};
  Uri uri{.scheme = std::string(text.substr(0, scheme_length))};
  for (char& c : uri.scheme) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  text.remove_prefix(scheme_length + 1);
  if (text.starts_with("//")) {
    const size_t end = std::min(text.size(), text.find('/', 2));
    uri.authority = text.substr(2, end - 2);
    text.remove_prefix(end);
  }
  uri.location = text.empty() ? "/" : text;
  return uri;
}

Uri DefaultFileSystem(const Config& config) {
  const std::string setting = config.Require("fs.defaultFS");
  Uri uri = Parse(setting);
  if (uri.scheme != "file" && (uri.scheme != "hdfs" || uri.authority.empty())) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("the setting fs.defaultFS is {}, but must be hdfs://HOST:PORT or file:///",
                            Quoted(setting)));
  }
  return uri;
}

// A host gets a port, and a nameservice has none.
std::string Canonical(const std::string& authority, const Config& config, std::string_view text) {
  const size_t colon = authority.rfind(':');
  const bool has_own_port = colon != std::string::npos && authority.substr(colon + 1) != kDefaultPort;
  if (!has_own_port && IsNameservice(config, authority.substr(0, colon))) return authority.substr(0, colon);
  if (colon == std::string::npos || authority.ends_with(']')) {
    return fmt::format("{}:{}", authority, kDefaultPort);
  }
  if (colon == 0 || ToInteger<uint16_t>(authority.substr(colon + 1)).value_or(0) == 0) {
    ThrowInvalid(text, fmt::format("{} is not HOST:PORT", Quoted(authority)));
  }
  return authority;
}

std::string WorkingFolder() {
  std::error_code error;
  std::string folder = std::filesystem::current_path(error);
  if (error) throw Error(ErrorCode::kInvalidPath, "cannot find the working folder: " + error.message());
  return folder;
}

std::string Normalized(std::string_view location, std::string_view text) {
  if (location.size() > kLongestPath)
    ThrowInvalid(text, fmt::format("it is longer than {} bytes", kLongestPath));
  std::vector<std::string_view> components;
  for (const std::string_view component : Split(location, '/')) {
    if (component == "..") {
      if (components.empty()) ThrowInvalid(text, "\"..\" leads above the root");
      components.pop_back();
    } else if (!component.empty() && component != ".") {
      components.push_back(component);
    }
  }
  if (components.size() > kDeepestPath) {
    ThrowInvalid(text, fmt::format("it is deeper than {} folders", kDeepestPath));
  }
  return fmt::format("/{}", fmt::join(components, "/"));
}

}  // namespace

bool Path::IsRelative(std::string_view text) { return !text.starts_with('/') && SchemeLength(text) == 0; }

bool Path::HasScheme(std::string_view text) { return SchemeLength(text) != 0; }

Path Path::Resolve(std::string_view text, const Config& config) {
  if (text.empty()) ThrowInvalid(text, "it is empty");
  if (text.find('\0') != std::string_view::npos) ThrowInvalid(text, "it holds a NUL byte");

  Uri uri = Parse(text);
  if (uri.scheme.empty() || (uri.scheme == "hdfs" && uri.authority.empty())) {
    const Uri fallback = DefaultFileSystem(config);
    if (uri.scheme.empty()) uri.scheme = fallback.scheme;
    if (uri.scheme != fallback.scheme) ThrowInvalid(text, "it names no cluster; write hdfs://HOST:PORT/PATH");
    uri.authority = fallback.authority;
  }
  if (uri.scheme == "hdfs") {
    uri.authority = Canonical(uri.authority, config, text);
  } else if (uri.scheme != "file") {
    ThrowInvalid(text, "only hdfs:// and file:// are supported");
  } else if (!uri.authority.empty()) {
    ThrowInvalid(text, "a local file has no host; write file:///PATH, with three slashes");
  }
  if (IsRelative(text)) {
    uri.location.insert(
        0, (uri.scheme == "file" ? WorkingFolder() : "/user/" + auth::ActingUserName(config)) + "/");
  }
  return {uri.scheme, uri.authority, Normalized(uri.location, text)};
}

std::string_view Path::name() const { return std::string_view(location_).substr(location_.rfind('/') + 1); }

Path Path::parent() const {
  return {scheme_, authority_, location_.substr(0, std::max<size_t>(1, location_.rfind('/')))};
}

Path Path::operator/(std::string_view name) const {
  return {scheme_, authority_, (is_root() ? "/" : location_ + "/").append(name)};
}

std::string Path::ToString() const { return scheme_ + "://" + authority_ + location_; }

}  // namespace howdah
