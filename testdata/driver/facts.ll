; RUN: amdopt -mcpu=cypress -filetype=null --stats %s 2>&1 | FileCheck %s --check-prefix=TERASCALE
; TERASCALE: k: gprs {{[12]}}, groups {{[12]}}, instructions {{[0-9]+}}, code bytes {{[0-9]+}}, occupancy {{[0-9]+}}, scratch bytes 0, local bytes 0
; TERASCALE-NEXT: "with arrays": {{.*}}, scratch bytes 4096, local bytes 256
; RUN: amdopt -mcpu=gfx900 -filetype=null --stats=json %s 2>&1 | FileCheck %s --check-prefix=JSON
; RUN: amdopt -mcpu=gfx900 -filetype=null --stats-file=- %s | FileCheck %s --check-prefix=JSON
; JSON: {"chip":"gfx900","kernels":[{{.*}}"name":"k","occupancy":10,{{.*}}"local_bytes":256,"name":"with arrays",{{.*}}"scratch_bytes":1024}],"version":1}
; RUN: amdopt -mcpu=gfx900 -show-mc-encoding %s | FileCheck %s --check-prefix=BYTES
; BYTES: s_endpgm ; encoding: [0x00,0x00,0x81,0xbf]
; RUN: amdopt -mcpu=cypress -show-mc-encoding %s | FileCheck %s --check-prefix=WORDS
; WORDS: MOV {{.*}} ; encoding: [{{(0x[0-9a-f][0-9a-f],?)+}}]
; RUN: amdopt -mcpu=cypress -filetype=null --report=- %s | FileCheck %s --check-prefix=PAGE
; PAGE: <!doctype html>
; PAGE: "pass":"r600-bundle"
; PAGE-SAME: ; \u003c/script>
; </script>
define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  store i32 7, ptr addrspace(1) %out
  ret void
}

@shared = addrspace(3) global [64 x i32] undef
define amdgpu_kernel void @"with arrays"(ptr addrspace(1) %out, i32 %i, i32 %j) {
  %array = alloca [256 x i32], addrspace(5)
  %to = getelementptr i32, ptr addrspace(5) %array, i32 %i
  %from = getelementptr i32, ptr addrspace(5) %array, i32 %j
  %place = getelementptr i32, ptr addrspace(3) @shared, i32 %i
  %value = load i32, ptr addrspace(3) %place
  store i32 %value, ptr addrspace(5) %to
  %again = load i32, ptr addrspace(5) %from
  store i32 %again, ptr addrspace(1) %out
  ret void
}
