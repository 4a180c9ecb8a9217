; One run names each construct that is refused, in every function, and each kind once.
; RUN: not amdopt --mcpu=gfx906 %s 2>&1 | FileCheck %s --implicit-check-not=error:
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @first(ptr addrspace(1) %p, ptr %f) {
  ; CHECK: :[[@LINE+1]]:8: error: indirect calls are not supported
  %a = call i32 %f()
  %b = call i32 %f()
  ; CHECK: :[[@LINE+1]]:8: error: the intrinsic 'llvm.amdgcn.strict.wwm.i32'
  %c = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %a)
  store i32 %c, ptr addrspace(1) %p
  ret void
}

define amdgpu_kernel void @second(ptr addrspace(1) %p) {
  ; CHECK: :[[@LINE+1]]:8: error: the assembly reads s40, which nothing in this statement sets
  %a = call i32 asm "v_mov_b32 $0, s40", "=v"()
  ; CHECK: :[[@LINE+1]]:8: error: the constraint 'a' is not supported
  %b = call i32 asm "v_mov_b32 $0, 0", "=a"()
  ; CHECK: :[[@LINE+1]]:13: error: the type 'fp128' is not supported
  %c = load fp128, ptr addrspace(1) %p
  ret void
}
