"""An OpenCL kernel writes far past its buffer, in line 3 of its source."""

import pyopencl as cl

SOURCE = """kernel void fill(global int *values) {
    int index = get_global_id(0) + 100000000;
    values[index] = 1;
}"""

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
cl.Program(context, SOURCE).build(cache_dir=False).fill(queue, (1,), None, cl.Buffer(context, cl.mem_flags.READ_WRITE, 4)).wait()
