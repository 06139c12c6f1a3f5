#pragma once

#include <llvm/ADT/DenseMap.h>

#include <cstddef>
#include <vector>

#include "source/flow/known_functions.h"
#include "source/flow/launch_log.h"
#include "source/flow/scene.h"

namespace kernlint::flow {

// What calls of the CUDA runtime do to the program's values and to the card's memory.
class RuntimeModel {
 public:
  explicit RuntimeModel(Scene& scene) : launches(scene), scene_(scene), machine_(scene.machine) {}

  Datum call(Api api, const Call& call);
  // Code that is not followed has the pointer, and may free the memory.
  void may_release(Datum pointer);
  void may_release_all() { first_counted_ = allocations_.size(); }
  // The program goes on to use the card: any call that is known to have failed on the way here was handled.
  void carry_on();

  LaunchLog launches;

 private:
  struct DeviceAllocation {
    Object* memory;
    Object* live;  // a ghost that holds the bytes until they are freed, then 0
    const Term* status;
  };
  struct Risk {
    const Term* status;
    clang::SourceRange where;
  };

  void perform(Api api, const Call& call, const Term* status);
  void forget_outputs(const Call& call);
  void allocate(Api api, const Call& call, const Term* status);
  bool fits(const Call& call, Datum bytes);
  Int count_live(std::vector<Note>& notes);
  void release(const Call& call);
  void change_device(const Call& call);
  void copy(Api api, const Call& call);
  void cross(const Call& call, CrossingKind kind, Datum bytes = {});

  Scene& scene_;
  Machine& machine_;
  std::vector<DeviceAllocation> allocations_;
  llvm::DenseMap<const Object*, Object*> liveness_;
  std::size_t first_counted_ = 0;
  Int most_in_use_ = 0;  // no path holds more
  const Term* device_ = nullptr;
  std::vector<Risk> risks_;  // calls that fail on this card, or may
};

}  // namespace kernlint::flow
