// A discarded pixel keeps running, so each loop after the discard gets a way out for it.
// RUN: amdopt --mcpu=cypress --bound-discards %s | FileCheck %s
// CHECK: generic.kil
// CHECK: generic.loop
// CHECK: generic.ugt
// CHECK: generic.break
// CHECK: generic.continue
generic.kernel @main() attributes {shader = fragment} {
  %c0 = generic.const 0 : i32
  %s = generic.varying %c0, %c0, %c0 : f32
  generic.kil %s
  generic.loop {
    generic.continue
  }
  generic.return
}
