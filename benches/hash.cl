/*!
[test]
name: Mixes a word 20,000 times in each of 1,024 work-items
kernel_name: hash
global_size: 1024
local_size: 64
arg_in: 0 buffer uint[1] 0
arg_out: 0 buffer uint[1] 0xd4de7e08
!*/
kernel void hash(global uint *sum) {
    uint a = get_global_id(0), b = 0x9e3779b9, c = 1;
    for (int i = 0; i < 20000; i++) {
        a += b ^ (c >> 7);
        b = rotate(b, 13u) + (a & c);
        c = (c ^ a) * 0x85ebca6b + b;
    }
    atomic_xor(sum, a ^ b ^ c);
}
