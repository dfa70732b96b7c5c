#include "client/path.h"

namespace howdah {

std::string_view Path::name() const { return std::string_view(location_).substr(location_.rfind('/') + 1); }

Path Path::parent() const {
  return {scheme_, authority_, location_.substr(0, std::max<size_t>(1, location_.rfind('/')))};
}

Path Path::operator/(std::string_view name) const {
  return {scheme_, authority_, (is_root() ? "/" : location_ + "/").append(name)};
}

std::string Path::ToString() const { return scheme_ + "://" + authority_ + location_; }

}  // namespace howdah
