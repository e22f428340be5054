// Holds the compiled patches. The build names their file in WARPCHECK_PATCH_IMAGE.

asm(".pushsection .rodata\n"
    ".balign 16\n"
    ".local warpcheck_patch_image\n"
    "warpcheck_patch_image: .incbin \"" WARPCHECK_PATCH_IMAGE
    "\"\n"
    ".popsection");

extern "C" [[gnu::visibility("hidden")]] const char warpcheck_patch_image[];

namespace warpcheck::internal::gpu::trace {

// library.h declares it. This file includes nothing, since it is compiled by itself.
const void* PatchImage() { return warpcheck_patch_image; }

}  // namespace warpcheck::internal::gpu::trace
