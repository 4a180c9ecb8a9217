; Inline assembly, and the buffer accesses that become it.
; RUN: amdopt --mcpu=gfx906 %s | FileCheck %s
; RUN: amdopt run --mcpu=hawaii %s
; RUN: amdopt run --mcpu=gfx803 %s
; RUN: amdopt run --mcpu=gfx906 %s
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @tied_and_immediate(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr [1 x i32], ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %a.at, align 4
  %r = call i32 asm "V_XOR_B32 $0, $2, $0 ; a comment\0A\09v_lshlrev_b32 $0, ${3:c}, $0", "=v,0,s,n"(i32 %a, i32 100, i32 2)
  %r.at = getelementptr [1 x i32], ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %r.at, align 4
  ret void
}

define amdgpu_kernel void @named_registers(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr [1 x i32], ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %a.at, align 4
  %r = call i64 asm "v_mov_b32 v1, v0\0Av_mov_b32 v5, 7\0Av_mul_lo_u32 v0, v1, v5", "={v[0:1]},{v0},~{v5}"(i32 %a)
  %r.at = getelementptr [2 x i32], ptr addrspace(1) %out, i32 %id
  store i64 %r, ptr addrspace(1) %r.at, align 4
  ret void
}

define amdgpu_kernel void @loops(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr [1 x i32], ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %a.at, align 4
  %both = call {i32, i32} asm sideeffect "s_mov_b32 $1, 3\0Av_mov_b32 $0, $2\0A1:\0Av_mul_u32_u24 $0, 2, $0\0As_sub_u32 $1, $1, 1\0As_cmp_lg_u32 $1, 0\0As_cbranch_scc1 1b", "=&v,=&s,v,~{scc}"(i32 %a)
  %r = extractvalue {i32, i32} %both, 0
  %r.at = getelementptr [1 x i32], ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %r.at, align 4
  ret void
}

define amdgpu_kernel void @conditions(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr [1 x i32], ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %a.at, align 4
  %c = call i1 asm "v_cmp_lt_u32 $0, 3, $1", "=s,v"(i32 %a)
  %r = call i32 asm "v_cndmask_b32 $0, 1, 2, $1", "=v,s"(i1 %c)
  %r.at = getelementptr [1 x i32], ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %r.at, align 4
  ret void
}

; CHECK-LABEL: gets_its_waits:
; CHECK: flat_load_dword
; CHECK-NEXT: s_waitcnt
; CHECK-NEXT: v_not_b32
define amdgpu_kernel void @gets_its_waits(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr [1 x i32], ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %a.at, align 4
  %x = call i32 asm "flat_load_dword $0, $1\0Av_not_b32 $0, $0", "=v,v"(ptr addrspace(1) %a.at)
  %r = call i32 asm "", "=v,0"(i32 %x)
  %r.at = getelementptr [1 x i32], ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %r.at, align 4
  ret void
}

; CHECK-LABEL: buffer_ends:
; CHECK-NOT: v_readfirstlane
; CHECK: buffer_load_dword {{.*}} offen
define amdgpu_kernel void @buffer_ends(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr [1 x i32], ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %a.at, align 4
  %d = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %as, i16 0, i64 12, i32 159744)
  %at = shl i32 %id, 2
  %r = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %d, i32 %at, i32 0, i32 0)
  %r.at = getelementptr [1 x i32], ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %r.at, align 4
  ret void
}

; CHECK-LABEL: buffer_for_each_lane:
; CHECK: v_readfirstlane
; CHECK: buffer_atomic_add {{.*}} glc
define amdgpu_kernel void @buffer_for_each_lane(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr [1 x i32], ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %a.at, align 4
  %d = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %a.at, i16 0, i64 4, i32 159744)
  %old = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.add.i32(i32 5, ptr addrspace(8) %d, i32 0, i32 0, i32 0)
  %new = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %d, i32 0, i32 0, i32 1)
  %r = mul i32 %old, %new
  %r.at = getelementptr [1 x i32], ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %r.at, align 4
  ret void
}

; /*!
; [test]
; kernel_name: tied_and_immediate
; global_size: 4
; local_size: 4
; arg_in: 0 buffer uint[4] repeat 0
; arg_out: 0 buffer uint[4] 0x194 0x198 0x184 0x1b8
; arg_in: 1 buffer uint[4] 1 2 5 0xa
; [test]
; kernel_name: named_registers
; global_size: 4
; local_size: 4
; arg_in: 0 buffer uint[8] repeat 0
; arg_out: 0 buffer uint[8] 7 1 0xe 2 0x23 5 0x46 0xa
; arg_in: 1 buffer uint[4] 1 2 5 0xa
; [test]
; kernel_name: loops
; global_size: 4
; local_size: 4
; arg_in: 0 buffer uint[4] repeat 0
; arg_out: 0 buffer uint[4] 8 0x10 0x28 0x50
; arg_in: 1 buffer uint[4] 1 2 5 0xa
; [test]
; kernel_name: conditions
; global_size: 4
; local_size: 4
; arg_in: 0 buffer uint[4] repeat 0
; arg_out: 0 buffer uint[4] 1 1 2 2
; arg_in: 1 buffer uint[4] 1 2 5 0xa
; [test]
; kernel_name: gets_its_waits
; global_size: 4
; local_size: 4
; arg_in: 0 buffer uint[4] repeat 0
; arg_out: 0 buffer uint[4] 0xfffffffe 0xfffffffd 0xfffffffa 0xfffffff5
; arg_in: 1 buffer uint[4] 1 2 5 0xa
; [test]
; kernel_name: buffer_ends
; global_size: 4
; local_size: 4
; arg_in: 0 buffer uint[4] repeat 0
; arg_out: 0 buffer uint[4] 1 2 5 0
; arg_in: 1 buffer uint[4] 1 2 5 0xa
; [test]
; kernel_name: buffer_for_each_lane
; global_size: 4
; local_size: 4
; arg_in: 0 buffer uint[4] repeat 0
; arg_out: 0 buffer uint[4] 6 0xe 0x32 0x96
; arg_in: 1 buffer uint[4] 1 2 5 0xa
; !*/
