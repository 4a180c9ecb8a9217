module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @triple(%data: memref<4xf32>) kernel {
      %id = gpu.thread_id x
      %old = memref.load %data[%id] : memref<4xf32>
      %three = arith.constant 3.0 : f32
      %new = arith.mulf %old, %three : f32
      memref.store %new, %data[%id] : memref<4xf32>
      gpu.return
    }
  }
}
