; RUN: not amdopt --mcpu=cypress %s --filetype=obj -o %t.o 2>&1 | FileCheck %s
; RUN: not amdopt dis %t.o 2>&1 | FileCheck %s --check-prefix=NOFILE
; NOFILE: cannot read it
; CHECK: triple.ll:[[@LINE+1]]:1: error: this IR is for 'x86_64-pc-linux-gnu'
target triple = "x86_64-pc-linux-gnu"
