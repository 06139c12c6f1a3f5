#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/link/word_index.h"
#include "engine/parallel.h"
#include "engine/plan/job_maker.h"
#include "engine/plan/plan.h"
#include "project/headers/include_scanner.h"
#include "project/toolchain.h"

namespace kernlint {

// Tries fixes on every unit of the database that they bear on, whether the run has it or not.
class Readers {
 public:
  Readers(Session& session, const Plan& plan, JobMaker& maker, const Progress& progress);

  // Why the fixes must not be made, together and on top of the `chosen` edits; empty where they may.
  std::string obstacle_to(const std::vector<const Fix*>& fixes, const std::vector<Edit>& chosen);

 private:
  struct Reader {
    Job job;
    const CompileCommand* command = nullptr;
    std::optional<Report> report;  // once it is analysed
    std::set<std::string> files;   // that it reads, or for want of an analysis may read
    bool reads_unknown_files = false;
    bool widened = false;  // its job has every architecture of its command
  };

  void add(const CompileCommand& command, Toolchains& toolchains);
  void analyse(Reader& reader);
  void prepare(Reader& reader);
  bool may_use(const Reader& reader, const std::set<std::string>& files);
  std::vector<Reader*> affected_by(const std::set<std::string>& files);
  std::string obstacle_in(const Reader& reader, const std::vector<const Fix*>& fixes,
                          const std::vector<Overlay>& overlays);
  std::string obstacle_in_build(const Reader& reader, const std::vector<Overlay>& overlays);
  std::string try_on(Reader& reader, const std::vector<const Fix*>& fixes, const std::set<std::string>& files,
                     const std::vector<Edit>& chosen);

  Session& session_;
  const Plan& plan_;
  JobMaker& maker_;
  const Progress& progress_;
  std::mutex planning_;  // for the maker, and for a link, which has threads of its own
  IncludeScanner includes_;
  WordIndex words_;
  std::deque<Reader> readers_;
};

}  // namespace kernlint
