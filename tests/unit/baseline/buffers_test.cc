// How an entry guards footprints and named buffers.

#include <string>

#include <gmock/gmock.h>

#include "unit/baseline/format2.h"

namespace warpcheck::internal::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// What 100 requests of one line read of a buffer of 1,000 sectors.
struct Reading {
  std::string buffer;
  std::uint64_t sectors_each = 4;
  std::uint64_t footprint = 400;
};

Measurement Reads(const std::vector<Reading>& readings) {
  Measurement work = Work({GlobalStore()});
  work.origin = {"model", "sm_90", "", 132};
  work.counters = {{"load_footprint", 0}, {"store_footprint", 400}};
  for (const auto& [name, sectors_each, footprint] : readings) {
    const int line = static_cast<int>(work.sites.size());
    work.sites.push_back(At({{"k.cu", line}}, GlobalLoad(sectors_each)));
    work.buffers.push_back({name, 32'000, 1000, footprint, 0, {work.sites.back()}});
    work.counters["load_footprint"] += static_cast<double>(footprint);
  }
  return work;
}

Measurement WithoutBuffers(Measurement work) {
  work.buffers.clear();
  return work;
}

class GuardedBuffers : public Format2 {
 protected:
  GuardedBuffers() {
    origin = Reads({}).origin;
    file_name = "model/sm_90.toml";
    std::filesystem::create_directory(folder / "model");
  }

  std::string Rejection(const std::string& lines) const {
    folder.Write(file_name, "[tests.'A.B']\n" + lines);
    return ErrorFrom([&] { Files(); });
  }
};

TEST_F(GuardedBuffers, HaveALineEach) {
  Update(Reads({{"a"}, {"b.\"é\"__x", 8, 100}}));
  EXPECT_THAT(Text(), HasSubstr(R"(
load_footprint = 500
store_footprint = 400
buffers.a = { load_footprint = 400, gld_transactions = 400, store_footprint = 0 }
buffers."b.\"é\"__x" = { load_footprint = 100, gld_transactions = 800, store_footprint = 0 }
accesses = )"));
  EXPECT_THAT(Failure(Reads({{"b.\"é\"__x"}}), Reads({{"b.\"é\"__x", 4, 300}}), "changed"),
              Not(HasSubstr("raw counter")));
}

TEST_F(GuardedBuffers, CatchTrafficThatMovesFromOneToAnother) {
  Measurement after = Reads({{"a", 4}, {"b", 8}});
  std::swap(after.buffers[0].sites, after.buffers[1].sites);
  EXPECT_THAT(Failure(Reads({{"a", 4}, {"b", 8}}), after, "regressed"),
              AllOf(ContainsRegex("buffers.a.gld_transactions +400 +800 .*worse"),
                    ContainsRegex("buffers.b.gld_transactions +800 +400 .*better"),
                    HasSubstr("  buffers.a.gld_transactions:\n    copy  k.cu:2")));
}

TEST_F(GuardedBuffers, ALineThatIsToBlameIsListedOnce) {
  const std::string failure = Failure(Reads({{"a"}}), Reads({{"a", 8, 800}}), "regressed");
  EXPECT_THAT(failure, ContainsRegex("buffers.a.load_footprint +400 +800 .*worse"));
  EXPECT_EQ(failure.find("copy  k.cu:1"), failure.rfind("copy  k.cu:1"));
}

TEST_F(GuardedBuffers, CatchAFootprintThatGrows) {
  EXPECT_THAT(Failure(Reads({{"a", 4, 200}}), Reads({{"a"}}), "regressed"),
              HasSubstr("  buffers.a.load_footprint:\n    copy  k.cu:1"));
  EXPECT_THAT(
      Failure(WithoutBuffers(Reads({{"a", 4, 200}})), WithoutBuffers(Reads({{"a"}})), "regressed"),
      HasSubstr("  load_footprint:\n    copy  k.cu:1"));
}

TEST_F(GuardedBuffers, ReadingHalfTwiceIsNoImprovement) {
  constexpr const char* kWhy = "A footprint has shrunk and its traffic has not";
  EXPECT_THAT(Failure(Reads({{"a"}}), Reads({{"a", 4, 200}}), "changed"), HasSubstr(kWhy));
  EXPECT_THAT(
      Failure(WithoutBuffers(Reads({{"a"}})), WithoutBuffers(Reads({{"a", 4, 200}})), "changed"),
      HasSubstr(kWhy));
  EXPECT_THAT(Failure(Reads({{"a", 8, 800}}), Reads({{"a"}}), "improved"), Not(HasSubstr(kWhy)));
}

TEST_F(GuardedBuffers, ACountThatIsNotListedMustBeZero) {
  Measurement written = Reads({{"a"}});
  written.buffers[0].sites.push_back(written.sites[0]);
  written.buffers[0].store_footprint = 400;
  EXPECT_THAT(Failure(Reads({{"a"}}), written, "regressed"),
              ContainsRegex("buffers.a.gst_transactions +0 +400 .*worse"));
  Failure(written, Reads({{"a"}}), "improved");
  EXPECT_THAT(Text(), HasSubstr("gld_transactions = 400, store_footprint = 0 }\n"));
}

TEST_F(GuardedBuffers, ANewOneIsAddedAndALostOneIsAnError) {
  Measurement one = Reads({{"a"}, {"b"}});
  one.buffers.pop_back();
  EXPECT_THAT(Failure(one, Reads({{"a"}, {"b"}}), "incomplete"),
              ContainsRegex("buffers.b.gld_transactions +not listed +400"));
  EXPECT_EQ(VerdictOf(one), "error");
  EXPECT_THAT(Explain(one), HasSubstr("no buffer has that name. There are: \"a\". Or stop"));
  EXPECT_THAT(Update(one).refused, Not(IsEmpty()));
}

TEST_F(GuardedBuffers, BelongToTheWholeWorkAmongSeveralKernels) {
  const auto two = [](std::uint64_t footprint) {
    Measurement work = Reads({{"a", 4, footprint}});
    work.kernels.push_back(work.kernels[0]);
    work.sites[0].kernel = work.kernels[1].name = "fill";
    return work;
  };
  Failure(two(400), two(200), "changed");
  EXPECT_THAT(Text(), HasSubstr("store_footprint = 0 }\n[tests.\"A.B\".kernels.copy]"));
}

TEST_F(GuardedBuffers, TheProfileOfOneHasItsFootprints) {
  const auto one = [](std::uint64_t footprint) {
    return Profile(Reads({{"a", 4, footprint}, {"b"}})).Buffer("a").measurement();
  };
  Failure(one(200), one(400), "regressed");
  EXPECT_THAT(Text(), AllOf(HasSubstr("load_footprint = 400\n"), Not(HasSubstr("buffers"))));
}

TEST_F(GuardedBuffers, KeepCommentsBoundsAndTolerances) {
  Update(Reads({{"a"}}));
  Edit("gld_transactions = 400, store_footprint = 0 }",
       "gld_transactions = { max = 500 }, store_footprint = 0 }  # Weights.");
  Edit("[tests", "[tolerance]\nload_footprint = 10\n\n[tests");
  EXPECT_EQ(VerdictOf(Reads({{"a", 4, 395}})), "matched");
  EXPECT_THAT(Update(Reads({{"a", 8}})).refused, Not(IsEmpty()));
  EXPECT_THAT(Update(Reads({{"a", 5, 500}, {"b"}})).refused, IsEmpty());
  EXPECT_THAT(Text(),
              HasSubstr("buffers.a = { load_footprint = 500, gld_transactions = { max = 500 "
                        "}, store_footprint = 0 }  # Weights.\nbuffers.b = "));
}

TEST_F(GuardedBuffers, MayBeWrittenByHandInAnySpelling) {
  for (const char* lines :
       {"buffers.a.load_footprint = 300\n", "buffers = { a = { load_footprint = 300 } }\n",
        "[tests.'A.B'.buffers.a]\nload_footprint.value = 300\n"}) {
    folder.Write(file_name, std::string("[tests.'A.B']\n") + lines);
    EXPECT_EQ(VerdictOf(Reads({{"a", 8, 300}, {"b"}})), "matched");
    EXPECT_EQ(VerdictOf(Reads({{"a"}})), "regressed");
    Update(Reads({{"a"}}));
    EXPECT_EQ(VerdictOf(Reads({{"a"}})), "matched") << Text();
  }
}

TEST_F(GuardedBuffers, BadLinesAreRejected) {
  EXPECT_THAT(Rejection("buffers = 3"), HasSubstr(":2: Expected a table for \"buffers\""));
  EXPECT_THAT(Rejection("buffers = {}"), HasSubstr("`buffers` is empty"));
  EXPECT_THAT(Rejection("buffers.a = {}"), HasSubstr("This buffer has nothing to check"));
  EXPECT_THAT(Rejection("buffers.''.load_footprint = 1"), HasSubstr("This buffer has no name"));
  EXPECT_THAT(Rejection("buffers.a.load_fotprint = 1"), HasSubstr("mean \"load_footprint\"?"));
  EXPECT_THAT(Rejection("buffers.a.'x__y.sum' = 1"), HasSubstr("no hardware counters"));
  EXPECT_THAT(Rejection("kernels.k.buffers.a.load_footprint = 1"),
              HasSubstr("belong in the entry's own table"));
}

TEST_F(GuardedBuffers, AreNeverRecordedInPart) {
  Measurement textured = Reads({{"a"}});
  textured.sites.push_back(Unpriced(Mechanism::kTexture));
  for (const Measurement& work : {textured, Reads({{"\xFF"}})}) {
    EXPECT_EQ(VerdictOf(work), "error");
    EXPECT_THAT(Update(work).refused, Not(IsEmpty()));
  }
  Update(Profile(textured).CountedOnly().measurement());
  EXPECT_THAT(Text(), HasSubstr("buffers.a = { load_footprint = 400,"));
  EXPECT_THAT(Explain(textured), HasSubstr("load_footprint would be incomplete"));
}

}  // namespace
}  // namespace warpcheck::internal::test
