#include <gmock/gmock.h>

#include <warpcheck/profile.h>

#include "unit/profiles.h"

namespace warpcheck::internal::test {
namespace {

using testing::HasSubstr;

// Every field has a value of its own, so one that is lost or swapped shows.
Profile Everything() {
  Site site{.kernel = "helper",
            .space = Space::kShared,
            .kind = Kind::kAtomic,
            .width = 8,
            .requests = 11,
            .transactions = (1ULL << 60) + 1,
            .ideal_transactions = 13,
            .lines = 14,
            .stack = {{"a \"b\".cu", 15}, {"\xC3\xA9.cuh", 16}},
            .sample = SampleAccess{{-1, 1LL << 40}},
            .sized = SizedTraffic{{17, 18, 19}, 20}};
  return Profile(
      Measurement{.origin = {"model", "sm_13", "device", 30, true},
                  .kernels = {{"k<int>", "_Z1k", 2, 3, 4, 5, {"helper"}}},
                  .sites = {site},
                  .gaps = {{"k<int>", Space::kLocal, Kind::kStore, "spills", {{"g.cu", 6}}}},
                  .counters = {{"l1_hit_rate", 0.1}},
                  .filters = {"Loads()"},
                  .warnings = {"w"}});
}

TEST(Json, KeepsMechanismsAndGivesNoCostToASiteWithout) {
  Site atomic = Access(Space::kGlobal, Kind::kAtomic, 1, 1);
  atomic.lanes = 3200;
  atomic.collisions = 3100;
  const std::string text = ToJson(ProfileOf({Unpriced(Mechanism::kTexture), atomic}));
  EXPECT_THAT(text, HasSubstr(R"({"kernel":"copy","kind":"load","mechanism":"texture",)"
                              R"("priced":false,"requests":100,"space":"global",)"
                              R"("stack":[{"file":"/absent/copy.cu","line":7}]})"));
  EXPECT_THAT(text, HasSubstr(R"("collisions":3100,)"));
  EXPECT_EQ(ToJson(ProfileFromJson(text)), text);
}

std::string Edited(const std::string& from, const std::string& to) {
  std::string text = ToJson(Everything());
  return text.replace(text.find(from), from.size(), to);
}

TEST(Json, HoldsEveryField) {
  const std::string text = ToJson(Everything());
  for (const char* part :
       {R"json({"counters":{"l1_hit_rate":0.1},"edition":2,"filters":["Loads()"],)json",
        R"("format":1,)",
        R"("gaps":[{"cause":"spills","kernel":"k<int>","kind":"store","space":"local",)"
        R"("stack":[{"file":"g.cu","line":6}]}],)",
        R"("kernels":[{"launches":2,"name":"k<int>","registers_per_thread":3,)"
        R"("shared_bytes_per_block":4,"shared_callees":["helper"],"spilled_bytes":5,)"
        R"("symbol":"_Z1k"}],"metrics":{)",
        R"("shared_atomic_requests":11)",
        R"("origin":{"arch":"sm_13","backend":"model","device":"device",)"
        R"("from_documented_rules":true,"sm_count":30},)",
        R"("sites":[{"ideal_transactions":13,"kernel":"helper","kind":"atomic","lines":14,)"
        R"("requests":11,"sample":{"offsets":[-1,1099511627776,0,)",
        R"("sized":{"bytes_requested":20,"transactions_128":19,"transactions_32":17,)"
        R"("transactions_64":18},"space":"shared","stack":[{"file":"a \"b\".cu","line":15},)",
        R"("line":16}],"transactions":1152921504606846977,"width":8}],"warnings":["w"]})"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
}

TEST(Json, RoundTrips) {
  for (const Profile& p : {Everything(), ProfileOf({GlobalLoad(12), At({}, SharedLoad())})}) {
    EXPECT_EQ(ToJson(ProfileFromJson(ToJson(p))), ToJson(p));
  }
  EXPECT_FALSE(ProfileFromJson(ToJson(ProfileOf({}))).Has("registers_per_thread"));
}

TEST(Json, ReplacesBytesThatAreNotUtf8) {
  const Profile p = ProfileFromJson(ToJson(ProfileOf({At({{"caf\xE9.cu", 1}}, GlobalLoad())})));
  EXPECT_EQ(p.sites()[0].stack[0].file, "caf\xEF\xBF\xBD.cu");
}

TEST(Json, RejectsBuffersThatCannotBe) {
  const auto rejection = [](const std::vector<BufferTraffic>& buffers, bool is_of_one = false) {
    Measurement work = MeasurementOf({GlobalLoad()});
    work.buffers = buffers;
    work.is_of_one_buffer = is_of_one;
    return ErrorFrom([&] { ProfileFromJson(ToJson(Profile(work))); });
  };
  const BufferTraffic sound{"a", 64, 2, 2, 0, {GlobalLoad()}};
  EXPECT_EQ(rejection({sound}), "(nothing was thrown)");
  EXPECT_THAT(rejection({sound, sound}), HasSubstr("$.buffers[1] has no name of its own"));
  EXPECT_THAT(rejection({{"a", 64, 2, 3}}), HasSubstr("a footprint of more than its sectors"));
  EXPECT_THAT(rejection({{"a", 64, 2, 2, 0, {In("other", GlobalLoad())}}}),
              HasSubstr("$.buffers[0].sites[0] is in other"));
  EXPECT_THAT(rejection({}, true), HasSubstr("$.buffers does not hold one"));
}

TEST(Json, RejectsWhatIsNotAProfile) {
  EXPECT_ERROR(ProfileFromJson(""), "Cannot read the Profile: parse error at line 1");
  EXPECT_ERROR(ProfileFromJson(ToJson(Everything()) + "x"), "expected end of input");
  EXPECT_ERROR(ProfileFromJson("{}"), "$.format is missing");
  EXPECT_ERROR(ProfileFromJson(std::string(100000, '[') + std::string(100000, ']')),
               "expected an object at $, saw an array");
  EXPECT_ERROR(ProfileFromJson(R"({"format":2,"new":0})"),
               "it has format 2, and this warpcheck reads format 1. Upgrade warpcheck.");
  EXPECT_ERROR(ToJson(Profile()), "This Profile is empty");
}

TEST(Json, IgnoresMembersThatALaterVersionAdds) {
  const std::string original = ToJson(Everything());
  for (const std::string beside :
       {R"("format")", R"("arch")", R"("symbol")", R"("width")", R"("offsets")",
        R"("bytes_requested")", R"("cause")", R"("file")"}) {
    const std::string text = Edited(beside, R"("later":{"of":[1,null]},)" + beside);
    EXPECT_EQ(ToJson(ProfileFromJson(text)), original) << beside;
  }
}

TEST(Json, LeavesOutMetricsThatALaterVersionAdds) {
  for (const std::string object : {R"("counters":{)", R"("metrics":{)"}) {
    const Profile p = ProfileFromJson(Edited(object, object + R"("later_count":7,)"));
    EXPECT_EQ(ToJson(p), ToJson(Everything()));
    EXPECT_ERROR(p["later_count"], "later_count");
    EXPECT_ERROR(ProfileFromJson(Edited(object, object + R"("later_count":"7",)")),
                 "expected a number");
  }
}

TEST(Json, NamesTheMemberThatIsWrong) {
  struct Case {
    const char* from;
    const char* to;
    const char* error;
  };
  const Case cases[] = {
      {R"("format":1)", R"("format":0)", "there is no format 0"},
      {R"("lines":14)", R"("lines":-1)", "in range at $.sites[0].lines, saw -1"},
      {R"("lines":14)", R"("lines":1.5)", "$.sites[0].lines, saw 1.5"},
      {R"("lines":14)", R"("lines":"14")", "$.sites[0].lines, saw \"14\""},
      {R"("lines":14,)", "", "$.sites[0].lines is missing"},
      {R"("width":8)", R"("width":4294967304)", "$.sites[0].width, saw 4294967304"},
      {R"("atomic")", R"("red")", "expected one of load, store, atomic at $.sites[0].kind"},
      {"[-1,", "[", "expected an offset for each of 32 lanes"},
      {"[-1,", "[-2,", "$.sites[0].sample.offsets[0], saw -2"},
      {"true", "1", "expected true or false at $.origin.from_documented_rules"},
      {"0.1", "null", "expected a number at $.counters.l1_hit_rate, saw null"},
      {"0.1", "1e999", "number overflow"},
      {"l1_hit_rate", "gld_lines", "$.counters.gld_lines is not a hardware counter"},
      {R"("model")", R"("cpu")", "expected one of gpu, trace, model at $.origin.backend"},
      {R"(["helper"])", "[]", "$.sites[0] is in helper, which $.kernels lacks"},
      {"1152921504606846977", "12", "$.sites[0] has fewer transactions than its ideal"},
      {R"("requests":11)", R"("requests":12)", "$.metrics.shared_atomic_requests does not follow"}};
  for (const Case& each : cases)
    EXPECT_ERROR(ProfileFromJson(Edited(each.from, each.to)), each.error);
}

}  // namespace
}  // namespace warpcheck::internal::test
