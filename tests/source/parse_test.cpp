#include "source/parse.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/source/snippet.h"

namespace kernlint {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;

TEST(Parse, AcceptsTheDialectOfNvcc) {
  const SourceFacts facts = parse_source(snippet_request(read_file("cases/idioms/nvcc_dialect.cu")));
  EXPECT_THAT(facts.problems, IsEmpty());
  EXPECT_THAT(facts.kernels,
              ElementsAre(Field(&SourceKernel::name, "streamed"), Field(&SourceKernel::name, "clustered"),
                          Field(&SourceKernel::name, "for_each<(lambda)>")));
}

TEST(Parse, NeedsNoToolkit) {
  ParseRequest request = snippet_request(read_file("cases/boundary/pointers.cu"));
  request.unit.toolchain.toolkit_root.clear();
  const SourceFacts facts = parse_source(request);
  EXPECT_THAT(facts.problems, IsEmpty());
  EXPECT_THAT(facts.kernels, ElementsAre(Field(&SourceKernel::symbol, "_Z5touchPf")));
}

}  // namespace
}  // namespace kernlint
