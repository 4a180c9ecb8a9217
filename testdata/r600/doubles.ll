; RUN: amdopt run -mcpu=cypress --strict %s
; RUN: amdopt run -mcpu=cayman --strict --perturb %s
; RUN: amdopt run -mcpu=cypress -O0 %s
; RUN: not amdopt -mcpu=barts %s 2>&1 | FileCheck %s
; CHECK: error: fp64 arithmetic is not supported
; /*!
; [config]
; kernel_name: doubles
; dimensions: 1
; global_size: 1 0 0
; [test]
; name: plain
; arg_out: 0 buffer double[10] -1.1 -6.2 -12.4 -0.6451612903225806 1.4142135623730951 -4.0 -3.1 -3.0999999046325684 -3.0 -1.1
; arg_in: 1 double 2.0
; arg_in: 2 double -3.1
; [test]
; name: wide
; arg_out: 0 buffer double[10] 1.2345678901234567e+200 1.2193263112482852e+216 2.4386526224965704e+216 1.249999988734375e+184 1.111111106111111e+100 9876543210000000.0 9876543210000000.0 9876543585124352.0 9876543210000000.0 1.2345678901234567e+200
; arg_in: 1 double 1.2345678901234567e+200
; arg_in: 2 double 9876543210000000.0
; [test]
; name: denormal
; arg_out: 0 buffer double[10] 7.5 2.249999999999996e-309 4.49999999999999e-309 4e-311 1.7320508075688746e-155 7.0 3e-310 7.5 7.0 3e-310
; arg_in: 1 double 3e-310
; arg_in: 2 double 7.5
; !*/
define amdgpu_kernel void @doubles(ptr addrspace(1) %out, double %a, double %b) {
  %narrow = fptrunc double %b to float
  %whole = fptosi double %b to i64
  %less = fcmp olt double %a, %b
  %r0 = fadd double %a, %b
  %p0 = getelementptr double, ptr addrspace(1) %out, i32 0
  store double %r0, ptr addrspace(1) %p0
  %r1 = fmul double %a, %b
  %p1 = getelementptr double, ptr addrspace(1) %out, i32 1
  store double %r1, ptr addrspace(1) %p1
  %r2 = call double @llvm.fma.f64(double %a, double %b, double %r1)
  %p2 = getelementptr double, ptr addrspace(1) %out, i32 2
  store double %r2, ptr addrspace(1) %p2
  %r3 = fdiv double %a, %b
  %p3 = getelementptr double, ptr addrspace(1) %out, i32 3
  store double %r3, ptr addrspace(1) %p3
  %r4 = call double @llvm.sqrt.f64(double %a)
  %p4 = getelementptr double, ptr addrspace(1) %out, i32 4
  store double %r4, ptr addrspace(1) %p4
  %r5 = call double @llvm.floor.f64(double %b)
  %p5 = getelementptr double, ptr addrspace(1) %out, i32 5
  store double %r5, ptr addrspace(1) %p5
  %r6 = call double @llvm.minnum.f64(double %a, double %b)
  %p6 = getelementptr double, ptr addrspace(1) %out, i32 6
  store double %r6, ptr addrspace(1) %p6
  %r7 = fpext float %narrow to double
  %p7 = getelementptr double, ptr addrspace(1) %out, i32 7
  store double %r7, ptr addrspace(1) %p7
  %r8 = sitofp i64 %whole to double
  %p8 = getelementptr double, ptr addrspace(1) %out, i32 8
  store double %r8, ptr addrspace(1) %p8
  %r9 = select i1 %less, double %a, double %r0
  %p9 = getelementptr double, ptr addrspace(1) %out, i32 9
  store double %r9, ptr addrspace(1) %p9
  ret void
}
