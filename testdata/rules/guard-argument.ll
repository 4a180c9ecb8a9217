; A whole guard can be an argument of a rule.
; RUN: amdopt -mcpu=cypress --rules %S/Inputs/guard-argument.ron --rule-stats -filetype=null %s 2>&1 | FileCheck %s --check-prefix=LACKS
; RUN: amdopt -mcpu=gfx900 --rules %S/Inputs/guard-argument.ron --rule-stats -filetype=null %s 2>&1 | FileCheck %s --check-prefix=HAS
; LACKS-NOT: {{[1-9][0-9]* +[0-9]+ +}}only-on-gcn
; HAS: {{[1-9][0-9]* +[0-9]+ +}}only-on-gcn
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) {
  %y = shl i32 %x, 2
  store i32 %y, ptr addrspace(1) %out
  ret void
}
