; A running sum across work-groups: each waits for the sum of those before it, and publishes its own.
; RUN: amdopt run --seeds=25 -mcpu=cypress %s
; RUN: amdopt run --seeds=25 -mcpu=tahiti %s
; RUN: amdopt run --seeds=25 -mcpu=gfx803 %s
; RUN: amdopt run --seeds=25 -mcpu=gfx900 %s
; RUN: amdopt run --seeds=5 --races -mcpu=gfx900 %s
define amdgpu_kernel void @scan(ptr addrspace(1) %sums, ptr addrspace(1) %values, ptr addrspace(1) %ready) {
entry:
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %from = getelementptr i32, ptr addrspace(1) %values, i32 %group
  %value = load i32, ptr addrspace(1) %from
  %flag = getelementptr i32, ptr addrspace(1) %ready, i32 %group
  %before = getelementptr i32, ptr addrspace(1) %sums, i32 %group
  br label %wait
wait:
  %seen = load atomic i32, ptr addrspace(1) %flag syncscope("agent") monotonic, align 4
  %is = icmp ne i32 %seen, 0
  br i1 %is, label %add, label %wait
add:
  fence syncscope("agent") acquire
  %prefix = load i32, ptr addrspace(1) %before
  %sum = add i32 %prefix, %value
  %own = getelementptr i32, ptr addrspace(1) %before, i32 1
  store i32 %sum, ptr addrspace(1) %own
  fence syncscope("agent") release
  %next = getelementptr i32, ptr addrspace(1) %flag, i32 1
  store atomic i32 1, ptr addrspace(1) %next syncscope("agent") monotonic, align 4
  ret void
}

; /*!
; [test]
; kernel_name: scan
; global_size: 5
; local_size: 1
; arg_in: 0 buffer int[6] 0 0 0 0 0 0
; arg_out: 0 buffer int[6] 0 1 3 7 15 31
; arg_in: 1 buffer int[5] 1 2 4 8 16
; arg_in: 2 buffer int[6] 1 0 0 0 0 0
; !*/
