#pragma once

#include <string>
#include <vector>

#include "engine/options.h"
#include "model/library_folders.h"
#include "model/ptx.h"
#include "model/source_facts.h"
#include "support/cache.h"

namespace kernlint {

// What the steps of one run share. `question_digest` stands for the question in cache keys.
struct Session {
  Session(Question asked, Method chosen, const std::string& cache_folder);

  Question question;
  Method method;
  Cache cache;
  std::string question_digest;
};

struct CompiledUnit {
  DeviceFacts facts;
  ptx::Module module;
  std::string failure;  // the compiler rejected the file
};

// The figures of the project's compiler, or of the log that stands in for it.
CompiledUnit compile_unit(Session& session, const Unit& unit, const GpuCode& code, const std::vector<Overlay>& overlays,
                          CacheInputs& inputs);

// Runs the parser in a child process. A crash or a time-out gives rejected facts that say so.
SourceFacts parse_unit(Session& session, const Unit& unit, const TargetGroup& group, const DeviceFacts& device,
                       const std::vector<Overlay>& overlays, bool editing, CacheInputs& inputs);

}  // namespace kernlint
