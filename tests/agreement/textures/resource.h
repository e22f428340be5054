// Memory for a texture or a surface, filled with texels that are the same on every run.

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <cuda_runtime_api.h>

#include "agreement/textures/kernels.h"

namespace warpcheck::agreement::textures {

// Which floats a resource holds, with either sign. Integers take any value.
enum class Spread {
  kNarrow,   // Finite ones in eight binades.
  kWide,     // Those of many binades, so that the filter drops most bits of the smaller.
  kExtreme,  // The smallest, with some zeros, infinities and NaNs.
};

struct Format {
  cudaChannelFormatKind kind = cudaChannelFormatKindFloat;
  int bits = 32;
  int channels = 1;
  Spread spread = Spread::kNarrow;

  cudaChannelFormatDesc description() const;
  std::size_t bytes() const { return static_cast<std::size_t>(bits) / 8 * channels; }
  std::string name() const;  // "f32x1"
};

struct Shape {
  cudaExtent extent;  // As for cudaMalloc3DArray.
  cudaResourceType type = cudaResourceTypeArray;
  unsigned flags = 0;
  unsigned levels = 1;
};

// Owns the memory, and every object that it has made.
class Resource {
 public:
  Resource(const Shape& shape, const Format& format);

  const cudaResourceDesc& description() const { return description_; }
  cudaArray_t array() const { return description_.res.array.array; }

  cudaTextureObject_t Texture(const cudaTextureDesc& sampling = {});
  cudaSurfaceObject_t Surface();

  // Reads an array back.
  std::vector<std::uint32_t> Contents() const;

 private:
  void Fill(cudaArray_t array) const;

  Format format_;
  cudaResourceDesc description_{};
  std::shared_ptr<void> memory_;
  std::vector<std::shared_ptr<void>> objects_;
};

// Launches Apply, and returns the four words of each result.
std::vector<std::uint32_t> Results(Form form, std::uint64_t object,
                                   const std::vector<uint4>& operands);

}  // namespace warpcheck::agreement::textures
