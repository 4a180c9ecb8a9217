"""An ordinary OpenCL program, for `amdopt exec` to run. It prints 42."""

import numpy as np
import pyopencl as cl

SOURCE = """kernel void saxpy(float a, global const float *x, global float *y) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
}"""

context, values = cl.create_some_context(interactive=False), np.full(256, 2, np.float32)
queue = cl.CommandQueue(context)
x, y = (cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values) for _ in range(2))
cl.Program(context, SOURCE).build().saxpy(queue, values.shape, None, np.float32(20), x, y)
cl.enqueue_copy(queue, values, y)
print(f"{values[-1]:g}")
assert (values == 42).all()
