// What the model reads before it runs anything: fat binaries, cubins, ptxas's log, and its
// settings.

#include <elf.h>

#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <warpcheck/error.h>

#include "model/runtime/architecture.h"
#include "model/runtime/cubin.h"
#include "model/runtime/fat_binary.h"
#include "model/runtime/ptxas.h"

namespace warpcheck::model {
namespace {

using testing::AllOf;
using testing::HasSubstr;

template <typename Matcher>
auto FailsWith(const Matcher& text) {
  return testing::ThrowsMessage<Error>(text);
}

template <typename... Fields>
std::string Pack(const Fields&... fields) {
  return (std::string(reinterpret_cast<const char*>(&fields), sizeof fields) + ...);
}

Bytes BytesOf(const std::string& text) { return std::as_bytes(std::span(text)); }

constexpr std::uint16_t kPtx = 1;
constexpr std::uint16_t kCubin = 2;

std::string Entry(std::uint16_t kind, std::uint32_t capability, const std::string& payload,
                  std::uint64_t flags = 0x11, const std::string& options = "") {
  const auto options_size = static_cast<std::uint32_t>(options.size());
  return Pack(kind, std::uint16_t{0x101}, 72 + options_size, std::uint64_t{payload.size()}, 0U, 64U,
              0U, capability, 0U, 0U, flags, std::uint64_t{0}, std::uint64_t{0}, 72U,
              options_size) +
         options + payload;
}

std::string Container(const std::string& entries) {
  return Pack(0xBA55ED50U, std::uint16_t{1}, std::uint16_t{16}, std::uint64_t{entries.size()}) +
         entries;
}

// Exactly sized, so that AddressSanitizer sees any read past the end.
template <typename Visit>
void ForEachDamaged(const std::string& whole, const Visit& visit) {
  const Bytes bytes = BytesOf(whole);
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    visit(std::vector(bytes.begin(), bytes.begin() + static_cast<std::ptrdiff_t>(at)));
    for (const std::byte value : {std::byte{0}, std::byte{0xFF}}) {
      std::vector changed(bytes.begin(), bytes.end());
      changed[at] = value;
      visit(changed);
    }
  }
}

TEST(FatBinary, ListsItsImages) {
  const std::string bytes = Container(Entry(kPtx, 75, std::string("text\0\0", 6), 0x13, "-O2") +
                                      Entry(kCubin, 90, "elf", 0x8011));
  const std::vector<Image> images = ParseFatBinary(FatBinaryAt(bytes.data()));
  ASSERT_EQ(images.size(), 2U);
  EXPECT_EQ(images[0].kind, ImageKind::kPtx);
  EXPECT_EQ(Text(images[0].payload), "text");
  EXPECT_EQ(images[0].ptxas_options, "-O2");
  EXPECT_TRUE(images[0].is_debug && !images[0].is_compressed);
  EXPECT_EQ(images[1].capability, 90);
  EXPECT_TRUE(!images[1].is_debug && images[1].is_compressed);
}

TEST(FatBinary, IsNeverReadOutOfBounds) {
  int refused = 0;
  const std::string whole =
      Container(Entry(kPtx, 75, "text", 0x11, "-O2") + Entry(kCubin, 75, "elf"));
  ForEachDamaged(whole, [&](const std::vector<std::byte>& bytes) {
    try {
      for (const Image& image : ParseFatBinary(bytes)) {
        EXPECT_LE(image.payload.data() + image.payload.size(), bytes.data() + bytes.size());
      }
    } catch (const Error&) {
      ++refused;
    }
  });
  EXPECT_GT(refused, whole.size());
}

TEST(FatBinary, GivesTheNewestPtxThatIsNotNewer) {
  const std::string bytes = Container(Entry(kPtx, 90, "") + Entry(kPtx, 75, "") +
                                      Entry(kCubin, 80, "") + Entry(kPtx, 100, "", 0x8011));
  const std::vector<Image> images = ParseFatBinary(BytesOf(bytes));
  EXPECT_EQ(SelectPtx(images, 75).capability, 75);
  EXPECT_EQ(SelectPtx(images, 89).capability, 75);
  EXPECT_EQ(SelectPtx(images, 90).capability, 90);
  EXPECT_THAT([&] { SelectPtx(images, 120); }, FailsWith(HasSubstr("--no-compress")));
  EXPECT_THAT([&] { SelectPtx(images, 70); }, FailsWith(HasSubstr("Add 70 to CUDA_ARCHITECTURES")));
  EXPECT_THAT([&] { SelectPtx({&images[2], 1}, 80); }, FailsWith(HasSubstr("without PTX")));
  EXPECT_EQ(SelectCubin(images, 86), &images[2]);
  EXPECT_EQ(SelectCubin(images, 90), nullptr);
}

TEST(FatBinary, PrefersSpecificPtxOnlyWhereItRuns) {
  constexpr std::uint64_t kSuffixA = 0x100011;
  constexpr std::uint64_t kSuffixF = 0x200011;
  const std::string bytes =
      Container(Entry(kPtx, 90, "90") + Entry(kPtx, 90, "90a", kSuffixA) +
                Entry(kPtx, 100, "100a", kSuffixA) + Entry(kPtx, 100, "100f", kSuffixF));
  const std::vector<Image> images = ParseFatBinary(BytesOf(bytes));
  EXPECT_EQ(Text(SelectPtx(images, 90).payload), "90a");
  EXPECT_EQ(Text(SelectPtx(images, 100).payload), "100a");
  EXPECT_EQ(Text(SelectPtx(images, 103).payload), "100f");
  EXPECT_EQ(Text(SelectPtx(images, 120).payload), "90");
  EXPECT_THAT([&] { SelectPtx({&images[1], 1}, 100); },
              FailsWith(HasSubstr("do not reach sm_100")));
}

// Two kernels, of which the first has 40 registers and 16 bytes of stack.
std::string Cubin() {
  const std::string names("\0.nv.info\0kernel\0kernel2\0.strtab\0.symtab\0", 41);
  const std::string symbols = Pack(Elf64_Sym{}, Elf64_Sym{.st_name = 10}, Elf64_Sym{.st_name = 17});
  const std::string info =
      Pack(0x082F04U, 1U, 40U, 0x015003U, 0x082F04U, 2U, 99U, 0x081204U, 1U, 16U);
  const std::uint64_t start = sizeof(Elf64_Ehdr) + 4 * sizeof(Elf64_Shdr);
  return Pack(Elf64_Ehdr{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3},
                         .e_shoff = sizeof(Elf64_Ehdr),
                         .e_shnum = 4,
                         .e_shstrndx = 1},
              Elf64_Shdr{}, Elf64_Shdr{.sh_name = 25, .sh_offset = start, .sh_size = names.size()},
              Elf64_Shdr{.sh_name = 33,
                         .sh_offset = start + names.size(),
                         .sh_size = symbols.size(),
                         .sh_link = 1},
              Elf64_Shdr{.sh_name = 1,
                         .sh_offset = start + names.size() + symbols.size(),
                         .sh_size = info.size(),
                         .sh_link = 2}) +
         names + symbols + info;
}

TEST(Cubin, GivesAKernelsResourcesOrNothing) {
  const std::string cubin = Cubin();
  EXPECT_THAT(ReadResources(BytesOf(cubin), "kernel"),
              testing::Optional(testing::FieldsAre(40, 16)));
  EXPECT_FALSE(ReadResources(BytesOf(cubin), "kernel2")) << "It has no stack size.";
  EXPECT_FALSE(ReadResources(BytesOf(cubin), "kern"));
  ForEachDamaged(cubin, [&](const std::vector<std::byte>& bytes) {
    const bool found = ReadResources(bytes, "kernel").has_value();
    EXPECT_TRUE(!found || bytes.size() == cubin.size());
  });
}

TEST(AssemblerLog, SeparatesTheKernelFromOtherFunctions) {
  constexpr std::string_view kLog = R"(
ptxas warning : Registers are spilled to local memory in function 'big', 24 bytes spill stores, 32 bytes spill loads
ptxas info    : Compiling entry function 'big' for 'sm_90'
ptxas info    : Function properties for big
    40 bytes stack frame, 24 bytes spill stores, 32 bytes spill loads
ptxas info    : Used 32 registers, used 0 barriers, 40 bytes cumulative stack size
ptxas info    : Function properties for big_helper
    8 bytes stack frame, 4 bytes spill stores, 4 bytes spill loads
)";
  using testing::FieldsAre;
  EXPECT_THAT(ParseAssemblerLog(kLog, "big"),
              testing::Optional(
                  FieldsAre(32, FieldsAre(40, 24),
                            testing::ElementsAre(testing::Pair("big_helper", FieldsAre(8, 4))))));
  EXPECT_FALSE(ParseAssemblerLog(kLog, "big_helper"));
  EXPECT_FALSE(ParseAssemblerLog("ptxas fatal : Unsupported .version", "big"));
}

TEST(Assembler, ReportsOnPtxThatItTakesAndOnNoOther) {
  constexpr std::string_view kPtxText =
      ".version 8.0\n.target sm_90a\n.address_size 64\n.entry k() { ret; }\n";
  const auto report = Assemble(kPtxText, "-O2 -maxrregcount=40", 90, "k");
  ASSERT_TRUE(report);
  EXPECT_GT(report->registers, 0U);
  EXPECT_EQ(report->own.spilled_bytes, 0U);
  EXPECT_FALSE(Assemble(kPtxText, "", 90, "other"));
  EXPECT_FALSE(Assemble("nonsense", "", 90, "k"));
}

TEST(Architecture, IsTheBinarysNewestUnlessNamed) {
  constexpr BuiltFor kBinary{.newest = 89, .oldest_ptx = 75};
  EXPECT_EQ(ChooseArchitecture(std::nullopt, kBinary).name, "sm_89");
  EXPECT_EQ(ChooseArchitecture("sm_120", kBinary).chip.capability, 120);
  const Architecture fermi = ChooseArchitecture("sm_20_nol1", kBinary);
  EXPECT_EQ(fermi.rules, &kFermiNoL1Rules);
  EXPECT_EQ(fermi.chip.capability, 75);
  EXPECT_EQ(fermi.chip.sm_count, 16);
  EXPECT_THAT(
      [&] { ChooseArchitecture("sm_61", kBinary); },
      FailsWith(AllOf(HasSubstr("no architecture \"sm_61\""), HasSubstr("sm_35_l1, sm_70"))));
  EXPECT_THAT([] { ChooseArchitecture(std::nullopt, {52, 52}); },
              FailsWith(AllOf(HasSubstr("this binary is sm_52"), HasSubstr("Set WARPCHECK_ARCH"))));
}

}  // namespace
}  // namespace warpcheck::model
