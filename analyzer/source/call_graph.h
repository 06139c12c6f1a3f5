#pragma once

#include <clang/AST/Decl.h>
#include <clang/AST/Expr.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <map>
#include <vector>

namespace kernlint {

struct FunctionUse {
  const clang::FunctionDecl* function = nullptr;  // its definition, where there is one
  const clang::Expr* where = nullptr;
  bool called = false;  // else it is launched, or its address is taken
};

// Which functions each function calls or names when it runs. Library functions are in it too.
class CallGraph {
 public:
  const std::vector<FunctionUse>& uses_in(const clang::FunctionDecl& function);

  // Goes breadth first from `starts`, each function once, along the uses for which `follow` says so.
  using Follow = llvm::function_ref<bool(const clang::FunctionDecl& user, const FunctionUse& use)>;
  void explore(llvm::ArrayRef<const clang::FunctionDecl*> starts, Follow follow);

 private:
  std::map<const clang::FunctionDecl*, std::vector<FunctionUse>> uses_;
};

}  // namespace kernlint
