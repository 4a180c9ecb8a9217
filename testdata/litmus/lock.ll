; Each work-item adds to a plain total while it holds a lock. The release stands after the loop, as an optimizer leaves it.
; RUN: amdopt run --seeds=25 -mcpu=cypress %s
; RUN: amdopt run --seeds=25 -mcpu=tahiti %s
; RUN: amdopt run --seeds=25 -mcpu=gfx803 %s
; RUN: amdopt run --seeds=25 -mcpu=gfx900 %s
; RUN: amdopt run --seeds=5 --races -mcpu=gfx900 %s
define amdgpu_kernel void @count(ptr addrspace(1) %total, ptr addrspace(1) %lock) {
entry:
  br label %take
take:
  %old = atomicrmw xchg ptr addrspace(1) %lock, i32 1 syncscope("agent") acquire
  %taken = icmp eq i32 %old, 0
  br i1 %taken, label %hold, label %take
hold:
  %sum = load i32, ptr addrspace(1) %total
  %more = add i32 %sum, 3
  store i32 %more, ptr addrspace(1) %total
  store atomic i32 0, ptr addrspace(1) %lock syncscope("agent") release, align 4
  ret void
}

; /*!
; [test]
; kernel_name: count
; global_size: 6
; local_size: 1
; arg_in: 0 buffer int[1] 0
; arg_out: 0 buffer int[1] 18
; arg_in: 1 buffer int[1] 0
; !*/
