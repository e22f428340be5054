// A shared library that launches a kernel while it is being loaded.

namespace {

__global__ void warm_up() {}

[[maybe_unused]] const bool kHasLaunched = [] {
  warm_up<<<1, 32>>>();
  return true;
}();

}  // namespace
