; Waits, local memory, private arrays, tables, atomics and copies.
; RUN: amdopt --mcpu=cypress %s | FileCheck %s
; RUN: amdopt run --mcpu=cypress --interpret %s
; RUN: amdopt run --mcpu=cypress --strict %s
; RUN: amdopt run --mcpu=cayman --strict --max-registers=8 %s
; RUN: amdopt run --mcpu=cedar --strict --level-by-level %s
@shared = internal addrspace(3) global [128 x i32] undef
@primes = internal addrspace(4) constant [4 x i16] [i16 2, i16 3, i16 5, i16 7]

; CHECK: .table 0: 0x00030002 0x00070005
; CHECK-LABEL: .kernel read_back
; CHECK: STORE_RAW {{.*}} ACK
; CHECK-NEXT: WAIT_ACK
; CHECK: VTX_READ_32 {{.*}}, 4, #1
; CHECK-NOT: ACK
define amdgpu_kernel void @read_back(ptr addrspace(1) %a, i32 %i) {
  %p = getelementptr i32, ptr addrspace(1) %a, i32 %i
  store i32 9, ptr addrspace(1) %p
  %q = getelementptr i32, ptr addrspace(1) %a, i32 1
  %v = load i32, ptr addrspace(1) %q
  store i32 %v, ptr addrspace(1) %a
  ret void
}

; CHECK-LABEL: .kernel two_waves {{.*}} lds_dwords=128
; CHECK: x: LDS_WRITE
; CHECK: { x: GROUP_BARRIER }
; CHECK: x: LDS_READ_RET OQA
; CHECK: MOV {{.*}}, OQAP
; CHECK: MEM_RAT ADD T
define amdgpu_kernel void @two_waves(ptr addrspace(1) %out) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %p = getelementptr i32, ptr addrspace(3) @shared, i32 %id
  store i32 %id, ptr addrspace(3) %p
  call void @llvm.r600.group.barrier()
  %other = sub i32 127, %id
  %q = getelementptr i32, ptr addrspace(3) @shared, i32 %other
  %v = load i32, ptr addrspace(3) %q
  %product = mul i32 %v, %id
  %old = atomicrmw add ptr addrspace(1) %out, i32 %product monotonic
  ret void
}

; CHECK-LABEL: .kernel arrays {{.*}} scratch_dwords=
; CHECK-DAG: MOVA_INT
; CHECK-DAG: T[0+AR].W
; CHECK-DAG: MEM_SCRATCH
; CHECK-DAG: READ_SCRATCH
; CHECK-DAG: VTX_READ_16 {{.*}} #2
define amdgpu_kernel void @arrays(ptr addrspace(1) %out, i32 %i) {
  %small = alloca [4 x i16], align 4, addrspace(5)
  %large = alloca [1000 x i8], addrspace(5)
  call void @llvm.memcpy.p5.p4.i32(ptr addrspace(5) align 2 %small, ptr addrspace(4) align 2 @primes, i32 8, i1 false)
  call void @llvm.memset.p5.i32(ptr addrspace(5) %large, i8 1, i32 1000, i1 false)
  %p = getelementptr i16, ptr addrspace(5) %small, i32 %i
  %prime = load i16, ptr addrspace(5) %p
  %q = getelementptr i8, ptr addrspace(5) %large, i16 %prime
  store i8 -1, ptr addrspace(5) %q
  %r = getelementptr i8, ptr addrspace(5) %large, i32 5
  %word = load i32, ptr addrspace(5) %r, align 1
  store i32 %word, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: .kernel exchange
; CHECK: MEM_RAT CMPXCHG_INT_RTN {{.*}} ACK
; CHECK-NEXT: WAIT_ACK
; CHECK: VTX_READ_32 {{.*}} #160
define amdgpu_kernel void @exchange(ptr addrspace(1) noalias %out, ptr addrspace(1) %cell) {
  %pair = cmpxchg ptr addrspace(1) %cell, i32 5, i32 6 seq_cst seq_cst
  %old = extractvalue { i32, i1 } %pair, 0
  store i32 %old, ptr addrspace(1) %out
  %sum = atomicrmw fadd ptr addrspace(1) %out, float 2.0 monotonic
  ret void
}

; A pointer to a table or to a buffer says which in its top bit, and overlapping bytes move backwards.
define amdgpu_kernel void @either(ptr addrspace(1) %out, ptr addrspace(4) %in, i32 %n) {
  %first = icmp eq i32 %n, 2
  %p = select i1 %first, ptr addrspace(4) @primes, ptr addrspace(4) %in
  %v = load i8, ptr addrspace(4) %p
  store i8 %v, ptr addrspace(1) %out
  %next = getelementptr i8, ptr addrspace(1) %out, i32 1
  call void @llvm.memmove.p1.p1.i32(ptr addrspace(1) %next, ptr addrspace(1) %out, i32 %n, i1 false)
  ret void
}

define amdgpu_kernel void @lanes(ptr addrspace(1) %out, <3 x i16> %v, i16 %i, double %bits) {
  %lane = extractelement <3 x i16> %v, i16 %i
  %new = insertelement <3 x i16> <i16 1, i16 2, i16 3>, i16 %lane, i16 %i
  %sum = call i16 @llvm.vector.reduce.add.v3i16(<3 x i16> %new)
  %capped = call i16 @llvm.sadd.sat.i16(i16 %sum, i16 32000)
  store i16 %capped, ptr addrspace(1) %out
  %p = getelementptr i16, ptr addrspace(1) %out, i32 1
  store double %bits, ptr addrspace(1) %p, align 2
  ret void
}

; /*!
; [test]
; kernel_name: read_back
; arg_in: 0 buffer int[2] 1 2
; arg_out: 0 buffer int[2] 9 9
; arg_in: 1 int 1
; [test]
; kernel_name: two_waves
; global_size: 128
; arg_in: 0 buffer int[1] 0
; arg_out: 0 buffer int[1] 341376
; [test]
; kernel_name: arrays
; arg_out: 0 buffer uint[1] 0x01ff0101
; arg_in: 1 int 3
; [test]
; kernel_name: exchange
; arg_out: 0 buffer float[1] 2
; arg_in: 1 buffer int[1] 5
; arg_out: 1 buffer int[1] 6
; [test]
; kernel_name: either
; arg_in: 0 buffer uchar[4] 10 11 12 13
; arg_out: 0 buffer uchar[4] 2 2 11 13
; arg_in: 1 buffer uchar[1] 99
; arg_in: 2 int 2
; [test]
; kernel_name: either
; arg_in: 0 buffer uchar[4] 10 11 12 13
; arg_out: 0 buffer uchar[4] 99 99 11 12
; arg_in: 1 buffer uchar[1] 99
; arg_in: 2 int 3
; [test]
; kernel_name: lanes
; arg_out: 0 buffer ushort[5] 32767 0 0 0 0x3ff0
; arg_in: 1 short3 500 600 900
; arg_in: 2 short 2
; arg_in: 3 double 1
; !*/
