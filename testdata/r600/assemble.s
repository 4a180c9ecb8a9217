; Assembly as someone would type it runs, and each broken rule is reported at its line.
; RUN: amdopt as %s -o %t.o
; RUN: amdopt run --strict --object %t.o %S/Inputs/double.ll
; RUN: not amdopt as --mcpu=cayman %s -o %t.o 2>&1 | FileCheck %s --check-prefix=SLOT
; RUN: sed 's/t: MULLO_INT/x: MULLO_INT/' %s | not amdopt as -o %t.o 2>&1 | FileCheck %s --check-prefix=UNIT
; RUN: sed 's/T0.Y, T0.Y, 1/T0.Y, T2.X, T3.X/' %s | not amdopt as -o %t.o 2>&1 | FileCheck %s --check-prefix=PORT
; RUN: sed 's/T0.X, T0.X, 2/T0.X, PS, 2/' %s | not amdopt as -o %t.o 2>&1 | FileCheck %s --check-prefix=CLAUSE
; RUN: sed 's/x: LSHR/x: LSRH/' %s | not amdopt as -o %t.o 2>&1 | FileCheck %s --check-prefix=SLIP
; RUN: not amdopt as --mcpu=tahiti %s -o %t.o 2>&1 | FileCheck %s --check-prefix=GCN
; GCN: this is assembly for TeraScale, not for gfx600
.chip Cypress
.kernel double registers=4
  ALU KC0[0-15]
    { x: MOV T1.X, KC0[2].Y }
  TEX
    VTX_READ_32 T0.X___, T1.X, 0, #1
  ALU
    ; SLIP: :[[@LINE+1]]:{{.*}} did you mean 'LSHR'?
    { x: LSHR T1.X, T1.X, 2
      ; PORT: :[[@LINE+1]]:{{.*}} error: [read-ports]
      y: ADD_INT T0.Y, T0.Y, 1
      ; SLOT: :[[@LINE+3]]:{{.*}} error: [slot-order]
      ; UNIT: :[[@LINE+2]]:{{.*}} error: [slot-order]
      ; CLAUSE: :[[@LINE+1]]:{{.*}} error: [forwarding]
      t: MULLO_INT T0.X, T0.X, 2 }
  MEM_RAT_CACHELESS STORE_RAW T0.X___, T1.X, #0 END_OF_PROGRAM
