; Pairs of 16 bits stay packed, and saturation is the clamp bit.
; RUN: amdopt -mcpu=gfx900 %s | FileCheck %s
; RUN: amdopt run -mcpu=gfx900 %s
; RUN: amdopt run -mcpu=gfx803 %s
; RUN: amdopt run -mcpu=cypress %s

; CHECK-LABEL: mad:
; CHECK: global_load
; CHECK: global_load
; CHECK-NOT: v_
; CHECK: v_pk_mad_u16
; CHECK-NOT: v_
; CHECK: v_pk_max_i16
; CHECK-NOT: v_
; CHECK: global_store
define amdgpu_kernel void @mad(ptr addrspace(1) %x, ptr addrspace(1) %y) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %x, i32 %i
  %q = getelementptr i32, ptr addrspace(1) %y, i32 %i
  %a = load <2 x i16>, ptr addrspace(1) %p
  %b = load <2 x i16>, ptr addrspace(1) %q
  %m = mul <2 x i16> %a, %b
  %s = add <2 x i16> %m, %a
  %r = call <2 x i16> @llvm.smax.v2i16(<2 x i16> %s, <2 x i16> %b)
  store <2 x i16> %r, ptr addrspace(1) %p
  ret void
}

; CHECK-LABEL: pair_sat:
; CHECK: global_load
; CHECK: global_load
; CHECK-NOT: v_
; CHECK: v_pk_sub_i16 {{.*}} clamp
; CHECK-NOT: v_
; CHECK: global_store
define amdgpu_kernel void @pair_sat(ptr addrspace(1) %x, ptr addrspace(1) %y) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %x, i32 %i
  %q = getelementptr i32, ptr addrspace(1) %y, i32 %i
  %a = load <2 x i16>, ptr addrspace(1) %p
  %b = load <2 x i16>, ptr addrspace(1) %q
  %r = call <2 x i16> @llvm.ssub.sat.v2i16(<2 x i16> %a, <2 x i16> %b)
  store <2 x i16> %r, ptr addrspace(1) %p
  ret void
}

; CHECK-LABEL: sat:
; CHECK: global_load
; CHECK: global_load
; CHECK-NOT: v_
; CHECK: v_add_i32 {{.*}} clamp
; CHECK-NOT: v_
; CHECK: global_store
define amdgpu_kernel void @sat(ptr addrspace(1) %x, ptr addrspace(1) %y) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %x, i32 %i
  %q = getelementptr i32, ptr addrspace(1) %y, i32 %i
  %a = load i32, ptr addrspace(1) %p
  %b = load i32, ptr addrspace(1) %q
  %r = call i32 @llvm.sadd.sat.i32(i32 %a, i32 %b)
  store i32 %r, ptr addrspace(1) %p
  ret void
}

; CHECK-LABEL: relu:
; CHECK: global_load
; CHECK: global_load
; CHECK-NOT: v_
; CHECK: v_pk_add_f16
; CHECK-NOT: v_
; CHECK: v_pk_max_f16
; CHECK-NOT: v_
; CHECK: global_store
define amdgpu_kernel void @relu(ptr addrspace(1) %x, ptr addrspace(1) %y) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %x, i32 %i
  %q = getelementptr i32, ptr addrspace(1) %y, i32 %i
  %a = load <2 x half>, ptr addrspace(1) %p
  %b = load <2 x half>, ptr addrspace(1) %q
  %s = fadd <2 x half> %a, %b
  %r = call <2 x half> @llvm.maxnum.v2f16(<2 x half> %s, <2 x half> zeroinitializer)
  store <2 x half> %r, ptr addrspace(1) %p
  ret void
}

; /*!
; [test]
; name: mad
; kernel_name: mad
; global_size: 1
; local_size: 1
; arg_in: 0 buffer short[2] 3 -3
; arg_in: 1 buffer short[2] 4 4
; arg_out: 0 buffer short[2] 15 4
; [test]
; name: pair_sat
; kernel_name: pair_sat
; global_size: 1
; local_size: 1
; arg_in: 0 buffer short[2] -32000 5
; arg_in: 1 buffer short[2] 1000 7
; arg_out: 0 buffer short[2] -32768 -2
; [test]
; name: sat
; kernel_name: sat
; global_size: 2
; local_size: 2
; arg_in: 0 buffer int[2] 2147483640 -5
; arg_in: 1 buffer int[2] 100 2
; arg_out: 0 buffer int[2] 2147483647 -3
; [test]
; name: relu
; kernel_name: relu
; global_size: 1
; local_size: 1
; arg_in: 0 buffer ushort[2] 15360 49152
; arg_in: 1 buffer ushort[2] 15360 15360
; arg_out: 0 buffer ushort[2] 16384 0
; !*/
