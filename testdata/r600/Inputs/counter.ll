define amdgpu_kernel void @counter(ptr addrspace(1) %next, ptr addrspace(1) %out) {
  %old = atomicrmw add ptr addrspace(1) %next, i32 1 monotonic
  store i32 %old, ptr addrspace(1) %out
  ret void
}
