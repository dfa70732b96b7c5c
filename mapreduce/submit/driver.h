#pragma once

namespace howdah::mapreduce {

// Throws unless Main is running this program's driver. Otherwise each worker would run the driver too.
void RequireDriver();

}  // namespace howdah::mapreduce
