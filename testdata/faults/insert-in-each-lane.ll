; An insert reaches each of lanes 0 to 3.
; RUN: amdopt run --mcpu=cypress %s
; RUN: amdopt run --mcpu=cayman --level-by-level %s
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %first = insertelement <4 x i32> <i32 1, i32 2, i32 3, i32 4>, i32 9, i32 0
  %own = insertelement <4 x i32> %first, i32 %x, i32 %id
  %q = getelementptr <4 x i32>, ptr addrspace(1) %p, i32 %id
  store <4 x i32> %own, ptr addrspace(1) %q
  ret void
}

; /*!
; [test]
; kernel_name: k
; global_size: 4
; arg_out: 0 buffer int[16] 7 2 3 4  9 7 3 4  9 2 7 4  9 2 3 7
; arg_in: 1 int 7
; !*/
