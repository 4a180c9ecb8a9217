; One wave writes a message to local memory and sets a flag in global memory, for another wave of its group.
; RUN: amdopt run --seeds=25 -mcpu=cypress %s
; RUN: amdopt run --seeds=25 -mcpu=tahiti %s
; RUN: amdopt run --seeds=25 -mcpu=gfx803 %s
; RUN: amdopt run --seeds=25 -mcpu=gfx900 %s
; RUN: amdopt run --seeds=5 --races -mcpu=gfx900 %s
@message = internal addrspace(3) global i32 poison

define amdgpu_kernel void @pass(ptr addrspace(1) %out, ptr addrspace(1) %flag) {
entry:
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  switch i32 %item, label %done [ i32 0, label %wait
                                  i32 64, label %send ]
send:
  store i32 42, ptr addrspace(3) @message
  store atomic i32 1, ptr addrspace(1) %flag syncscope("workgroup") release, align 4
  br label %done
wait:
  %seen = load atomic i32, ptr addrspace(1) %flag syncscope("workgroup") acquire, align 4
  %ready = icmp ne i32 %seen, 0
  br i1 %ready, label %receive, label %wait
receive:
  %received = load i32, ptr addrspace(3) @message
  store i32 %received, ptr addrspace(1) %out
  br label %done
done:
  ret void
}

; /*!
; [test]
; kernel_name: pass
; global_size: 65
; local_size: 65
; arg_out: 0 buffer int[1] 42
; arg_in: 1 buffer int[1] 0
; !*/
