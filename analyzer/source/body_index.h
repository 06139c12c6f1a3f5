#pragma once

#include <clang/AST/Decl.h>
#include <clang/AST/Expr.h>
#include <llvm/ADT/DenseMap.h>

#include <memory>
#include <vector>

namespace kernlint {

// A place that may change a variable.
struct VariableChange {
  const clang::Expr* where = nullptr;
  // `where` assigns to the whole variable, or steps it. Otherwise a member changes, or the address gets away.
  bool direct = false;
};

// One function's body, less the bodies of its lambdas, arranged for looking things up.
class BodyIndex {
 public:
  explicit BodyIndex(const clang::FunctionDecl& function);

  [[nodiscard]] const clang::Stmt* parent_of(const clang::Stmt& statement) const { return parents_.lookup(&statement); }
  [[nodiscard]] bool is_within(const clang::Stmt& inner, const clang::Stmt& outer) const;
  // The variable that `value` initialises.
  [[nodiscard]] const clang::VarDecl* initialised_by(const clang::Stmt& value) const { return owners_.lookup(&value); }
  // With no declaration: the uses of `this`.
  [[nodiscard]] llvm::ArrayRef<const clang::Expr*> references_to(const clang::ValueDecl* declaration) const;

  struct Local {
    const clang::VarDecl* variable;
    const clang::Stmt* statement;
  };
  [[nodiscard]] const std::vector<Local>& locals() const { return locals_; }

 private:
  void add(const clang::Stmt& statement, const clang::ASTContext& context);

  llvm::DenseMap<const clang::Stmt*, const clang::Stmt*> parents_;
  llvm::DenseMap<const clang::Stmt*, const clang::VarDecl*> owners_;
  llvm::DenseMap<const clang::ValueDecl*, llvm::SmallVector<const clang::Expr*, 4>> references_;
  std::vector<Local> locals_;
};

// Indexes each function when it is first asked for.
class Bodies {
 public:
  const BodyIndex& of(const clang::FunctionDecl& function);
  // Those in the function that declares it, and in its lambdas. A variable of no function has none.
  const std::vector<VariableChange>& changes_to(const clang::VarDecl& variable);

 private:
  std::vector<VariableChange> find_changes(const clang::VarDecl& variable, const clang::FunctionDecl& function);

  llvm::DenseMap<const clang::FunctionDecl*, std::unique_ptr<BodyIndex>> indexes_;
  llvm::DenseMap<const clang::VarDecl*, std::unique_ptr<std::vector<VariableChange>>> changes_;
};

const clang::FunctionDecl* owner_of(const clang::VarDecl& variable);
}  // namespace kernlint
