; Saturation, frexp, lround, a float from an i128, an atomic on a byte, and the s.waitcnt of libclc-19's barrier.
; RUN: amdopt run --mcpu=gfx900 %s
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %out, float %x, i32 %n) {
  %big = fmul float %x, 0x4270000000000000
  %a = call i32 @llvm.fptosi.sat.i32.f32(float %big)
  %b = call i32 @llvm.ushl.sat.i32(i32 %n, i32 31)
  %parts = call {float, i32} @llvm.frexp.f32.i32(float %x)
  %c = extractvalue {float, i32} %parts, 1
  %d = call i32 @llvm.lround.i32.f32(float %x)
  %wide = zext i32 %n to i128
  %high = shl i128 %wide, 70
  %real = uitofp i128 %high to float
  %e = bitcast float %real to i32
  %v0 = insertelement <5 x i32> poison, i32 %a, i32 0
  %v1 = insertelement <5 x i32> %v0, i32 %b, i32 1
  %v2 = insertelement <5 x i32> %v1, i32 %c, i32 2
  %v3 = insertelement <5 x i32> %v2, i32 %d, i32 3
  %v4 = insertelement <5 x i32> %v3, i32 %e, i32 4
  store <5 x i32> %v4, ptr addrspace(1) %out, align 4
  call void @llvm.amdgcn.s.waitcnt(i32 0)
  %byte = getelementptr i8, ptr addrspace(1) %out, i32 21
  %old = atomicrmw add ptr addrspace(1) %byte, i8 1 monotonic
  ret void
}
; /*!
; [test]
; kernel_name: k
; global_size: 1
; arg_in: 0 buffer uint[6] repeat 0
; arg_out: 0 buffer uint[6] 0x7fffffff 0xffffffff 2 3 0x63000000 256
; arg_in: 1 float 2.5
; arg_in: 2 uint 2
; !*/
