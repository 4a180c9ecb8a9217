; Each even group writes a message and sets a flag. The next group waits for the flag, and copies the message.
; RUN: amdopt run --seeds=25 -mcpu=cypress %s
; RUN: amdopt run --seeds=25 -mcpu=tahiti %s
; RUN: amdopt run --seeds=25 -mcpu=gfx803 %s
; RUN: amdopt run --seeds=25 -mcpu=gfx900 %s
; RUN: amdopt run --seeds=5 --races -mcpu=gfx900 %s
define amdgpu_kernel void @pass(ptr addrspace(1) %out, ptr addrspace(1) %messages, ptr addrspace(1) %flags) {
entry:
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %pair = lshr i32 %group, 1
  %message = getelementptr i32, ptr addrspace(1) %messages, i32 %pair
  %flag = getelementptr i32, ptr addrspace(1) %flags, i32 %pair
  %receives = trunc i32 %group to i1
  br i1 %receives, label %wait, label %send
send:
  %text = add i32 %pair, 40
  store i32 %text, ptr addrspace(1) %message
  store atomic i32 1, ptr addrspace(1) %flag syncscope("agent") release, align 4
  ret void
wait:
  %seen = load atomic i32, ptr addrspace(1) %flag syncscope("agent") monotonic, align 4
  %ready = icmp ne i32 %seen, 0
  br i1 %ready, label %receive, label %wait
receive:
  fence syncscope("agent") acquire
  %received = load i32, ptr addrspace(1) %message
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %pair
  store i32 %received, ptr addrspace(1) %to
  ret void
}

; /*!
; [test]
; kernel_name: pass
; global_size: 6
; local_size: 1
; arg_out: 0 buffer int[3] 40 41 42
; arg_in: 1 buffer int[3] 0 0 0
; arg_in: 2 buffer int[3] 0 0 0
; !*/
