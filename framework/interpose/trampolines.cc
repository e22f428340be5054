// The exported functions. Each asks where its call should go, and jumps there with the arguments
// and the return address as they came, so that one body serves every signature of every toolkit.

#include <atomic>
#include <cstring>

#include "interpose/driver_lookup.h"
#include "interpose/routing.h"

// A trampoline passes on the address of its slot: the cached target, followed by the name.
#if defined(__x86_64__)
asm(R"(
  .macro warpcheck_jump slot
    endbr64
    lea \slot(%rip), %r11
    jmp warpcheck_enter
  .endm

  .macro warpcheck_arguments save
    .set .Lat, 0
    .irp register, xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7
      .if \save; movups %\register, .Lat(%rsp); .else; movups .Lat(%rsp), %\register; .endif
      .set .Lat, .Lat + 16
    .endr
    .irp register, rdi, rsi, rdx, rcx, r8, r9
      .if \save; mov %\register, .Lat(%rsp); .else; mov .Lat(%rsp), %\register; .endif
      .set .Lat, .Lat + 8
    .endr
  .endm

  .pushsection .text
warpcheck_enter:
  .cfi_startproc
  sub $184, %rsp
  .cfi_adjust_cfa_offset 184
  warpcheck_arguments 1
  mov %r11, %rsi
  call warpcheck_route
  warpcheck_arguments 0
  add $184, %rsp
  .cfi_adjust_cfa_offset -184
  jmp *%rax
  .cfi_endproc
  .popsection
)");
#elif defined(__aarch64__)
asm(R"(
  .macro warpcheck_jump slot
    hint 34
    adrp x16, \slot
    add x16, x16, :lo12:\slot
    b warpcheck_enter
  .endm

  .macro warpcheck_arguments move
    \move x0, x1, [sp, 16]
    \move x2, x3, [sp, 32]
    \move x4, x5, [sp, 48]
    \move x6, x7, [sp, 64]
    \move x8, x9, [sp, 80]
    \move q0, q1, [sp, 96]
    \move q2, q3, [sp, 128]
    \move q4, q5, [sp, 160]
    \move q6, q7, [sp, 192]
  .endm

  .pushsection .text
  .balign 4
warpcheck_enter:
  .cfi_startproc
  stp x29, x30, [sp, -224]!
  .cfi_def_cfa_offset 224
  .cfi_offset x29, -224
  .cfi_offset x30, -216
  mov x29, sp
  warpcheck_arguments stp
  mov x1, x16
  bl warpcheck_route
  mov x16, x0
  warpcheck_arguments ldp
  ldp x29, x30, [sp], 224
  .cfi_def_cfa_offset 0
  br x16
  .cfi_endproc
  .popsection
)");
#else
#error "warpcheck supports x86-64 and AArch64, as CUDA does."
#endif

asm(R"(
  .macro warpcheck_export name
    .pushsection .data
    .balign 8
  .Lslot_\name:
    .quad 0
    .asciz "\name"
    .popsection
    .pushsection .text
    .balign 4
    .globl \name
    .type \name, %function
    .globl warpcheck_own_\name
    .hidden warpcheck_own_\name
  \name:
  warpcheck_own_\name:
    warpcheck_jump .Lslot_\name
    .size \name, . - \name
    .popsection
  .endm

  warpcheck_export dlopen
)"
#define WARPCHECK_EXPORT(name) "warpcheck_export " #name "\n"
#include "exports.inc"
);

namespace warpcheck::internal::interpose {

#define WARPCHECK_DRIVER_VERSION(function, release, name) \
  extern "C" __attribute__((visibility("hidden"))) void warpcheck_own_##name();
#include "driver_versions.inc"
#undef WARPCHECK_DRIVER_VERSION

std::span<const DriverFunction> DriverFunctions() {
  static constexpr DriverFunction kFunctions[] = {
#define WARPCHECK_DRIVER_VERSION(function, release, name) \
  {#function, release, #name, warpcheck_own_##name},
#include "driver_versions.inc"
#undef WARPCHECK_DRIVER_VERSION
  };
  return kFunctions;
}

extern "C" __attribute__((used, visibility("hidden"))) void* warpcheck_route(
    const void* first_argument, std::atomic<void*>* slot) noexcept {
  if (void* target = slot->load(std::memory_order_acquire)) return target;
  const char* name = reinterpret_cast<const char*>(slot + 1);
  if (std::strcmp(name, "dlopen") == 0)
    return RouteOfLoad(static_cast<const char*>(first_argument));
  const Route route = RouteOf(name);
  if (route.is_final) slot->store(route.target, std::memory_order_release);
  return route.target;
}

}  // namespace warpcheck::internal::interpose
