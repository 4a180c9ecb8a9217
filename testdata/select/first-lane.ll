; clang vectorizes a loop with an early exit into a search for the first lane that is set.
; RUN: amdopt run --mcpu=cayman %s
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %one = insertelement <4 x i32> poison, i32 %id, i32 0
  %all = shufflevector <4 x i32> %one, <4 x i32> poison, <4 x i32> zeroinitializer
  %above = icmp ugt <4 x i32> <i32 1, i32 0, i32 2, i32 3>, %all
  %first = call i64 @llvm.experimental.cttz.elts.i64.v4i1(<4 x i1> %above, i1 false)
  %own = getelementptr i64, ptr addrspace(1) %p, i32 %id
  store i64 %first, ptr addrspace(1) %own
  ret void
}

; /*!
; [test]
; kernel_name: k
; global_size: 4
; arg_out: 0 buffer long[4] 0 2 3 4
; !*/
