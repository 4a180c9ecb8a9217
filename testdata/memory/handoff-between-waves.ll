; The first wave spins on a flag with relaxed atomic loads, then fences and reads data that the second wave wrote
; before its release store.
; RUN: amdopt run --seeds=20 --races -mcpu=cypress %s
; RUN: amdopt run --seeds=20 --races -mcpu=cayman %s
; RUN: amdopt run --seeds=20 --races -mcpu=tahiti %s
; RUN: amdopt run --seeds=20 --races -mcpu=gfx803 %s
; RUN: amdopt run --seeds=20 --races -mcpu=gfx900 %s
; RUN: amdopt run --seeds=20 --races -mcpu=gfx906 %s
; RUN: amdopt run -mcpu=cypress %s
; RUN: amdopt run --interpret -mcpu=gfx900 %s
define amdgpu_kernel void @handoff(ptr addrspace(1) %out, ptr addrspace(1) %data, ptr addrspace(1) %flag) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  switch i32 %i, label %done [ i32 0, label %wait
                               i32 64, label %give ]
wait:
  %seen = load atomic i32, ptr addrspace(1) %flag syncscope("agent") monotonic, align 4
  %ready = icmp ne i32 %seen, 0
  br i1 %ready, label %take, label %wait
take:
  fence syncscope("agent") acquire
  %v = load i32, ptr addrspace(1) %data
  store i32 %v, ptr addrspace(1) %out
  br label %done
give:
  store i32 1234, ptr addrspace(1) %data
  store atomic i32 1, ptr addrspace(1) %flag syncscope("agent") release, align 4
  br label %done
done:
  ret void
}

; /*!
; [test]
; name: handoff
; kernel_name: handoff
; global_size: 128 0 0
; local_size: 128 0 0
; arg_out: 0 buffer uint[1] 0x4d2
; arg_in: 1 buffer uint[1] 0
; arg_in: 2 buffer uint[1] 0
; !*/
