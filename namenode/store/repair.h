// Replaces a damaged database: by the member's own checkpoint and log, or else by another member's copy.
#pragma once

#include "namenode/store/store.h"

namespace howdah::namenode {

// Opens the member's database, after a repair if it is known or found to be damaged. If nothing can replace
// it, it is opened as it is, or this throws kCorrupt. The log must be closed.
Database OpenRepaired(const StoreOptions& options, uint64_t memory_bytes, const Clock& clock);

bool AwaitsRepair(const StoreOptions& options);

// For a running member whose database has a DamageNote. Throws if a start would repair it, or might.
void StopIfRepairable(const StoreOptions& options);

}  // namespace howdah::namenode
