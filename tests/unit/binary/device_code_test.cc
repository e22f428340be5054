// What the model reads before it runs anything: fat binaries, cubins, ptxas's log, and its
// settings. Also the allocations that hold what it loads.

#include <elf.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include <fatbinary_section.h>
#include <gmock/gmock.h>

#include <warpcheck/error.h>

#include "binary/cubin_metadata.h"
#include "binary/fat_binary.h"
#include "model/device/allocations.h"
#include "model/device/architecture.h"
#include "model/loader/loaded_binary.h"
#include "model/loader/run_ptxas.h"

namespace warpcheck::internal::model {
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

constexpr std::uint16_t kPtx = 1;
constexpr std::uint16_t kCubin = 2;
constexpr std::uint16_t kLinkTimeCode = 8;
constexpr std::uint64_t kCompressed = 0x8011;
constexpr std::uint64_t kSuffixA = 0x100011;
constexpr std::uint64_t kSuffixF = 0x200011;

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

// The sections are numbered from 2.
std::string Elf(const std::vector<std::pair<std::string, std::string>>& sections) {
  const auto count = static_cast<std::uint16_t>(sections.size() + 2);
  const std::uint64_t start = sizeof(Elf64_Ehdr) + count * sizeof(Elf64_Shdr);
  std::string names(1, '\0');
  for (const auto& [name, bytes] : sections) names += name + '\0';
  std::string headers = Pack(Elf64_Shdr{}, Elf64_Shdr{.sh_offset = start, .sh_size = names.size()});
  std::string contents = names;
  for (const auto& [name, bytes] : sections) {
    headers += Pack(Elf64_Shdr{.sh_name = static_cast<std::uint32_t>(names.find(name + '\0')),
                               .sh_offset = start + contents.size(),
                               .sh_size = bytes.size()});
    contents += bytes;
  }
  return Pack(Elf64_Ehdr{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, 2, 1, 1, 0x41, 8},
                         .e_shoff = sizeof(Elf64_Ehdr),
                         .e_shnum = count,
                         .e_shstrndx = 1}) +
         headers + contents;
}

std::string CubinMadeFrom(std::uint16_t ptx_capability, const char* note = ".note.nv.cuinfo") {
  return Elf({{note, std::string(26, ' ') + Pack(ptx_capability)}});
}

// Exactly sized, so that AddressSanitizer sees any read past the end.
template <typename Visit>
void ForEachDamaged(const std::string& whole, const Visit& visit) {
  // Each copy ends where its allocation does, so that AddressSanitizer sees a read past it.
  const auto visit_copy = [&](const std::vector<char>& copy) {
    visit(Bytes(copy.data(), copy.size()));
  };
  for (std::size_t at = 0; at < whole.size(); ++at) {
    visit_copy({whole.begin(), whole.begin() + static_cast<std::ptrdiff_t>(at)});
    for (const char value : {'\x00', '\xFF'}) {
      std::vector changed(whole.begin(), whole.end());
      changed[at] = value;
      visit_copy(changed);
    }
  }
}

TEST(FatBinary, ListsItsImages) {
  const std::string bytes = Container(Entry(kPtx, 75, std::string("text\0\0", 6), 0x13, "-O2") +
                                      Entry(kCubin, 90, "elf", 0x8011));
  const std::vector<FatBinaryEntry> entries = ParseFatBinary(FatBinaryAt(bytes.data()));
  ASSERT_EQ(entries.size(), 2U);
  EXPECT_EQ(entries[0].kind, EntryKind::kPtx);
  EXPECT_EQ(TextUpToNul(entries[0].payload), "text");
  EXPECT_EQ(entries[0].ptxas_options, "-O2");
  EXPECT_TRUE(entries[0].is_debug && !entries[0].is_compressed);
  EXPECT_EQ(entries[1].capability, 90);
  EXPECT_TRUE(!entries[1].is_debug && entries[1].is_compressed);
}

TEST(FatBinary, IsNeverReadOutOfBounds) {
  int refused = 0;
  const std::string whole =
      Container(Entry(kPtx, 75, "text", 0x11, "-O2") + Entry(kCubin, 75, "elf"));
  ForEachDamaged(whole, [&](Bytes bytes) {
    try {
      for (const FatBinaryEntry& entry : ParseFatBinary(bytes)) {
        EXPECT_LE(entry.payload.data() + entry.payload.size(), bytes.data() + bytes.size());
      }
    } catch (const Error&) {
      ++refused;
    }
  });
  EXPECT_GT(refused, whole.size());
}

TEST(FatBinary, GivesTheNewestPtxThatIsNotNewer) {
  const std::string bytes = Container(Entry(kPtx, 90, "") + Entry(kPtx, 75, "") +
                                      Entry(kCubin, 75, "") + Entry(kPtx, 100, "", 0x8011));
  const std::vector<FatBinaryEntry> entries = ParseFatBinary(bytes);
  EXPECT_EQ(SelectPtx(entries, 75).capability, 75);
  EXPECT_EQ(SelectPtx(entries, 89).capability, 75);
  EXPECT_EQ(SelectPtx(entries, 90).capability, 90);
  EXPECT_THAT([&] { SelectPtx(entries, 120); }, FailsWith(HasSubstr("--no-compress")));
  EXPECT_THAT([&] { SelectPtx(entries, 70); },
              FailsWith(HasSubstr("Add 70 to CUDA_ARCHITECTURES")));
  EXPECT_THAT([&] { SelectPtx({&entries[2], 1}, 75); }, FailsWith(HasSubstr("without PTX")));
  EXPECT_EQ(SelectCubin(entries, 75), &entries[2]);
  EXPECT_EQ(SelectCubin(entries, 80), nullptr);
}

TEST(FatBinary, PrefersSpecificPtxOnlyWhereItRuns) {
  const std::string bytes =
      Container(Entry(kPtx, 90, "90") + Entry(kPtx, 90, "90a", kSuffixA) +
                Entry(kPtx, 100, "100a", kSuffixA) + Entry(kPtx, 100, "100f", kSuffixF));
  const std::vector<FatBinaryEntry> entries = ParseFatBinary(bytes);
  EXPECT_EQ(TextUpToNul(SelectPtx(entries, 90).payload), "90a");
  EXPECT_EQ(TextUpToNul(SelectPtx(entries, 100).payload), "100a");
  EXPECT_EQ(TextUpToNul(SelectPtx(entries, 103).payload), "100f");
  EXPECT_EQ(TextUpToNul(SelectPtx(entries, 120).payload), "90");
  EXPECT_THAT([&] { SelectPtx({&entries[1], 1}, 100); },
              FailsWith(HasSubstr("do not reach sm_100")));
}

// The text of the PTX that is selected, or else the error.
std::string Selected(const std::string& entries, int capability) try {
  const std::string bytes = Container(entries);
  return std::string(TextUpToNul(SelectPtx(ParseFatBinary(bytes), capability).payload));
} catch (const Error& error) {
  return error.what();
}

TEST(FatBinary, GivesThePtxThatTheMachineCodeWasMadeFrom) {
  const std::string ptx = Entry(kPtx, 80, "80") + Entry(kPtx, 86, "86");
  EXPECT_EQ(Selected(ptx, 89), "86");
  EXPECT_EQ(Selected(ptx + Entry(kCubin, 80, CubinMadeFrom(80)), 89), "80");
  EXPECT_EQ(Selected(ptx + Entry(kCubin, 80, CubinMadeFrom(80)), 90), "86");
  EXPECT_EQ(Selected(ptx + Entry(kCubin, 90, CubinMadeFrom(80)), 90), "80");
  // As CUDA 12.8 and 12.9 write it.
  EXPECT_EQ(Selected(ptx + Entry(kCubin, 120, CubinMadeFrom(80, ".note.nv.cuver")), 120), "80");
  EXPECT_EQ(Selected(ptx + Entry(kCubin, 90, CubinMadeFrom(90), kSuffixA), 100), "86");
  EXPECT_EQ(Selected(Entry(kPtx, 100, "100f", kSuffixF) + Entry(kPtx, 100, "100") +
                         Entry(kCubin, 103, CubinMadeFrom(100), kSuffixF),
                     103),
            "100f");
}

TEST(FatBinary, RefusesMachineCodeWhosePtxIsMissing) {
  const std::string ptx = Entry(kPtx, 86, "");
  EXPECT_EQ(Selected(ptx + Entry(kCubin, 90, CubinMadeFrom(90)), 90),
            "An sm_90 GPU would run its machine code, which was made from compute_90, but the "
            "model has only its PTX for compute_86, which may be other code. List 90 without "
            "\"-real\" in CUDA_ARCHITECTURES, or compile it with -gencode "
            "arch=compute_90,code=compute_90 too.");
  EXPECT_THAT(Selected(ptx + Entry(kCubin, 90, "", kCompressed), 90), HasSubstr("List 90 "));
  EXPECT_THAT(Selected(ptx + Entry(kCubin, 80, CubinMadeFrom(80)), 86), HasSubstr("List 80 "));
  EXPECT_THAT(Selected(Entry(kPtx, 90, "") + Entry(kCubin, 90, CubinMadeFrom(90), kSuffixA), 90),
              HasSubstr("List 90a "));
  EXPECT_THAT(Selected(ptx + Entry(kCubin, 100, CubinMadeFrom(100), kSuffixF), 103),
              HasSubstr("List 100f "));
}

// Loads one linked file that has code for link-time optimisation. `tools` made the linked cubin.
void LoadLinked(const std::string& tools) {
  const std::string linked = Container(Entry(kCubin, 90, Elf({{".note.nv.tkinfo", tools}})));
  std::string file =
      Container(Entry(kPtx, 90, ".version 8.0 .target sm_90") + Entry(kLinkTimeCode, 90, ""));
  void* files[] = {file.data(), nullptr};
  const __fatBinC_Wrapper_t wrapper{
      FATBINC_MAGIC, FATBINC_LINK_VERSION,
      reinterpret_cast<decltype(__fatBinC_Wrapper_t::data)>(linked.data()),
      static_cast<void*>(files)};
  Allocations memory;
  const LoadedBinary module(&wrapper, 90, memory);
}

TEST(LoadedBinary, RefusesCodeThatTheLinkerOptimised) {
  const auto is_refused = FailsWith(
      "It was built with link-time optimisation, so its PTX is not the code that a GPU runs. For "
      "the model, build it without -dlto and lto_ targets, or with the target's "
      "INTERPROCEDURAL_OPTIMIZATION off.");
  EXPECT_THAT([] { LoadLinked("ptxas -arch sm_90"); }, is_refused);
  EXPECT_THAT([] { LoadLinked("nvlink -arch sm_90 -dlto ptxas -c"); }, is_refused);
  EXPECT_NO_THROW(LoadLinked("nvlink -arch sm_90 ptxas -c"));
}

// Two kernels, of which the first has 40 registers and 16 bytes of stack.
std::string Cubin() {
  return Elf(
      {{".strtab", std::string("\0kernel\0kernel2\0", 16)},
       {".symtab", Pack(Elf64_Sym{}, Elf64_Sym{.st_name = 1}, Elf64_Sym{.st_name = 8})},
       {".nv.info", Pack(0x082F04U, 1U, 40U, 0x015003U, 0x082F04U, 2U, 99U, 0x081204U, 1U, 16U)}});
}

TEST(Cubin, GivesSharedMemoryWithoutWhatIsReserved) {
  const auto variable = [](std::uint32_t name, std::uint16_t section) {
    return Elf64_Sym{.st_name = name, .st_info = STT_OBJECT, .st_shndx = section, .st_value = 1040};
  };
  const std::string cubin = Elf({{".nv.shared.k", std::string(1100, ' ')},
                                 {".nv.global", ""},
                                 {".strtab", std::string("\0tile\0table\0", 12)},
                                 {".symtab", Pack(Elf64_Sym{}, variable(1, 2), variable(6, 3))}});
  EXPECT_EQ(ReadSharedBytes(cubin, "k", 89), 1100U);
  EXPECT_EQ(ReadSharedBytes(cubin, "k", 90), 76U);
  EXPECT_EQ(ReadSharedBytes(cubin, "other", 90), 0U);
  EXPECT_EQ(ReadSharedBytes({}, "k", 90), std::nullopt);
  EXPECT_THAT(ReadSharedOffsets(cubin, 90), testing::ElementsAre(testing::Pair("tile", 16)));
}

TEST(Cubin, GivesAKernelsResourcesOrNothing) {
  const std::string cubin = Cubin();
  EXPECT_THAT(ReadResources(cubin),
              testing::ElementsAre(testing::Pair("kernel", testing::FieldsAre(40, 16))))
      << "kernel2 has no stack size.";
  ForEachDamaged(cubin, [&](Bytes bytes) {
    const bool found = ReadResources(bytes).contains("kernel");
    EXPECT_TRUE(!found || bytes.size() == cubin.size());
  });
}

TEST(Allocations, LeaveNoMoreMappingsHoweverManyHolesTheyHave) {
  const auto mappings = [] {
    std::ifstream maps("/proc/self/maps");
    return std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
  };
  Allocations memory;
  std::vector<void*> places(2'000);
  for (void*& place : places) *static_cast<int*>(place = memory.Allocate(100)) = 1;
  const auto before = mappings();
  for (std::size_t i = 0; i < places.size(); i += 2) memory.Free(places[i]);
  EXPECT_LT(mappings(), before + 100);
  EXPECT_FALSE(memory.Containing(places[0]));
  EXPECT_EQ(*static_cast<int*>(memory.Allocate(4)), 0);
  EXPECT_EQ(*static_cast<int*>(places[1]), 1);
}

TEST(Allocations, KnowWhichOfThemAreOnTheHost) {
  Allocations memory;
  int own = 0;
  const auto address = [](const void* pointer) { return reinterpret_cast<std::uint64_t>(pointer); };
  memory.Allocate(8, MemoryKind::kDevice);
  void* pinned = memory.Allocate(8, MemoryKind::kPinned);
  ASSERT_TRUE(memory.Register(&own, sizeof own, 0));
  EXPECT_EQ(memory.HostRanges(), memory.HostRanges()) << "Each launch would copy them.";
  EXPECT_THAT(*memory.HostRanges(),
              testing::UnorderedElementsAre(testing::Pair(address(pinned), address(pinned) + 8),
                                            testing::Pair(address(&own), address(&own + 1))));
  memory.Free(pinned);
  EXPECT_EQ(memory.HostRanges()->size(), 1);
  memory.FreeAtReset();
  EXPECT_EQ(memory.HostRanges(), nullptr);
}

TEST(AssemblerLog, SeparatesTheKernelFromOtherFunctions) {
  constexpr std::string_view kLog = R"(
ptxas warning : Registers are spilled to local memory in function 'big', 24 bytes spill stores, 32 bytes spill loads
ptxas info    : Compiling entry function 'big' for 'sm_90'
ptxas info    : Function properties for big
    40 bytes stack frame, 24 bytes spill stores, 32 bytes spill loads
ptxas info    : Used 32 registers, used 0 barriers, 40 bytes cumulative stack size, 64 bytes smem
ptxas info    : Function properties for big_helper
    8 bytes stack frame, 4 bytes spill stores, 4 bytes spill loads
)";
  using testing::FieldsAre;
  EXPECT_THAT(ParseAssemblerLog(kLog, "big"),
              testing::Optional(
                  FieldsAre(32, 64, FieldsAre(40, 24),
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
}  // namespace warpcheck::internal::model
