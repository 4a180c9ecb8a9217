; Each work-item reads its neighbour's element, with no barrier after the write.
; RUN: not amdopt run --races -mcpu=gfx900 %s | FileCheck %s
; RUN: not amdopt run --races -mcpu=cypress %s | FileCheck %s
; RUN: amdopt -mcpu=gfx900 -filetype=hsaco %s -o %t.gcn
; RUN: not amdopt run --races --object=%t.gcn %s | FileCheck %s --check-prefix=GCN
; RUN: amdopt -mcpu=cypress -filetype=obj %s -o %t.r600
; RUN: not amdopt run --races --object=%t.r600 %s | FileCheck %s --check-prefix=R600
; GCN: [data-race] nothing orders the read by work-item (0, 0, 0) of work-group (0, 0, 0) at 0x{{.*}} `ds_read_b32 {{.*}} before this write {{.*}} `ds_write_b32 {{.*}} work-item (64, 0, 0)
; R600: [data-race] nothing orders the read by work-item (0, 0, 0) {{.*}} before this write {{.*}} work-item (64, 0, 0)
@shared = internal addrspace(3) global [128 x i32] poison

define amdgpu_kernel void @swap(ptr addrspace(1) %out) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(3) @shared, i32 %item
  %other = xor i32 %item, 64
  %theirs = getelementptr i32, ptr addrspace(3) @shared, i32 %other
  ; CHECK: [data-race] nothing orders the read by work-item (0, 0, 0) of work-group (0, 0, 0) at 'generic.load' ({{.*}}race.ll:[[@LINE+2]]:{{.*}} before this write of 0x{{.*}} in local memory by work-item (64, 0, 0) {{.*}}race.ll:[[@LINE+1]]:
  store i32 %item, ptr addrspace(3) %own
  %value = load i32, ptr addrspace(3) %theirs
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %item
  store i32 %value, ptr addrspace(1) %to
  ret void
}

; /*!
; [test]
; kernel_name: swap
; global_size: 128
; local_size: 128
; arg_in: 0 buffer int[128] repeat 0
; !*/
