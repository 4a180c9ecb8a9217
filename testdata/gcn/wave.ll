; Ops across lanes, and the instructions that they become.
; RUN: amdopt --mcpu=gfx906 %s | FileCheck %s
; RUN: amdopt run --mcpu=gfx803 %s
; RUN: amdopt run --mcpu=gfx906 %s
; RUN: amdopt run --mcpu=gfx900 --level-by-level %s
; RUN: amdopt check --mcpu=gfx803 %s
target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: shuffle:
; CHECK: ds_bpermute_b32 {{.*}} offset:4
define amdgpu_kernel void @shuffle(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr [1 x i32], ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %a.at, align 4
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  %own = shl i32 %lane, 2
  %next = add i32 %own, 4
  %r = call i32 @llvm.amdgcn.ds.bpermute(i32 %next, i32 %a)
  %r.at = getelementptr [1 x i32], ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %r.at, align 4
  ret void
}

define amdgpu_kernel void @ballots_stay_apart(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr [1 x i32], ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %a.at, align 4
  %all = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  %late = icmp ugt i32 %id, 16
  br i1 %late, label %some, label %join
some:
  %part = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %a)
  %wide = zext i32 %first to i64
  %both = xor i64 %part, %wide
  br label %join
join:
  %r = phi i64 [ %all, %0 ], [ %both, %some ]
  %r.at = getelementptr [2 x i32], ptr addrspace(1) %out, i32 %id
  store i64 %r, ptr addrspace(1) %r.at, align 4
  ret void
}

define amdgpu_kernel void @after_a_loop(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr [1 x i32], ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %a.at, align 4
  br label %again
again:
  %n = phi i32 [ 0, %0 ], [ %next, %again ]
  %left = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  %next = add i32 %n, 1
  %more = icmp ult i32 %n, %id
  br i1 %more, label %again, label %done
done:
  %all = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  %gone = xor i64 %all, %left
  %r = trunc i64 %gone to i32
  %r.at = getelementptr [1 x i32], ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %r.at, align 4
  ret void
}

; CHECK-LABEL: dpp_is_folded:
; CHECK: v_add_u32_dpp {{.*}} row_shr:1 row_mask:0xf bank_mask:0xf bound_ctrl:1
; CHECK-NEXT: s_nop 1
; CHECK-NEXT: v_min_u32_dpp {{.*}} row_bcast:15 row_mask:0xa bank_mask:0xf
define amdgpu_kernel void @dpp_is_folded(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr [1 x i32], ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %a.at, align 4
  %left = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %a, i32 273, i32 15, i32 15, i1 false)
  %sum = add i32 %a, %left
  %far = call i32 @llvm.amdgcn.update.dpp.i32(i32 -1, i32 %sum, i32 322, i32 10, i32 15, i1 false)
  %r = call i32 @llvm.umin.i32(i32 %far, i32 %sum)
  %r.at = getelementptr [1 x i32], ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %r.at, align 4
  ret void
}

define amdgpu_kernel void @lanes(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr [1 x i32], ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %a.at, align 4
  %wide = zext i32 %a to i64
  %big = mul i64 %wide, 4294967297
  %read = call i64 @llvm.amdgcn.readlane.i64(i64 %big, i32 3)
  %r = call i64 @llvm.amdgcn.writelane.i64(i64 %read, i32 5, i64 %wide)
  %r.at = getelementptr [2 x i32], ptr addrspace(1) %out, i32 %id
  store i64 %r, ptr addrspace(1) %r.at, align 4
  ret void
}

; CHECK-LABEL: swizzle:
; CHECK: offset:swizzle(SWAP,1)
define amdgpu_kernel void @swizzle(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr [1 x i32], ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %a.at, align 4
  %r = call i32 @llvm.amdgcn.ds.swizzle(i32 %a, i32 1055)
  %r.at = getelementptr [1 x i32], ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %r.at, align 4
  ret void
}

define amdgpu_kernel void @reduction(ptr addrspace(1) %out, ptr addrspace(1) %as) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr [1 x i32], ptr addrspace(1) %as, i32 %id
  %a = load i32, ptr addrspace(1) %a.at, align 4
  %r = call i32 @llvm.amdgcn.wave.reduce.add.i32(i32 %a, i32 0)
  %r.at = getelementptr [1 x i32], ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %r.at, align 4
  ret void
}

; /*!
; [test]
; kernel_name: shuffle
; global_size: 20
; local_size: 20
; arg_in: 0 buffer uint[20] repeat 0
; arg_out: 0 buffer uint[20] 2 5 0xa 0x11 0x1a 0x25 0x32 0x41 0x52 0x65 0x7a 0x91 0xaa 0xc5 0xe2 0x101 0x122 0x145 \
;   0x16a 0
; arg_in: 1 buffer uint[20] 1 2 5 0xa 0x11 0x1a 0x25 0x32 0x41 0x52 0x65 0x7a 0x91 0xaa 0xc5 0xe2 0x101 0x122 0x145 \
;   0x16a
; [test]
; kernel_name: ballots_stay_apart
; global_size: 20
; local_size: 20
; arg_in: 0 buffer uint[40] repeat 0
; arg_out: 0 buffer uint[40] 0xfffff 0 0xfffff 0 0xfffff 0 0xfffff 0 0xfffff 0 0xfffff 0 0xfffff 0 0xfffff 0 0xfffff 0 \
;   0xfffff 0 0xfffff 0 0xfffff 0 0xfffff 0 0xfffff 0 0xfffff 0 0xfffff 0 0xfffff 0 0xe0122 0 0xe0122 0 0xe0122 0
; arg_in: 1 buffer uint[20] 1 2 5 0xa 0x11 0x1a 0x25 0x32 0x41 0x52 0x65 0x7a 0x91 0xaa 0xc5 0xe2 0x101 0x122 0x145 \
;   0x16a
; [test]
; kernel_name: after_a_loop
; global_size: 20
; local_size: 20
; arg_in: 0 buffer uint[20] repeat 0
; arg_out: 0 buffer uint[20] 0 1 3 7 0xf 0x1f 0x3f 0x7f 0xff 0x1ff 0x3ff 0x7ff 0xfff 0x1fff 0x3fff 0x7fff 0xffff \
;   0x1ffff 0x3ffff 0x7ffff
; arg_in: 1 buffer uint[20] 1 2 5 0xa 0x11 0x1a 0x25 0x32 0x41 0x52 0x65 0x7a 0x91 0xaa 0xc5 0xe2 0x101 0x122 0x145 \
;   0x16a
; [test]
; kernel_name: dpp_is_folded
; global_size: 20
; local_size: 20
; arg_in: 0 buffer uint[20] repeat 0
; arg_out: 0 buffer uint[20] 1 3 7 0xf 0x1b 0x2b 0x3f 0x57 0x73 0x93 0xb7 0xdf 0x10b 0x13b 0x16f 0x1a7 0x101 0x1a7 \
;   0x1a7 0x1a7
; arg_in: 1 buffer uint[20] 1 2 5 0xa 0x11 0x1a 0x25 0x32 0x41 0x52 0x65 0x7a 0x91 0xaa 0xc5 0xe2 0x101 0x122 0x145 \
;   0x16a
; [test]
; kernel_name: lanes
; global_size: 20
; local_size: 20
; arg_in: 0 buffer uint[40] repeat 0
; arg_out: 0 buffer uint[40] 1 0 2 0 5 0 0xa 0 0x11 0 0xa 0xa 0x25 0 0x32 0 0x41 0 0x52 0 0x65 0 0x7a 0 0x91 0 0xaa 0 \
;   0xc5 0 0xe2 0 0x101 0 0x122 0 0x145 0 0x16a 0
; arg_in: 1 buffer uint[20] 1 2 5 0xa 0x11 0x1a 0x25 0x32 0x41 0x52 0x65 0x7a 0x91 0xaa 0xc5 0xe2 0x101 0x122 0x145 \
;   0x16a
; [test]
; kernel_name: swizzle
; global_size: 20
; local_size: 20
; arg_in: 0 buffer uint[20] repeat 0
; arg_out: 0 buffer uint[20] 2 1 0xa 5 0x1a 0x11 0x32 0x25 0x52 0x41 0x7a 0x65 0xaa 0x91 0xe2 0xc5 0x122 0x101 0x16a \
;   0x145
; arg_in: 1 buffer uint[20] 1 2 5 0xa 0x11 0x1a 0x25 0x32 0x41 0x52 0x65 0x7a 0x91 0xaa 0xc5 0xe2 0x101 0x122 0x145 \
;   0x16a
; [test]
; kernel_name: reduction
; global_size: 20
; local_size: 20
; arg_in: 0 buffer uint[20] repeat 0
; arg_out: 0 buffer uint[20] 0x9ba 0x9ba 0x9ba 0x9ba 0x9ba 0x9ba 0x9ba 0x9ba 0x9ba 0x9ba 0x9ba 0x9ba 0x9ba 0x9ba 0x9ba \
;   0x9ba 0x9ba 0x9ba 0x9ba 0x9ba
; arg_in: 1 buffer uint[20] 1 2 5 0xa 0x11 0x1a 0x25 0x32 0x41 0x52 0x65 0x7a 0x91 0xaa 0xc5 0xe2 0x101 0x122 0x145 \
;   0x16a
; !*/
