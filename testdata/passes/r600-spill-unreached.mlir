// No edge leads to the end of this `if`, so nothing defines its spilled results.
// RUN: amdopt -mcpu=cypress --verify-each --pipeline='r600-abi,legalize,generic-to-r600,r600-operands,r600-spill{values=1}' %s | FileCheck %s
// CHECK: r600.READ_SCRATCH_AT
generic.kernel @k(%out: i32 {space = global}, %c: i32) {
  %zero = generic.const 0 : i32
  generic.loop {
    %v = generic.load %out {space = global, align = 4} : i32
    %is = generic.eq %v, %c : i1
    %a, %b = generic.if %is : i32, i32 {
      generic.break
    } else {
      generic.continue
    }
    generic.store %out, %v {space = global, align = 4}
    generic.store %a, %b {space = global, align = 4}
    generic.continue
  }
  generic.return
}
