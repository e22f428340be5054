// The comparison reads nvdisasm's text rightly, and can tell two lists apart.

#include <optional>

#include <gtest/gtest.h>

#include "agreement/machine_code/comparison.h"
#include "agreement/machine_code/disassembly.h"

namespace warpcheck::agreement {
namespace {

TEST(Disassembly, ListsEachKernelsMemoryInstructions) {
  const Disassembly kernels = ParseDisassembly(R"(
.text.first:
        /*0000*/                   LDC R1, c[0x0][0x28] ;
	//## File "/src/a.cu", line 12
        /*0010*/               @P0 LDG.E.64.CONSTANT R2, desc[UR4][R2.64] ;
        /*0020*/              @!PT LDS RZ, [RZ] ;
        /*0030*/                   LDSM.16.MT88.2 R4, [R0] ;
        /*0040*/                   REDUX.SUM UR4, R3 ;
        /*0050*/                   ATOM.E.ADD.F64.RN.STRONG.GPU PT, RZ, [R2], R4 ;
        /*0060*/                   STS.U16 [R0+0x64], R4 ;
.text.second:
        /*0000*/                   STL.128 [R1], R4 ;
        /*0010*/                   LDC.64 R2, c[0x3][R0+0x8] ;
        /*0020*/                   LDC R3, c[0x3][RZ] ;
        /*0030*/                   LDC R8, c[0x2][R3+0x1c] ;
)");
  EXPECT_EQ(Compare({}, kernels.at("first")).text,
            "+1 generic atomic 8 B, +1 global load 8 B, +1 shared load x2, +1 shared store 2 B");
  EXPECT_EQ(kernels.at("first").at(0).location.value_or(SourceLocation()).line, 12);
  EXPECT_EQ(Compare({}, kernels.at("second")).text, "+1 constant load 8 B, +1 local store 16 B");
}

internal::model::MemoryInstruction Load(std::optional<Space> space, int width) {
  return {space, Kind::kLoad, width};
}

TEST(CodeComparison, NoticesEachProperty) {
  const Instructions machine = {Load(Space::kShared, 8)};
  EXPECT_EQ(Compare(machine, machine).text, "");
  EXPECT_EQ(Compare(machine, {machine[0], machine[0]}).text, "+1 shared load 8 B");
  EXPECT_EQ(Compare(machine, {Load(Space::kShared, 4)}).text,
            "+1 shared load 4 B, -1 shared load 8 B");
  EXPECT_EQ(Compare(machine, {Load(Space::kGlobal, 8)}).text,
            "+1 global load 8 B, -1 shared load 8 B");
  EXPECT_EQ(Compare(machine, {{Space::kShared, Kind::kStore, 8}}).text,
            "-1 shared load 8 B, +1 shared store 8 B");
  EXPECT_EQ(Compare(machine, machine).machine_instructions_matched, 1);
  EXPECT_EQ(Compare(machine, {}).machine_instructions_matched, 0);
}

TEST(CodeComparison, LetsAGenericAccessStandForOneInAnySpace) {
  const Instructions machine = {Load(Space::kGlobal, 4), Load(Space::kShared, 4)};
  const internal::model::MemoryInstruction generic = Load(std::nullopt, 4);
  EXPECT_EQ(Compare(machine, {generic, generic}).text, "");
  EXPECT_EQ(Compare(machine, {generic}).text, "-1 shared load 4 B");
  EXPECT_EQ(Compare(machine, {generic, Load(std::nullopt, 8)}).text,
            "+1 generic load 8 B, -1 shared load 4 B");
}

}  // namespace
}  // namespace warpcheck::agreement
