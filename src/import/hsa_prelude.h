// libclc's work-item functions fit no version of the HSA ABI. These take precedence, and read version 5's hidden
// arguments. Work-groups are uniform, as OpenCL 1.2 requires.
#define __HIDDEN(type, at) ((__constant type *)__builtin_amdgcn_implicitarg_ptr() + at / sizeof(type))
#define __QUERY __attribute__((overloadable, always_inline))
#define __XYZ(f, rest) (__d == 0 ? f##_x() : __d == 1 ? f##_y() : __d == 2 ? f##_z() : rest)
__QUERY uint get_work_dim(void) { return *__HIDDEN(ushort, 64); }
__QUERY size_t get_num_groups(uint __d) { return __d < 3 ? __HIDDEN(uint, 0)[__d] : 1; }
__QUERY size_t get_global_offset(uint __d) { return __d < 3 ? __HIDDEN(ulong, 40)[__d] : 0; }
__QUERY size_t get_local_size(uint __d) { return __XYZ(__builtin_amdgcn_workgroup_size, 1); }
__QUERY size_t get_local_id(uint __d) { return __XYZ(__builtin_amdgcn_workitem_id, 0); }
__QUERY size_t get_group_id(uint __d) { return __XYZ(__builtin_amdgcn_workgroup_id, 0); }
__QUERY size_t get_global_size(uint __d) {
  return (uint)get_num_groups(__d) * (uint)get_local_size(__d);
}
__QUERY size_t get_global_id(uint __d) {
  uint __first = (uint)get_group_id(__d) * (uint)get_local_size(__d);
  return get_global_offset(__d) + (__first + (uint)get_local_id(__d));
}
