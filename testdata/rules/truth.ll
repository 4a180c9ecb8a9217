; --explain credits a rule that decided the code, and names the limit that stopped one.
; RUN: amdopt -mcpu=gfx900 --rules %S/Inputs/truth.ron --explain=first-bit -filetype=null %s 2>&1 | FileCheck %s --check-prefix=WON
; WON: 'first-bit' fired on generic.select: its result was extracted
; RUN: amdopt -mcpu=gfx900 --rules %S/Inputs/truth.ron --explain=third -filetype=null %s 2>&1 | FileCheck %s --check-prefix=DEEP
; DEEP: 'third' did not fire: exploring has reached its depth limit of 2; --depth raises it
; RUN: amdopt -mcpu=gfx900 --rules %S/Inputs/truth.ron --explain=third --depth=3 --fuel=100 -filetype=null %s 2>&1 | FileCheck %s --check-prefix=LOST
; LOST: 'third' fired on generic.mul: its result lost on cost
; RUN: not amdopt -mcpu=gfx900 --rules %S/Inputs/undoing.ron %s 2>&1 | FileCheck %s --check-prefix=ROUND
; ROUND: does not end: rules 'join' and 'split' keep undoing or feeding each other
; RUN: not amdopt check -mcpu=cypress --rules %S/Inputs/false.ron | FileCheck %s --check-prefix=LEFT
; LEFT: FAIL <rule halve-double>: {{.*}} by rule 'halve-double'
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %q = getelementptr i32, ptr addrspace(1) %p, i32 %id
  %x = load i32, ptr addrspace(1) %q
  %zeros = call i32 @llvm.ctlz.i32(i32 %x, i1 true)
  %is_zero = icmp eq i32 %x, 0
  %first = select i1 %is_zero, i32 -1, i32 %zeros
  %product = mul i32 %x, 1003
  %r = xor i32 %first, %product
  store i32 %r, ptr addrspace(1) %q
  ret void
}
