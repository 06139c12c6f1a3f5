// A device_ptr or a device_reference holds just its pointer.
#include "source/flow/library_model.h"
#include "source/flow/member_calls.h"

namespace kernlint::flow {
namespace {

bool is_vector(llvm::StringRef name) {
  return name == "device_vector" || name == "host_vector" || name == "vector_base";
}

// The call's result, which is a plain pointer or reference for the host's memory and a wrapper for the device's.
Datum result_for(Scene& scene, const Call& call, Datum pointer) {
  if (call.result->isReferenceType() || call.result->isPointerType()) return pointer;
  const Datum wrapper = scene.unknown(call.result, call.into, from_lost);
  scene.machine.store(wrapper, pointer);
  return wrapper;
}

// Only where its storage is and how long it is are followed, and not its elements.
class ThrustVector {
 public:
  ThrustVector(Scene& scene, const Call& call)
      : scene_(scene), machine_(scene.machine), call_(call), element_(template_argument(call, 0)) {}

  Datum call() {
    if (element_.isNull() || scene_.layout.size(element_) == 0) return {};
    if (is_constructor(call_) || is_operator(call_, clang::OO_Equal)) return construct();
    const llvm::StringRef name = plain_name(call_.callee);
    if (name == "size") return length_of(scene_, call_.self, call_.where);
    if (name == "resize") return reset(scene_.argument(call_, 0, size_type));
    if (name == "begin" || name == "end") return scene_.unknown(call_.result, call_.into, from_elsewhere);
    const Datum data = machine_.load(call_.self, pointer_type);
    if (name == "data") return result_for(scene_, call_, data);
    if (!is_operator(call_, clang::OO_Subscript)) return {};
    return result_for(scene_, call_, step_from(scene_, data, element_, scene_.argument(call_, 0, offset_type)));
  }

 private:
  // Any other allocator may give pinned or managed memory.
  [[nodiscard]] MemoryKind memory() const {
    if (is_class(template_argument(call_, 1), "device_allocator")) return MemoryKind::device;
    return is_pageable(scene_, call_) ? MemoryKind::pageable : MemoryKind::unknown;
  }

  Datum construct() {
    if (call_.operands.empty()) return reset(machine_.number(0, size_type));
    const Operand& first = call_.operands[0];
    if (first.type->isIntegerType()) return reset(scene_.argument(call_, 0, size_type));
    const llvm::StringRef source = plain_name(record_of(first.type));
    if (!is_vector(source) && source != "vector") return reset({machine_.terms.symbol(size_type, from_input)});
    // A move takes the other's storage, which the usual treatment of a library's call allows for.
    return call_.callee->getParamDecl(0)->getType()->isRValueReferenceType()
               ? Datum{}
               : reset(length_of(scene_, first.datum, call_.where));
  }

  Datum reset(Datum length) {
    Object* storage = allocate_elements(scene_, call_, length, memory());
    storage->allocator = "a thrust::device_vector";
    scene_.has_device_memory = scene_.has_device_memory || storage->memory == MemoryKind::device;
    // Filling or copying the elements may wait for the device, and throws on its errors.
    scene_.timeline.wait();
    scene_.timeline.check_status();
    return call_.self;
  }

  Scene& scene_;
  Machine& machine_;
  const Call& call_;
  clang::QualType element_;
};

bool holds_device_pointer(clang::QualType type) { return is_class(type, "device_ptr") || is_class(type, "pointer"); }

}  // namespace

Datum call_thrust(Scene& scene, const Call& call) {
  if (scene.on_device || top_namespace(*call.callee) != "thrust") return {};
  const llvm::StringRef name = plain_name(call.callee);
  if (name == "raw_pointer_cast" && call.operands.size() == 1) {
    const Operand& given = call.operands[0];
    if (given.type->isPointerType()) return scene.value_of(given);
    return holds_device_pointer(given.type) ? scene.machine.load(given.datum, pointer_type) : Datum{};
  }
  const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(call.callee);
  if (method == nullptr || !call.self) return {};
  const llvm::StringRef owner = plain_name(method->getParent());
  if (is_vector(owner)) return ThrustVector(scene, call).call();
  const bool unwraps =
      (owner == "pointer" && name == "get") || (owner == "reference" && is_operator(call, clang::OO_Amp));
  return unwraps ? result_for(scene, call, scene.machine.load(call.self, pointer_type)) : Datum{};
}

}  // namespace kernlint::flow
