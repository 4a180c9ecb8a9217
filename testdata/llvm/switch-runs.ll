; Cases that count up or down share one test.
; RUN: amdopt run -mcpu=gfx900 %s
; RUN: amdopt run -mcpu=cypress %s
define amdgpu_kernel void @k(ptr addrspace(1) %data) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i8, ptr addrspace(1) %data, i32 %i
  %v = load i8, ptr addrspace(1) %p
  switch i8 %v, label %end [
    i8 -6, label %case0
    i8 -5, label %case1
    i8 -4, label %case2
    i8 -3, label %case3
    i8 -2, label %case4
    i8 -1, label %case5
    i8 0, label %case6
    i8 1, label %case7
    i8 2, label %case8
    i8 3, label %case9
    i8 4, label %case10
    i8 40, label %case11
    i8 39, label %case12
    i8 38, label %case13
    i8 37, label %case14
    i8 36, label %case15
    i8 35, label %case16
    i8 34, label %case17
    i8 33, label %case18
    i8 32, label %case19
    i8 31, label %case20
    i8 77, label %case21
  ]
case0:
  br label %end
case1:
  br label %end
case2:
  br label %end
case3:
  br label %end
case4:
  br label %end
case5:
  br label %end
case6:
  br label %end
case7:
  br label %end
case8:
  br label %end
case9:
  br label %end
case10:
  br label %end
case11:
  br label %end
case12:
  br label %end
case13:
  br label %end
case14:
  br label %end
case15:
  br label %end
case16:
  br label %end
case17:
  br label %end
case18:
  br label %end
case19:
  br label %end
case20:
  br label %end
case21:
  br label %end
end:
  %r = phi i8 [ 99, %entry ], [ 0, %case0 ], [ 1, %case1 ], [ 2, %case2 ], [ 3, %case3 ], [ 4, %case4 ], [ 5, %case5 ], [ 6, %case6 ], [ 7, %case7 ], [ 8, %case8 ], [ 9, %case9 ], [ 10, %case10 ], [ 11, %case11 ], [ 12, %case12 ], [ 13, %case13 ], [ 14, %case14 ], [ 15, %case15 ], [ 16, %case16 ], [ 17, %case17 ], [ 18, %case18 ], [ 19, %case19 ], [ 20, %case20 ], [ 21, %case21 ]
  store i8 %r, ptr addrspace(1) %p
  ret void
}

; /*!
; [test]
; name: k
; kernel_name: k
; global_size: 12
; local_size: 12
; arg_in: 0 buffer uchar[12] 249 250 255 0 4 5 30 31 40 41 77 78
; arg_out: 0 buffer uchar[12] 99 0 5 6 10 99 99 20 11 99 21 99
; !*/
