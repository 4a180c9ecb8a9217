; Only gfx9 can reach several dwords of scratch with one FLAT instruction.
; RUN: amdopt -mcpu=gfx900 -filetype=asm %s | FileCheck %s --check-prefix=GFX9
; RUN: amdopt -mcpu=gfx803 -filetype=asm %s | FileCheck %s --check-prefix=GFX8
; RUN: amdopt run -mcpu=gfx900 %s
; RUN: amdopt run -mcpu=gfx803 %s
; GFX9: flat_store_dwordx2
; GFX9: flat_load_dwordx2
; GFX8-NOT: flat_{{.*}}_dwordx2
; GFX8: s_endpgm
; /*!
; [config]
; kernel_name: k
; global_size: 3 0 0
; local_size: 3 0 0
; [test]
; arg_out: 0 buffer ulong[3] 0x100000002 0x100000003 0x100000004
; !*/
@shared = internal addrspace(3) global i64 poison

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %own = alloca i64, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr i64, ptr addrspace(1) %out, i32 %id
  %global = addrspacecast ptr addrspace(1) %slot to ptr
  %private = addrspacecast ptr addrspace(5) %own to ptr
  %is0 = icmp eq i32 %id, 0
  %is1 = icmp eq i32 %id, 1
  %other = select i1 %is1, ptr %private, ptr addrspacecast (ptr addrspace(3) @shared to ptr)
  %p = select i1 %is0, ptr %global, ptr %other
  %wide = zext i32 %id to i64
  %value = add i64 %wide, 4294967298
  store volatile i64 %value, ptr %p, align 8
  %back = load volatile i64, ptr %p, align 8
  %low = trunc i64 %back to i32
  %shifted = lshr i64 %back, 32
  %high = trunc i64 %shifted to i32
  %second = getelementptr i32, ptr addrspace(1) %slot, i32 1
  store volatile i32 %low, ptr addrspace(1) %slot
  store volatile i32 %high, ptr addrspace(1) %second
  ret void
}
