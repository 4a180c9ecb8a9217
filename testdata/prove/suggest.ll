; What `suggest` prints is a rule file that is proved, and that fires.
; REQUIRES: z3
; RUN: env XDG_CACHE_HOME=%t.cache amdopt suggest -mcpu=gfx900 %s > %t.ron
; RUN: FileCheck %s < %t.ron
; CHECK: Gains
; CHECK: to: "(gcn.v_sad_u32 ?{{.}} ?{{.}} 0)"
; RUN: amdopt prove --no-cache %t.ron
; RUN: amdopt -mcpu=gfx900 --rules %t.ron %s | FileCheck %s --check-prefix=CODE
; CODE: v_sad_u32
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %q = getelementptr <2 x i32>, ptr addrspace(1) %p, i32 %id
  %v = load <2 x i32>, ptr addrspace(1) %q
  %x = extractelement <2 x i32> %v, i32 0
  %y = extractelement <2 x i32> %v, i32 1
  %most = call i32 @llvm.umax.i32(i32 %x, i32 %y)
  %least = call i32 @llvm.umin.i32(i32 %x, i32 %y)
  %distance = sub i32 %most, %least
  store i32 %distance, ptr addrspace(1) %q
  ret void
}
