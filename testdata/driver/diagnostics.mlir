// RUN: amdopt --mcpu=cayman --split-input-file --verify-diagnostics %s | FileCheck %s
// RUN: not amdopt --mcpu=cayman --split-input-file %s -o %t.never 2>&1 | FileCheck %s --check-prefix=PLAIN
// RUN: not test -e %t.never
// RUN: not amdopt --split-input-file --verify-diagnostics %S/Inputs/surprises.mlir 2>&1 | FileCheck %s --check-prefix=WRONG
// WRONG: surprises.mlir:2:{{.*}} expected error "something" was not produced
// WRONG: surprises.mlir:8:{{.*}} unexpected error: unknown op 'generic.retrun'
// WRONG: surprises.mlir:7:{{.*}} expected warning "unknown op" was not produced

// -----

// CHECK: .kernel first
generic.kernel @first() {
  generic.return
}

// -----

generic.kernel @slip() {
  // PLAIN: diagnostics.mlir:[[@LINE+2]]:3: error: unknown op
  // expected-error @+1 {{did you mean 'generic.return'?}}
  generic.retrun
}

// -----

generic.kernel @undefined(%out: i32 {space = global}) {
  // expected-error-re @below {{'%{{no[a-z]+}}' is not defined}}
  generic.store %out, %nothing {space = global, align = 4}
  generic.return
}

// -----

// CHECK: // -----
// CHECK: .kernel greedy
// PLAIN: diagnostics.mlir:[[@LINE+2]]:1: warning:
generic.global @all {space = local, size = 32768, align = 4}
generic.kernel @greedy() { // expected-warning {{needs 8192 dwords}}
  %all = generic.address_of {global = @all} : i32
  generic.store %all, %all {space = local, align = 4}
  generic.return
}
