; The commands that run code name the line of the source that the IR was made from, and need no -g.
; RUN: not amdopt run --mcpu=gfx900 %s | FileCheck %s
; CHECK: FAIL {{.*}} a write of {{.*}}, from {{.*}}scale.cl:7:
; RUN: not amdopt check --mcpu=gfx900 %s | FileCheck %s --check-prefix=RACE
; RACE: NOT EXERCISED {{.*}}scale.cl:
define amdgpu_kernel void @scale(ptr addrspace(1) %p, i32 %n) !dbg !3 !reqd_work_group_size !7 {
  %id = call i32 @llvm.amdgcn.workitem.id.x(), !dbg !5
  store i32 %id, ptr addrspace(1) %p, !dbg !5
  %place = getelementptr i32, ptr addrspace(1) %p, i32 %n, !dbg !6
  store i32 2, ptr addrspace(1) %place, !dbg !6
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "scale.cl", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "scale", file: !1, line: 4, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocation(line: 6, column: 3, scope: !3)
!6 = !DILocation(line: 7, column: 3, scope: !3)
!7 = !{i32 8, i32 1, i32 1}

; /*!
; [config]
; global_size: 8
; [test]
; kernel_name: scale
; arg_in: 0 buffer int[4] 1 2 3 4
; arg_in: 1 int 1000
; !*/
