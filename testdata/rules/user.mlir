// Rules and passes from files, and the flags that say what the rules did.
// RUN: amdopt --mcpu=cypress %s | FileCheck %s --check-prefix=PLAIN
// PLAIN-DAG: MULLO_INT
// PLAIN-DAG: BFE_UINT
// RUN: amdopt --mcpu=cypress --rules %S/Inputs/triple.ron --disable-rule mask-of-lshr %s | FileCheck %s --check-prefix=CHANGED
// CHANGED-NOT: {{MULLO_INT|BFE_UINT}}
// RUN: amdopt --mcpu=cypress --passes %S/Inputs/passes.ron --pipeline=tidy %s | FileCheck %s --check-prefix=TIDY
// TIDY: generic.and {{.*}}, %c0x7fffffff_i32

// RUN: amdopt --mcpu=cypress --filetype=null --explain --rule-stats %s 2>&1 | FileCheck %s --check-prefix=WHY
// WHY: user.mlir:[[@LINE+29]]:13: r600.BIT_ALIGN_INT: generic.fshl -> rotl-to-bitalign -> r600-ternary
// WHY: 1 1 mask-of-lshr
// RUN: amdopt --mcpu=cypress --filetype=null --explain=mul-to-umul24 %s 2>&1 | FileCheck %s --check-prefix=GUARD
// GUARD: 'mul-to-umul24' did not fire: the guard (ult ?x 0x1000000) is not known to hold
// RUN: amdopt --mcpu=cypress --filetype=null --explain=shl-add %s 2>&1 | FileCheck %s --check-prefix=OPERAND
// OPERAND: 'shl-add' did not fire: operand 1 of generic.add is {{.*}}, not generic.shl
// RUN: amdopt --mcpu=cypress --filetype=null --explain=r600-abs %s 2>&1 | FileCheck %s --check-prefix=FIRED
// FIRED: 'r600-abs' fired on generic.and
// RUN: amdopt --mcpu=cypress --filetype=null --dump-egraph=- %s | FileCheck %s --check-prefix=DOT
// DOT: digraph "k"
// DOT: [label="r600.BFE_UINT", style=filled

// RUN: amdopt check --mcpu=cypress %s
// RUN: not amdopt check --mcpu=cypress --rules %S/Inputs/false.ron --reduce %s | FileCheck %s --check-prefix=OPTIONAL
// OPTIONAL: pass 'generic-to-r600' changes a result, by rule 'halve-double'
// OPTIONAL: generic.lshr
// OPTIONAL-NOT: generic.mul
// RUN: not amdopt check --mcpu=cypress --rules %S/Inputs/replacement.ron %s | FileCheck %s --check-prefix=NEEDED
// NEEDED: by rule 'rotl-to-bitalign'
generic.kernel @k(%out: i32 {space = global}, %in: i32 {space = constant}) {
  %zero = generic.const 0 : i32
  %one = generic.const 1 : i32
  %three = generic.const 3 : i32
  %mask = generic.const 255 : i32
  %all = generic.load %in {space = constant, align = 4} : vector<2xi32>
  %x = generic.extract %all, %zero : i32
  %y = generic.extract %all, %one : i32
  %negative = generic.not %y : i32
  %high = generic.umax %y, %negative : i32
  %turned = generic.rotl %x, %three : i32
  %doubled = generic.shl %high, %one : i32
  %halved = generic.lshr %doubled, %one : i32
  %tripled = generic.mul %x, %three : i32
  %shifted = generic.lshr %x, %three : i32
  %field = generic.and %shifted, %mask : i32
  %sum = generic.add %tripled, %field : i32
  %results = generic.build %turned, %halved, %sum : vector<3xi32>
  generic.store %out, %results {space = global, align = 4}
  generic.return
}
