define i32 @twice(i32 %x) {
  %y = add i32 %x, %x
  ret i32 %y
}

define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) {
  %y = call i32 @twice(i32 %n)
  store i32 %y, ptr addrspace(1) %p
  ret void
}
