#include "source/parsed_unit.h"

#include <clang/AST/ASTLambda.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/Mangle.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <llvm/ADT/SetVector.h>

#include "support/files.h"
#include "support/text.h"

namespace kernlint {
namespace {

using clang::FunctionDecl;

class FunctionFinder : public clang::DynamicRecursiveASTVisitor {
 public:
  explicit FunctionFinder(const ParsedUnit& unit) : unit_(unit) {
    ShouldVisitTemplateInstantiations = true;
    ShouldWalkTypesOfTypeLocs = false;
  }

  bool TraverseDecl(clang::Decl* declaration) override {
    if (declaration == nullptr || unit_.in_library(declaration->getLocation())) return true;
    const auto* function = llvm::dyn_cast<FunctionDecl>(declaration);
    if (function != nullptr && function->isDependentContext()) return true;
    return clang::DynamicRecursiveASTVisitor::TraverseDecl(declaration);
  }

  bool VisitFunctionDecl(FunctionDecl* function) override {
    if (function->doesThisDeclarationHaveABody() && function->getBody() != nullptr && !function->isDefaulted() &&
        !function->isDependentContext() && !function->isInvalidDecl()) {
      found.insert(function);
    }
    return true;
  }

  bool VisitLambdaExpr(clang::LambdaExpr* lambda) override {
    const clang::FunctionTemplateDecl* generic = lambda->getDependentCallOperator();
    if (generic == nullptr) return VisitFunctionDecl(lambda->getCallOperator());
    for (FunctionDecl* instance : generic->specializations()) {
      VisitFunctionDecl(instance);
      TraverseStmt(instance->getBody());
    }
    return true;
  }

  llvm::SetVector<const FunctionDecl*> found;

 private:
  const ParsedUnit& unit_;
};

// The parser, and Clang for constexpr functions and lambdas, add attributes that the code does not have.
template <class Attribute>
bool spells(const FunctionDecl& function) {
  for (const FunctionDecl* declaration : function.redecls()) {
    for (const auto* attribute : declaration->specific_attrs<Attribute>()) {
      if (!attribute->isImplicit()) return true;
    }
  }
  const FunctionDecl* pattern = function.getTemplateInstantiationPattern();
  return pattern != nullptr && pattern != &function && spells<Attribute>(*pattern);
}

bool annotated(const clang::Decl& declaration, llvm::StringRef word) {
  return llvm::any_of(declaration.specific_attrs<clang::AnnotateAttr>(),
                      [&](const clang::AnnotateAttr* attribute) { return attribute->getAnnotation() == word; });
}

const FunctionDecl* enclosing_function(const FunctionDecl& function) {
  return llvm::dyn_cast_or_null<FunctionDecl>(function.getParentFunctionOrMethod());
}

// Widens the range through one macro after another, until it is a stretch of one file.
clang::CharSourceRange file_range(clang::SourceRange range, const clang::ASTContext& context) {
  const clang::SourceManager& sources = context.getSourceManager();
  if (range.getEnd().isInvalid()) range.setEnd(range.getBegin());
  while (range.isValid()) {
    const clang::CharSourceRange found =
        clang::Lexer::makeFileCharRange(clang::CharSourceRange::getTokenRange(range), sources, context.getLangOpts());
    if (found.isValid()) return found;
    const clang::SourceLocation begin = range.getBegin();
    const clang::SourceLocation end = range.getEnd();
    if (begin.isFileID() && end.isFileID()) return clang::CharSourceRange::getCharRange(begin, begin);
    const bool begin_is_argument = sources.isMacroArgExpansion(begin);
    const bool end_is_argument = sources.isMacroArgExpansion(end);
    if (begin_is_argument && end_is_argument &&
        sources.getImmediateExpansionRange(begin).getBegin() == sources.getImmediateExpansionRange(end).getBegin()) {
      range = {sources.getImmediateSpellingLoc(begin), sources.getImmediateSpellingLoc(end)};
      continue;
    }
    if (begin.isMacroID() && (begin_is_argument || !end_is_argument)) {
      range.setBegin(sources.getImmediateExpansionRange(begin).getBegin());
    }
    if (end.isMacroID() && (end_is_argument || !begin_is_argument)) {
      range.setEnd(sources.getImmediateExpansionRange(end).getEnd());
    }
  }
  return {};
}

std::string printed_name(const FunctionDecl& function) {
  clang::PrintingPolicy policy = function.getASTContext().getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  policy.AnonymousTagLocations = false;
  policy.SuppressDefaultTemplateArgs = false;
  policy.SplitTemplateClosers = false;
  std::string name;
  llvm::raw_string_ostream stream(name);
  function.printQualifiedName(stream, policy);
  if (const clang::TemplateArgumentList* arguments = function.getTemplateSpecializationArgs()) {
    clang::printTemplateArgumentList(stream, arguments->asArray(), policy,
                                     function.getPrimaryTemplate()->getTemplateParameters());
  }
  return name;
}

}  // namespace

struct ParsedUnit::State {
  clang::ASTContext& context;
  std::unique_ptr<clang::MangleContext> mangler;
  std::vector<clang::Decl*> declarations;
  std::vector<const FunctionDecl*> functions;
  llvm::DenseMap<clang::FileID, std::string> paths{};
  llvm::DenseMap<const FunctionDecl*, std::string> symbols{};

  const std::string& path_of(clang::FileID file) {
    const auto [entry, added] = paths.try_emplace(file);
    const clang::SourceManager& sources = context.getSourceManager();
    if (const auto named = added ? sources.getFileEntryRefForID(file) : std::nullopt) {
      llvm::SmallString<256> path = named->getName();
      sources.getFileManager().makeAbsolutePath(path);
      entry->second = real_path(path.str().str());
    }
    return entry->second;
  }
};

ParsedUnit::ParsedUnit(clang::ASTContext& context, Precompiled precompiled)
    : state_(std::make_unique<State>(State{.context = context})) {
  state_->mangler.reset(context.createMangleContext());
  const clang::TranslationUnitDecl* top = context.getTranslationUnitDecl();
  for (clang::Decl* declaration : precompiled == Precompiled::library_only ? top->noload_decls() : top->decls()) {
    if (!in_library(declaration->getLocation())) state_->declarations.push_back(declaration);
  }
  FunctionFinder finder(*this);
  for (clang::Decl* declaration : state_->declarations) finder.TraverseDecl(declaration);
  state_->functions.assign(finder.found.begin(), finder.found.end());
}

ParsedUnit::~ParsedUnit() = default;

clang::ASTContext& ParsedUnit::context() const { return state_->context; }

const std::vector<clang::Decl*>& ParsedUnit::declarations() const { return state_->declarations; }

const std::vector<const FunctionDecl*>& ParsedUnit::functions() const { return state_->functions; }

Location ParsedUnit::locate(clang::SourceRange range) const {
  const clang::CharSourceRange found = file_range(range, context());
  if (found.isInvalid()) return {};
  const clang::SourceManager& sources = context().getSourceManager();
  const auto [file, offset] = sources.getDecomposedLoc(found.getBegin());
  return {.file = state_->path_of(file),
          .line = static_cast<int>(sources.getLineNumber(file, offset)),
          .column = static_cast<int>(sources.getColumnNumber(file, offset)),
          .length = static_cast<int>(sources.getFileOffset(found.getEnd()) - offset)};
}

std::string ParsedUnit::text_of(clang::SourceRange range) const {
  const clang::CharSourceRange found = file_range(range, context());
  if (found.isInvalid()) return {};
  std::string text;
  for (const char byte : clang::Lexer::getSourceText(found, context().getSourceManager(), context().getLangOpts())) {
    if (!llvm::isSpace(byte)) {
      text += byte;
    } else if (!text.ends_with(' ')) {
      text += ' ';
    }
  }
  return as_utf8(text);
}

bool ParsedUnit::in_library(clang::SourceLocation location) const {
  return location.isInvalid() || context().getSourceManager().isInSystemHeader(location);
}

std::optional<Location> ParsedUnit::insertion_before(clang::SourceLocation location) const {
  if (in_library(location)) return std::nullopt;
  if (location.isMacroID() && !clang::Lexer::isAtStartOfMacroExpansion(location, context().getSourceManager(),
                                                                       context().getLangOpts(), &location)) {
    return std::nullopt;
  }
  Location where = locate(location);
  where.length = 0;
  return where;
}

std::string ParsedUnit::name_of(const FunctionDecl& function) const {
  if (!clang::isLambdaCallOperator(&function)) return printed_name(function);
  const FunctionDecl* outer = enclosing_function(function);
  return outer == nullptr ? "lambda" : "lambda in " + name_of(*outer);
}

std::string ParsedUnit::symbol_of(const FunctionDecl& function) const {
  const auto [entry, added] = state_->symbols.try_emplace(function.getCanonicalDecl());
  if (!added || function.isDependentContext() || function.isInvalidDecl()) return entry->second;
  if (!state_->mangler->shouldMangleDeclName(&function)) return entry->second = function.getNameAsString();
  clang::GlobalDecl named;
  if (const auto* constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(&function)) {
    named = {constructor, clang::Ctor_Complete};
  } else if (const auto* destructor = llvm::dyn_cast<clang::CXXDestructorDecl>(&function)) {
    named = {destructor, clang::Dtor_Complete};
  } else if (function.hasAttr<clang::CUDAGlobalAttr>()) {
    named = {&function, clang::KernelReferenceKind::Kernel};
  } else {
    named = &function;
  }
  llvm::raw_string_ostream stream(entry->second);
  state_->mangler->mangleName(named, stream);
  return entry->second;
}

Space ParsedUnit::space_of(const FunctionDecl& function) const {
  if (function.hasAttr<clang::CUDAGlobalAttr>()) return Space::global;
  const bool host = spells<clang::CUDAHostAttr>(function);
  if (spells<clang::CUDADeviceAttr>(function)) return host ? Space::host_device : Space::device;
  if (host) return Space::host;
  if (function.isImplicit() || function.isDefaulted()) return Space::host_device;
  if (const clang::FunctionTemplateDecl* specialised = function.getPrimaryTemplate()) {
    return space_of(*specialised->getTemplatedDecl());
  }
  // Lambdas and the members of local classes run where the function around them does.
  const FunctionDecl* outer = llvm::isa<clang::CXXMethodDecl>(function) ? enclosing_function(function) : nullptr;
  if (outer == nullptr) return Space::host;
  const Space around = space_of(*outer);
  return around == Space::global ? Space::device : around;
}

std::optional<Storage> ParsedUnit::storage_of(const clang::VarDecl& variable) const {
  if (llvm::isa<clang::ParmVarDecl>(variable)) return Storage::parameter;
  if (variable.hasAttr<clang::CUDASharedAttr>() || annotated(variable, "shared")) return Storage::shared;
  if (variable.hasLocalStorage()) return Storage::automatic;
  const auto* constant = variable.getAttr<clang::CUDAConstantAttr>();
  if (constant != nullptr && !constant->isImplicit()) return Storage::constant;
  if (variable.hasAttr<clang::CUDADeviceAttr>()) return Storage::global;
  const auto* owner = llvm::dyn_cast_or_null<FunctionDecl>(variable.getParentFunctionOrMethod());
  if (owner != nullptr && space_of(*owner) != Space::host) return Storage::global;
  return std::nullopt;
}

bool ParsedUnit::is_managed(const clang::VarDecl& variable) const { return annotated(variable, "managed"); }

}  // namespace kernlint
