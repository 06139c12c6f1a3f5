#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/card.h"
#include "model/finding.h"
#include "model/location.h"

namespace kernlint {

enum class FileStatus { complete, partial, failed };

struct FileRow {
  std::string path;
  FileStatus status = FileStatus::complete;
  std::string reason;
  std::string toolkit;  // its version
};

struct Shard {
  int index = 1;
  int count = 1;
  std::string run;  // a digest of the units and options, the same in every shard of one run
};

// All that any format shows. It is whole in the JSON report, so that shards can be merged.
struct Report {
  std::vector<FileRow> files;
  std::vector<Finding> findings;
  std::vector<std::string> remarks;  // what was skipped or assumed, and problems of profiles and logs
  std::optional<Shard> shard;
};

}  // namespace kernlint
