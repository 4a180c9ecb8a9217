; /*!
; [test]
; kernel_name: double
; global_size: 1
; arg_in: 0 buffer int[1] 21
; arg_out: 0 buffer int[1] 42
; !*/
define amdgpu_kernel void @double(ptr addrspace(1) %p) {
  ret void
}
