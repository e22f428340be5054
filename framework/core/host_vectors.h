// The library is built for any host of its architecture. These let a hot loop use AVX2 all the
// same, on a host that has it.

#pragma once

// Sanitised builds keep to the portable code, which then has its tests too.
#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
// The attributes of a function that is compiled for AVX2, together with all that it can inline.
#define WARPCHECK_AVX2 gnu::target("avx2,fma,bmi,bmi2,popcnt"), gnu::flatten
#endif

namespace warpcheck::internal {

#ifdef WARPCHECK_AVX2
inline bool HostHasAvx2() {
  static const bool kHas = [] {
    __builtin_cpu_init();  // Kernels may be launched before main().
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __builtin_cpu_supports("bmi2");
  }();
  return kHas;
}

template <class Function>
[[WARPCHECK_AVX2]] auto CallWithAvx2(const Function& function) {
  return function();
}
#endif

// Calls the function, compiled for the widest vectors that the host has. That compiles it twice,
// with all that it calls in its own folder, so it should be short and have no cold paths.
template <class Function>
auto WithWidestVectors(const Function& function) {
#ifdef WARPCHECK_AVX2
  if (HostHasAvx2()) return CallWithAvx2(function);
#endif
  return function();
}

}  // namespace warpcheck::internal
