#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "cupti_probe/format/recording.h"
#include "model/profile.h"

namespace kernlint {

// Turns recorded stacks into frames with source lines, and looks at those lines where their files are here.
class HostFrames {
 public:
  explicit HostFrames(const recording::Recording& recording);

  std::vector<HostFrame> of(const recording::Section& process, recording::Number stack);

 private:
  struct SourceFile {
    std::string path;
    std::vector<std::string> lines;  // empty when it cannot be read
  };

  HostFrame frame_at(const recording::SourceLine& line);
  const SourceFile& source_file(const std::string& recorded);

  std::map<std::pair<std::string, recording::Number>, std::vector<const recording::SourceLine*>> lines_;
  std::map<std::string, SourceFile> files_;
};

}  // namespace kernlint
