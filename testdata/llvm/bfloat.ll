; 1.5 and -2, doubled.
; RUN: amdopt run --mcpu=gfx906 %s
; RUN: amdopt run --mcpu=tahiti %s
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %pa = getelementptr bfloat, ptr addrspace(1) %in, i32 %t
  %a = load bfloat, ptr addrspace(1) %pa
  %r = fadd bfloat %a, %a
  %qr = getelementptr bfloat, ptr addrspace(1) %out, i32 %t
  store bfloat %r, ptr addrspace(1) %qr
  ret void
}

; /*!
; [test]
; name: bfloat
; kernel_name: k
; global_size: 2
; local_size: 2
; arg_out: 0 buffer ushort[2] 0x4040 0xc080
; arg_in: 1 buffer ushort[2] 0x3fc0 0xc000
; !*/
