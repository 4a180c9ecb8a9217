static void put(global int *place, int value) {
    *place = value;
}
