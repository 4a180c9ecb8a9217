; The encodings are the words that Mesa 22.3 prints for a sum, a product and a comparison of doubles.
; RUN: amdopt as %s -o %t.o
; RUN: amdopt dis --show-mc-encoding %t.o | FileCheck %s
.chip cayman

.kernel doubles registers=4 stack=0 lds_dwords=0 scratch_dwords=0
   0  ALU KC0[0-15]
      { x: ADD_64 T0.X, KC0[0].Y, KC0[0].W
        y: ADD_64 T0.Y, KC0[0].X, KC0[0].Z }
; CHECK: [0x80,0x04,0x90,0x01,0x90,0x65,0x00,0x00]
; CHECK-NEXT: [0x80,0x00,0x10,0x81,0x90,0x65,0x00,0x20]
      { x: MUL_64 T1.X, KC0[1].Y, KC0[1].W
        y: MUL_64 T1.Y, KC0[1].Y, KC0[1].W
        z: MUL_64 _.Z, KC0[1].Y, KC0[1].W
        w: MUL_64 _.W, KC0[1].X, KC0[1].Z }
; CHECK-NEXT: [0x81,0x24,0x90,0x01,0x10,0x65,0x20,0x00]
; CHECK: [0x81,0x20,0x10,0x81,0x00,0x65,
      { x: SETGT_64 T3.X, KC0[1].W, KC0[0].Y
        y: SETGT_64 _.Y, KC0[1].Z, KC0[0].X }
; CHECK-NEXT: [0x81,0x0c,0x90,0x00,0x10,0x5d,0x60,0x00]
   1  CF_END
