constant int offsets[2] = {100, 200};
__attribute__((visibility("protected"))) global int bias = 5;

kernel void shift(global int *values, int n) {
    int i = get_global_id(0);
    if (i < n) values[i] = values[i] * 2 + offsets[i % 2] + bias;
}
