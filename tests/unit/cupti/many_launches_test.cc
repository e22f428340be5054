// Hardware counters over more launches than one batch holds, against the doubles of CUPTI.

#include <thread>
#include <utility>

#include <gmock/gmock.h>

#include <warpcheck/profile.h>

#include "gpu/cupti/gpu_backend.h"
#include "gpu/cupti/range_profiler.h"
#include "unit/cupti/fake_gpu.h"

namespace warpcheck::internal::gpu::cupti {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr int kBatch = RangeProfiler::kRangesPerBatch;

class ManyLaunches : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_FALSE(gpu_.collecting);
    backend_.reset();
    EXPECT_EQ(gpu_.open_resources, 0);
  }

  double BankReads(const std::function<void()>& work) {
    runs_ = 0;
    const auto counted_work = [&] {
      ++runs_;
      work();
    };
    return Profile(
        backend_->Measure(counted_work, Options().Counters({"bank_reads"})))["bank_reads"];
  }

  // Each launch has a weight of its own, so the sum shows one that is left out or counted twice.
  void ExpectEachCountedOnce(int launches) {
    const auto work = [&] {
      for (gpu_.weight = 1; gpu_.weight <= launches; ++gpu_.weight) {
        gpu_.Memset();
        gpu_.Launch();
      }
    };
    EXPECT_EQ(BankReads(work), FakeGpu::kCounterPerLaunch * launches * (launches + 1) / 2);
  }

  FakeGpu gpu_;
  std::unique_ptr<Backend> backend_ =
      MakeGpuBackend(gpu_.libraries(), [] { return Settings{.busy_timeout = Seconds(0)}; });
  int runs_ = 0;
};

TEST_F(ManyLaunches, NeedOneFurtherRunAndTheRoomOfOneBatch) {
  for (const int launches : {kBatch, kBatch + 1, 2 * kBatch, 2 * kBatch + 1, 10'000, 3}) {
    ExpectEachCountedOnce(launches);
    EXPECT_EQ(runs_, 2) << launches;
  }
  EXPECT_EQ(gpu_.most_room, kBatch + 1);
  EXPECT_EQ(gpu_.sessions_opened, 1);
}

TEST_F(ManyLaunches, GiveEachBatchAllItsPasses) {
  gpu_.passes = 3;
  ExpectEachCountedOnce(3 * kBatch + 1);
  EXPECT_EQ(runs_, 2 + 4 * 2) << "each of the four batches has two additional passes";
}

TEST_F(ManyLaunches, AreCountedThroughCupti12) {
  gpu_.is_cupti_12 = true;
  ExpectEachCountedOnce(2 * kBatch + 7);
}

TEST_F(ManyLaunches, MustKeepTheirOrderFromPassToPass) {
  gpu_.passes = 2;
  const auto work = [&] {
    // The instruction counters' run comes first, and the double's records are those of one block.
    for (int i = 0; i < 2 * kBatch; ++i) {
      gpu_.blocks = runs_ == 3 && i == 0 ? 2 : 1;
      gpu_.Launch();
    }
  };
  EXPECT_THAT([&] { BankReads(work); }, ThrowsMessage<Error>(HasSubstr("in another order")));
}

TEST_F(ManyLaunches, MayComeFromSeveralThreadsOnlyIfOnePassWillDo) {
  const auto work = [&] {
    for (int i = 0; i < 2 * kBatch; ++i) gpu_.Launch();
    std::thread([&] { gpu_.Launch(); }).join();
  };
  EXPECT_EQ(BankReads(work), FakeGpu::kCounterPerLaunch * (2 * kBatch + 1));
  gpu_.passes = 2;
  EXPECT_THAT([&] { BankReads(work); }, ThrowsMessage<Error>(HasSubstr("from one thread")));
}

TEST_F(ManyLaunches, AreRefusedIfTheirNumberChanges) {
  for (const int change : {-kBatch, -1, 1, kBatch}) {
    const auto work = [&] {
      for (int i = 0; i < 2 * kBatch + (runs_ == 1 ? 0 : change); ++i) gpu_.Launch();
    };
    EXPECT_THAT([&] { BankReads(work); },
                ThrowsMessage<Error>(HasSubstr("other kernels or grids")));
  }
}

TEST_F(ManyLaunches, AreRefusedIfABatchLosesARange) {
  const auto work = [&] {
    for (int i = 0; i < 3 * kBatch; ++i) {
      gpu_.loses_ranges = i == kBatch + 5;
      gpu_.Launch();
    }
  };
  EXPECT_THAT([&] { BankReads(work); }, ThrowsMessage<Error>(HasSubstr("cover 254 of")));
}

TEST_F(ManyLaunches, AreCountedAfreshIfABatchCannotBeRead) {
  gpu_.fail = [decodes = 0](std::string_view name) mutable {
    return name == "cuptiRangeProfilerDecodeData" && ++decodes == 2 ? CUPTI_ERROR_UNKNOWN : 0;
  };
  ExpectEachCountedOnce(3 * kBatch);
  EXPECT_EQ(gpu_.sessions_opened, 2);
}

TEST_F(ManyLaunches, AreRefusedIfALaterBatchCannotStart) {
  gpu_.fail = [starts = 0](std::string_view name) mutable {
    return name == "cuptiRangeProfilerStart" && ++starts == 2 ? CUPTI_ERROR_UNKNOWN : 0;
  };
  EXPECT_THAT([&] { ExpectEachCountedOnce(3 * kBatch); },
              ThrowsMessage<Error>(HasSubstr("Could not start the hardware counters")));
}

}  // namespace
}  // namespace warpcheck::internal::gpu::cupti
