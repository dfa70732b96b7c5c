#include "mapreduce/api/job_code.h"

namespace howdah::mapreduce {
namespace {

std::vector<JobCode>& Registry() {
  static std::vector<JobCode> codes;
  return codes;
}

}  // namespace

uint32_t RegisterJobCode(const JobCode& code) {
  Registry().push_back(code);
  return Registry().size() - 1;
}

const JobCode& FindJobCode(uint32_t number) { return Registry().at(number); }

}  // namespace howdah::mapreduce
