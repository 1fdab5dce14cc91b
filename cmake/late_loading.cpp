// Stands in for the functions of the libraries that Startup.cmake lists. A stub jumps through its slot. The
// first jump leads to `bind`, which loads the library, puts the real address in the slot, and goes there.
#include <dlfcn.h>

#include <atomic>
#include <string>

#include "dsvalidate/error.h"

struct LateFunction {
  std::atomic<void*> slot;
  const char* library;
  const char* name;
};

extern "C" void* dsvalidate_find_late(LateFunction& function) {
  void* const library = ::dlopen(function.library, RTLD_LAZY);
  void* const address = library == nullptr ? nullptr : ::dlsym(library, function.name);
  if (address == nullptr) throw dsvalidate::Error(std::string("cannot load a library: ") + ::dlerror());
  function.slot = address;
  return address;
}

#pragma GCC diagnostic ignored "-Woverlength-strings"
// `bind` keeps every register that x86-64 passes arguments in. Each stub has sections of its own, so the
// linker drops those that nothing calls.
asm(R"(
.pushsection .text
.Lbind:
  .cfi_startproc
  endbr64
  sub $184, %rsp
  .cfi_adjust_cfa_offset 184
  .set .Lat, 0
  .irp register, xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7
    movups %\register, .Lat(%rsp)
    .set .Lat, .Lat + 16
  .endr
  .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
    mov %\register, .Lat(%rsp)
    .set .Lat, .Lat + 8
  .endr
  mov %r11, %rdi
  call dsvalidate_find_late@PLT
  mov %rax, %r11
  .irp register, rax, r9, r8, rcx, rdx, rsi, rdi
    .set .Lat, .Lat - 8
    mov .Lat(%rsp), %\register
  .endr
  .irp register, xmm7, xmm6, xmm5, xmm4, xmm3, xmm2, xmm1, xmm0
    .set .Lat, .Lat - 16
    movups .Lat(%rsp), %\register
  .endr
  add $184, %rsp
  .cfi_adjust_cfa_offset -184
  jmp *%r11
  .cfi_endproc

.macro late library, name
  .section .data.late.\name, "aw"
  .balign 8
  1: .quad .Lbind, 2f, 3f
  2: .asciz "\library"
  3: .asciz "\name"
  .section .text.late.\name, "ax"
  .weak \name
  .hidden \name
  .type \name, @function
\name:
  endbr64
  lea 1b(%rip), %r11
  jmp *(%r11)
.endm
)"
#include "late_functions.inc"
    ".popsection");
