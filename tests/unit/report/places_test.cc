#include "report/places.h"

#include <cstdlib>

#include <gmock/gmock.h>

#include "report/explanation.h"
#include "report/site_groups.h"
#include "report/wording.h"
#include "source/libraries.h"
#include "unit/profiles.h"

namespace warpcheck::internal::test {
namespace {

using testing::ElementsAre;

SourceLocation Own(int line) { return {"/absent/copy.cu", line}; }
SourceLocation Library(int line) { return {"/usr/include/absent/tiles.h", line}; }
SourceLocation Toolkit(int line) { return {"/usr/local/cuda/include/cub/agent.cuh", line}; }

// The names of the rows of a kernel that has one load with each of these stacks.
std::vector<std::string> Rows(const std::vector<Stack>& stacks) {
  std::vector<Site> sites;
  sites.reserve(stacks.size());
  for (const Stack& stack : stacks) sites.push_back(At(stack, GlobalLoad()));
  std::vector<std::string> names;
  for (const SiteGroup& group : GroupSites(ProfileOf(sites))) names.push_back(group.place.name);
  return names;
}

TEST(Places, OneLineOfTheUsersIsOneRowWhateverItReachesInALibrary) {
  EXPECT_THAT(Rows({{Own(1), Library(5)}, {Own(1), Library(6)}, {Own(2), Library(5)}}),
              ElementsAre("copy.cu:1", "copy.cu:2"));
}

TEST(Places, ALibrarysKernelLeadsWithEachAccessesLastParting) {
  EXPECT_THAT(Rows({{Library(1), Library(10), Library(20), Library(99)},
                    {Library(1), Library(10), Library(21), Library(99)},
                    {Library(1), Library(11), Library(30), Library(99)}}),
              ElementsAre("tiles.h:20", "tiles.h:21", "tiles.h:11"));
  EXPECT_THAT(Rows({{Toolkit(1), Toolkit(2)}, {Toolkit(1), Toolkit(3)}}),
              ElementsAre("agent.cuh:2", "agent.cuh:3"));
}

TEST(Places, TheUsersFunctorLeadsInALibrarysKernel) {
  EXPECT_THAT(Rows({{Library(1), Library(2), Own(7)}, {Library(1), Library(3)}}),
              ElementsAre("copy.cu:7", "tiles.h:3"));
}

TEST(Places, TheUsersWrapperGivesWayButIsStillNamed) {
  const std::vector<Site> sites = {At({Own(1), Own(10), Own(30)}, GlobalLoad()),
                                   At({Own(1), Own(11)}, GlobalStore())};
  EXPECT_EQ(ExplainMetric(ProfileOf(sites), "gld_requests"), R"(
    copy  copy.cu:10  global load, 4 B  100 requests  4.0 sectors each, ideal 4.0
      inlined from copy.cu:30
      called from copy.cu:1)");
}

TEST(Places, ALambdaLeadsWhereAllAccessesShareItsWrapper) {
  const Profile p =
      ProfileOf({At({Own(2), Own(5)}, GlobalLoad()), At({Own(2), Own(5)}, GlobalStore())});
  const Place place = GroupSites(p).front().place;
  EXPECT_EQ(place.NearestOwnLine(), Own(5));
  EXPECT_THAT(place.callers, ElementsAre(Own(2)));
}

TEST(Places, AnAnnotationGoesToTheUsersLineWhereALibrarysLeads) {
  const Profile p =
      ProfileOf({At({Own(1), Library(5)}, GlobalLoad()), At({Own(1), Library(6)}, GlobalLoad())});
  const Place place = GroupSites(p).front().place;
  EXPECT_EQ(place.name, "tiles.h:5");
  EXPECT_EQ(place.NearestOwnLine(), Own(1));
}

TEST(Places, ADoubtInsideAFoldedLibraryIsNotShown) {
  const Stack unsure({Own(1), Library(5)}, {{Own(1), Library(6)}});
  EXPECT_THAT(Rows({unsure, {Own(2)}}), ElementsAre("copy.cu:1", "copy.cu:2"));
}

TEST(Places, AGapIsOneRowForEachLine) {
  Measurement measurement = MeasurementOf({});
  for (const Stack& stack : {Stack{Own(1), Library(5)}, Stack{Own(1), Library(6)}, Stack{Own(2)}}) {
    measurement.gaps.push_back({.kernel = "copy", .cause = "bulk copies", .stack = stack});
  }
  EXPECT_THAT(
      DescribeGaps(measurement),
      ElementsAre(
          "not counted: global loads of copy at copy.cu:1 (2 instructions), from bulk copies",
          "not counted: global loads of copy at copy.cu:2, from bulk copies"));
}

TEST(Libraries, AreTheHeadersInTheFoldersThatTheSettingNames) {
  EXPECT_FALSE(IsLibraryFile("/absent/vendor/deep/tile.h"));
  setenv("WARPCHECK_LIBRARY_FOLDERS", "/absent/other::/absent/vendor/", 1);
  EXPECT_TRUE(IsLibraryFile("/absent/vendor/deep/tile.h"));
  EXPECT_TRUE(IsLibraryFile("/absent/build/../other/tile.h"));
  EXPECT_FALSE(IsLibraryFile("/absent/others/tile.h"));
  EXPECT_FALSE(IsLibraryFile("/absent/vendor/kernel.cu"));
  unsetenv("WARPCHECK_LIBRARY_FOLDERS");
  EXPECT_FALSE(IsLibraryFile("/absent/vendor/deep/tile.h"));
}

}  // namespace
}  // namespace warpcheck::internal::test
