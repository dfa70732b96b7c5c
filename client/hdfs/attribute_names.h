// An extended attribute's name, such as user.colour, travels as a space and the rest.
#pragma once

#include <string>
#include <string_view>

#include "common/proto/client_protocol.pb.h"

namespace howdah::hdfs {

// Throws kInvalidArgument unless the name starts with a space, in any case, and goes on after the dot.
proto::XAttr AttributeNamed(std::string_view name);
std::string NameOf(const proto::XAttr& attribute);

}  // namespace howdah::hdfs
