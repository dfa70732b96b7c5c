// The text of `dfsadmin -report` and `dfsadmin -printTopology`.
#pragma once

#include "client/admin/tool.h"

namespace howdah::admin {

// With none of them, every list that is not empty is shown.
struct ReportedLists {
  bool live = false;
  bool dead = false;
  bool decommissioning = false;
};

void PrintReport(NameNode& namenode, ReportedLists lists);
void PrintTopology(NameNode& namenode);

}  // namespace howdah::admin
