// libclc's work-item functions fit no version of the HSA ABI. These take precedence. From OpenCL 2.0 on, the last
// work-group along an axis may be smaller than the others.
#define __HIDDEN(type, at) ((__constant type *)__builtin_amdgcn_implicitarg_ptr() + at / sizeof(type))
#define __PACKET(type, at) ((__constant type *)__builtin_amdgcn_dispatch_ptr() + at / sizeof(type))
#define __QUERY __attribute__((overloadable, always_inline))
#define __XYZ(f, rest) (__d == 0 ? f##_x() : __d == 1 ? f##_y() : __d == 2 ? f##_z() : rest)
#define __SIZE (uint) __XYZ(__builtin_amdgcn_workgroup_size, 1)
#if __VERSION == 4
#define __DIMENSIONS (*__PACKET(ushort, 2) & 3)
#define __OFFSETS __HIDDEN(ulong, 0)
#define __WHOLE_GROUPS (__d < 3 ? __PACKET(uint, 12)[__d] / __SIZE : 1)
#define __REMAINDERS (__PACKET(uint, 12)[__d] % __SIZE)
#else
#define __DIMENSIONS *__HIDDEN(ushort, 64)
#define __OFFSETS __HIDDEN(ulong, 40)
#define __WHOLE_GROUPS (__d < 3 ? __HIDDEN(uint, 0)[__d] : 1)
#define __REMAINDERS __HIDDEN(ushort, 18)[__d]
#endif
#define __REST (__OPENCL_C_VERSION__ >= 200 && __d < 3 ? (uint)__REMAINDERS : 0)
__QUERY uint get_work_dim(void) { return __DIMENSIONS; }
__QUERY size_t get_num_groups(uint __d) { return __WHOLE_GROUPS + (__REST != 0); }
__QUERY size_t get_global_offset(uint __d) { return __d < 3 ? __OFFSETS[__d] : 0; }
__QUERY size_t get_local_id(uint __d) { return __XYZ(__builtin_amdgcn_workitem_id, 0); }
__QUERY size_t get_group_id(uint __d) { return __XYZ(__builtin_amdgcn_workgroup_id, 0); }
__QUERY size_t get_local_size(uint __d) { return __REST != 0 && get_group_id(__d) == __WHOLE_GROUPS ? __REST : __SIZE; }
__QUERY size_t get_global_size(uint __d) { return __WHOLE_GROUPS * __SIZE + __REST; }
__QUERY size_t get_global_id(uint __d) {
  uint __first = (uint)get_group_id(__d) * __SIZE;
  return get_global_offset(__d) + (__first + (uint)get_local_id(__d));
}
#if __OPENCL_C_VERSION__ >= 200
__QUERY size_t get_enqueued_local_size(uint __d) { return __SIZE; }
__QUERY size_t get_local_linear_id(void) {
  return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}
#define __FROM_0(d) (get_global_id(d) - get_global_offset(d))
__QUERY size_t get_global_linear_id(void) {
  return (__FROM_0(2) * get_global_size(1) + __FROM_0(1)) * get_global_size(0) + __FROM_0(0);
}
#endif
