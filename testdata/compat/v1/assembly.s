; Assembly for TeraScale.
; RUN: amdopt as %s -o %t.o
; RUN: amdopt run --strict --object %t.o %S/Inputs/double.ll
.chip Cypress
.kernel double registers=4
  ALU KC0[0-15]
    { x: MOV T1.X, KC0[2].Y }
  TEX
    VTX_READ_32 T0.X___, T1.X, 0, #1
  ALU
    { x: LSHR T1.X, T1.X, 2
      y: ADD_INT T0.Y, T0.Y, 1
      t: MULLO_INT T0.X, T0.X, 2 }
  MEM_RAT_CACHELESS STORE_RAW T0.X___, T1.X, #0 END_OF_PROGRAM
