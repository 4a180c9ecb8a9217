; llc's flags, and target ids.
; RUN: amdopt -mcpu=gfx906:xnack-:sramecc+ %s | FileCheck %s
; RUN: amdopt -mcpu=Vega20 -mattr=+xnack,+sramecc -mattr=-xnack,+wavefrontsize64 --relocation-model=pic %s | FileCheck %s
; CHECK: .amdgcn_target "amdgcn-amd-amdhsa--gfx906:sramecc+:xnack-"
; CHECK-NEXT: .amdhsa_code_object_version 5
; RUN: amdopt -mcpu=gfx900 --amdhsa-code-object-version=4 -filetype=obj %s | amdopt dis | FileCheck %s --check-prefix=OLD
; OLD: .amdhsa_code_object_version 4
; OLD: amdhsa.version: [1, 1]
; RUN: amdopt -mcpu=gfx900 -mattr=+unheard-of %s 2>&1 | FileCheck %s --check-prefix=UNKNOWN
; UNKNOWN: warning: --mattr=+unheard-of has no effect
; RUN: not amdopt -mcpu=gfx803 -mattr=+xnack %s 2>&1 | FileCheck %s --check-prefix=LACKS
; LACKS: error: gfx803 has no xnack
; RUN: not amdopt -mcpu=gfx900 -mattr=+wavefrontsize32 %s 2>&1 | FileCheck %s --check-prefix=WAVE
; WAVE: error: --mattr=+wavefrontsize32: a wave of GCN has 64 lanes
define amdgpu_kernel void @k() {
  ret void
}
