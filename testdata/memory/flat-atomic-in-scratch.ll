; A 64-bit atomic through a flat pointer that is private in three lanes and global in one. LLVM holds that 64-bit
; atomics do not work on scratch, and tests the aperture first.
; RUN: amdopt run -mcpu=gfx803 %s
; RUN: amdopt run -mcpu=gfx900 %s
; RUN: amdopt run -mcpu=gfx906 %s
define amdgpu_kernel void @bump(ptr addrspace(1) %out, ptr addrspace(1) %counter) {
  %own = alloca i64, addrspace(5)
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  store i64 40, ptr addrspace(5) %own
  %s = addrspacecast ptr addrspace(5) %own to ptr
  %g = addrspacecast ptr addrspace(1) %counter to ptr
  %first = icmp eq i32 %i, 0
  %p = select i1 %first, ptr %g, ptr %s
  %old = atomicrmw add ptr %p, i64 2 monotonic
  %new = load i64, ptr %p
  %both = add i64 %old, %new
  %q = getelementptr i64, ptr addrspace(1) %out, i32 %i
  store i64 %both, ptr addrspace(1) %q
  ret void
}

; /*!
; [test]
; name: bump
; kernel_name: bump
; global_size: 4 0 0
; local_size: 4 0 0
; arg_out: 0 buffer ulong[4] 16 82 82 82
; arg_in: 1 buffer ulong[1] 7
; !*/
