; Scalar loads, address modes, merged accesses, private memory, tables and flat pointers.
; RUN: amdopt --mcpu=hawaii %s | FileCheck %s --check-prefixes=CHECK,GFX7
; RUN: amdopt --mcpu=gfx803 %s | FileCheck %s --check-prefixes=CHECK,GFX8
; RUN: amdopt --mcpu=gfx900 %s | FileCheck %s --check-prefixes=CHECK,GFX9
; RUN: amdopt check --mcpu=hawaii %s
; RUN: amdopt check --mcpu=gfx803 %s
; RUN: amdopt check --mcpu=gfx900 %s
; RUN: not amdopt --mcpu=tahiti %s 2>&1 | FileCheck %s --check-prefix=GFX6

@table = addrspace(4) constant [4 x i32] [i32 2, i32 3, i32 5, i32 7]
@shared = addrspace(3) global [128 x i32] poison

; CHECK-LABEL: {{^}}unwritten:
; CHECK: s_load_dwordx4
; CHECK: s_load_dword s{{.*}}, 0x{{14|5}}
; GFX7: flat_store_dword
; GFX8: flat_store_dword
; GFX9: global_store_dword v{{[0-9]+}}, v{{[0-9]+}}, s[{{.*}}] offset:8
define amdgpu_kernel void @unwritten(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in) #0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %in, i64 5
  %a = load i32, ptr addrspace(1) %p
  %next = add nsw i32 %id, 2
  %o = getelementptr i32, ptr addrspace(1) %out, i32 %next
  store i32 %a, ptr addrspace(1) %o
  ret void
}

; Without `noalias` the first store may be to what is loaded.
; CHECK-LABEL: {{^}}maybe_written:
; CHECK: s_load_dwordx4
; CHECK-NOT: s_load
; CHECK: {{buffer|flat|global}}_load_dword v
define amdgpu_kernel void @maybe_written(ptr addrspace(1) %out, ptr addrspace(1) %in) #0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %o = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %id, ptr addrspace(1) %o
  %a = load i32, ptr addrspace(1) %in
  store i32 %a, ptr addrspace(1) %o
  ret void
}

; CHECK-LABEL: {{^}}neighbours:
; CHECK: {{buffer|flat|global}}_load_dwordx2
; CHECK: {{buffer|flat|global}}_store_dwordx2
define amdgpu_kernel void @neighbours(ptr addrspace(1) %out, ptr addrspace(1) %in) #0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %i = shl i32 %id, 1
  %j = or disjoint i32 %i, 1
  %pi = getelementptr i32, ptr addrspace(1) %in, i32 %i
  %pj = getelementptr i32, ptr addrspace(1) %in, i32 %j
  %a = load i32, ptr addrspace(1) %pi
  %b = load i32, ptr addrspace(1) %pj
  %oi = getelementptr i32, ptr addrspace(1) %out, i32 %i
  %oj = getelementptr i32, ptr addrspace(1) %out, i32 %j
  store i32 %a, ptr addrspace(1) %oj
  store i32 %b, ptr addrspace(1) %oi
  ret void
}

; CHECK-LABEL: {{^}}lookup:
; CHECK: s_getpc_b64
; CHECK-NEXT: s_add_u32 {{.*}}@rel32@lo+4
; CHECK-NEXT: s_addc_u32 {{.*}}@rel32@hi+12
define amdgpu_kernel void @lookup(ptr addrspace(1) %out) #0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %i = and i32 %id, 3
  %p = getelementptr i32, ptr addrspace(4) @table, i32 %i
  %a = load i32, ptr addrspace(4) %p
  %o = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %a, ptr addrspace(1) %o
  ret void
}

; CHECK-LABEL: {{^}}fences:
; CHECK: atomic_add v{{.*}}
; CHECK-NOT: glc
; CHECK-NOT: wbinvl1
; CHECK: atomic_or_x2
; CHECK: s_waitcnt vmcnt(0)
; CHECK-NEXT: buffer_wbinvl1_vol
define amdgpu_kernel void @fences(ptr addrspace(1) %out, ptr addrspace(1) %other) #0 {
  %a = atomicrmw add ptr addrspace(1) %out, i32 3 monotonic
  fence syncscope("workgroup") seq_cst
  %b = atomicrmw or ptr addrspace(1) %other, i64 -2 monotonic
  fence syncscope("agent") seq_cst
  ret void
}

; CHECK-LABEL: {{^}}generic_pointer:
; GFX8: s_lshr_b32 flat_scratch_hi
; GFX9: s_addc_u32 flat_scratch_hi
; CHECK: flat_store_dword
; CHECK: buffer_load_dword v{{[0-9]+}}, off, s[0:3], 0
; CHECK: ds_read_b32
define amdgpu_kernel void @generic_pointer(ptr addrspace(1) %out) #0 {
  %own = alloca i32, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %cell = getelementptr i32, ptr addrspace(3) @shared, i32 %id
  store i32 1, ptr addrspace(5) %own
  store i32 2, ptr addrspace(3) %cell
  %private = addrspacecast ptr addrspace(5) %own to ptr
  %local = addrspacecast ptr addrspace(3) %cell to ptr
  %odd = trunc i32 %id to i1
  %p = select i1 %odd, ptr %private, ptr %local
  ; GFX6: memory.ll:[[@LINE+1]]:3: error: gfx600 has no flat addressing
  store i32 %id, ptr %p
  %a = load i32, ptr addrspace(5) %own
  %b = load i32, ptr addrspace(3) %cell
  %r = sub i32 %a, %b
  %o = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %o
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="1,128" }
