; Rules on the source fire where all that they ask is known, and nowhere else.
; RUN: amdopt -mcpu=gfx900 --rules %S/Inputs/source.ron --explain -filetype=null %s 2>&1 | grep -v ': gcn[.]' | FileCheck %s --implicit-check-not='->'
; RUN: amdopt check -mcpu=gfx900 --rules %S/Inputs/source.ron %s | FileCheck %s --check-prefix=RUNS
; RUN: amdopt check -mcpu=gfx900 --level-by-level --rules %S/Inputs/source.ron --disable-rule=packed %s
; RUNS: PASS {{.*}}source.ll: k
; RUNS: 0 failed, 0 not exercised
; RUN: amdopt -mcpu=gfx900 --rules %S/Inputs/source.ron --explain=shared-term -filetype=null %s 2>&1 | FileCheck %s --check-prefix=WHY
; WHY: 'shared-term' fired on generic.sgt
; WHY: 'shared-term' did not fire: generic.add lacks the flags nsw
; WHY: 'shared-term' did not fire: an operand that should be generic.add is generic.freeze
define amdgpu_kernel void @k(ptr addrspace(1) %all, i32 %u) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %p = getelementptr [128 x [16 x i32]], ptr addrspace(1) %all, i32 %group, i32 %id
  %v = load <4 x i32>, ptr addrspace(1) %p
  %halved = ashr <4 x i32> %v, splat (i32 2)
  %x = extractelement <4 x i32> %halved, i32 0
  %y = extractelement <4 x i32> %halved, i32 1
  %z = extractelement <4 x i32> %halved, i32 2

  %xy = add nsw i32 %y, %x
  %xz = add nsw i32 %x, %z
  %wraps = add i32 %x, %z
  %frozen = freeze i32 %xz
  ; CHECK: :[[@LINE+1]]:{{.*}} -> shared-term
  %c0 = icmp sgt i32 %xy, %xz
  %c1 = icmp slt i32 %xy, %wraps
  %c2 = icmp slt i32 %xy, %frozen
  %c01 = xor i1 %c0, %c1
  ; CHECK: :[[@LINE+1]]:{{.*}} -> both
  %c = select i1 %c01, i1 %c2, i1 false

  ; CHECK: :[[@LINE+1]]:{{.*}} -> saturate
  %sums = call <4 x i32> @llvm.sadd.sat.v4i32(<4 x i32> %v, <4 x i32> %halved)

  %q = getelementptr i32, ptr addrspace(1) %p, i32 4
  %plain = load i32, ptr addrspace(1) %q
  ; CHECK: :[[@LINE+1]]:{{.*}} -> low-byte
  %b0 = and i32 %plain, 255
  %volatile = load volatile i32, ptr addrspace(1) %q
  %b1 = and i32 %volatile, 255
  %stale = load i32, ptr addrspace(1) %q
  store <4 x i32> %sums, ptr addrspace(1) %q
  %b2 = and i32 %stale, 255

  %m0 = mul i32 %b0, %b1
  %m1 = mul i32 %b2, %b0
  ; CHECK: :[[@LINE+1]]:{{.*}} -> factor
  %f0 = add i32 %m0, %m1
  %m2 = mul i32 %f0, %x
  %m3 = mul i32 %f0, %y
  %f1 = add i32 %m2, %m3

  ; CHECK: :[[@LINE+1]]:{{.*}} -> uniform
  %u0 = xor i32 %u, 77
  %u1 = xor i32 %m3, 77

  %byte = trunc i32 %f1 to i8
  %signed = sext i8 %byte to i32
  ; CHECK: :[[@LINE+1]]:{{.*}} -> mul-24
  %s0 = mul i32 %signed, %signed
  %s1 = mul i32 %u1, %u1
  %chosen = select i1 %c, i32 %s0, i32 %s1
  %result = xor i32 %chosen, %u0
  store i32 %result, ptr addrspace(1) %p
  ret void
}
