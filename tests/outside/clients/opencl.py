"""pyopencl's reduction, scan and sort equal numpy's; a last work-group is partial; printf prints."""

import numpy as np
import pyopencl as cl
import pyopencl.algorithm
import pyopencl.array

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
numbers = np.random.default_rng(1).integers(0, 1 << 16, 5000).astype(np.int32)
on_device = cl.array.to_device(queue, numbers)
assert cl.array.sum(on_device).get() == numbers.sum()
assert cl.array.max(on_device).get() == numbers.max()
floats = on_device.astype(np.float32) / 65536
assert np.isclose(cl.array.dot(floats, floats).get(), np.sum((numbers / 65536) ** 2), rtol=1e-5)
assert np.array_equal(cl.array.cumsum(on_device).get(), np.cumsum(numbers))
sort = cl.algorithm.RadixSort(queue.context, "int *keys", key_expr="keys[i]", sort_arg_names=["keys"])
(in_order,), _ = sort(on_device, key_bits=16)
assert np.array_equal(in_order.get(), np.sort(numbers))

SOURCE = r"""
kernel void sizes(global int *out, local int *room) {
    room[get_local_id(0)] = get_local_size(0);
    out[get_global_id(0)] = room[get_local_id(0)] * 100 + get_num_groups(0);
}
kernel void say(int n, float x) {
    if (get_global_id(0) == 2) printf("%s %d %.2f %v2d %#lx %c\n", "printf:", n, x, (int2)(n, -n), 1UL << 40, 'z');
}
"""
program = cl.Program(queue.context, SOURCE).build(["-cl-std=CL2.0"])
program.sizes(queue, (10,), (4,), on_device.data, cl.LocalMemory(16))
assert on_device.get()[:10].tolist() == [403] * 8 + [203] * 2
program.say(queue, (4,), None, np.int32(42), np.float32(1.5))
queue.finish()
